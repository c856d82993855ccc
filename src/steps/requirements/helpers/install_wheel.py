"""Installs a requirement's wheel as pip would, without the half second that pip takes to start.

The lock has already chosen and verified it. The wheel under test is still installed by pip, as a check on it.
"""

from __future__ import annotations

import configparser
import csv
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path
from typing import BinaryIO

LAUNCHER = """\
import sys
from {module} import {name}

if __name__ == "__main__":
    sys.exit({function}())
"""


class BadWheelError(Exception):
    pass


class Installation:
    """Of one wheel, into the virtual environment `env`."""

    def __init__(self, wheel: zipfile.ZipFile, env: Path, site_packages: Path) -> None:
        tops = {name.partition("/")[0] for name in wheel.namelist()}
        dist_infos = [top for top in tops if top.endswith(".dist-info")]
        if len(dist_infos) != 1:
            raise BadWheelError(f"it has {len(dist_infos)} .dist-info folders, not one")
        project = dist_infos[0].partition("-")[0].replace("_", "-").lower()
        self.wheel = wheel
        self.dist_info = site_packages / dist_infos[0]
        self.shebang = f"#!{env}/bin/python\n".encode()
        self.folders = {
            "purelib": site_packages,
            "platlib": site_packages,
            "scripts": env / "bin",
            "data": env,
            "headers": env / f"include/site/python{sys.version_info[0]}.{sys.version_info[1]}" / project,
        }
        self.files: set[Path] = set()

    def run(self) -> None:
        for member in self.wheel.infolist():
            if not member.filename.endswith("/"):
                self.extract(member)
        self.write_launchers()
        with self.create("purelib", f"{self.dist_info.name}/INSTALLER") as installer:
            installer.write(b"wheelworks\n")
        # pip goes by this when it replaces the package.
        with (self.dist_info / "RECORD").open("w", newline="", encoding="utf-8") as record:
            paths = sorted(os.path.relpath(file, self.dist_info.parent) for file in self.files)
            csv.writer(record).writerows((path, "", "") for path in paths)

    def create(self, kind: str, name: str, executable: bool = False) -> BinaryIO:
        if kind not in self.folders or name.startswith("/") or ".." in name.split("/"):
            raise BadWheelError(f"there is no place for its file '{name}' of the kind '{kind}'")
        path = self.folders[kind] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # It may be a link to the image's Python.
        path.unlink(missing_ok=True)
        self.files.add(path)
        # In one call, since ext4 writes a truncated file to the disk at once.
        mode = 0o755 if executable or kind == "scripts" else 0o644
        return open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb")

    def extract(self, member: zipfile.ZipInfo) -> None:
        in_data = re.fullmatch(r"[^/]+\.data/([^/]+)/(.+)", member.filename)
        kind, name = in_data.groups() if in_data else ("purelib", member.filename)
        executable = bool(member.external_attr >> 16 & 0o111)
        with self.wheel.open(member) as source, self.create(kind, name, executable) as target:
            if kind == "scripts":
                first_line = source.readline()
                target.write(self.shebang if first_line.startswith(b"#!python") else first_line)
            shutil.copyfileobj(source, target)

    def write_launchers(self) -> None:
        groups = EntryPoints(delimiters=["="], interpolation=None, strict=False, allow_no_value=True)
        listing = self.dist_info / "entry_points.txt"
        # To configparser, an indented line would continue the one before.
        groups.read_file(map(str.strip, listing.read_text("utf-8").splitlines() if listing.exists() else []))
        for group in filter(groups.has_section, ("console_scripts", "gui_scripts")):
            for command, value in groups.items(group):
                target = re.match(r"([\w.]+)\s*:\s*((\w+)[\w.]*)", value or "")
                if not target:
                    raise BadWheelError(f"its command '{command}' names no function")
                module, function, name = target.groups()
                with self.create("scripts", command) as launcher:
                    launcher.write(self.shebang)
                    launcher.write(LAUNCHER.format(module=module, name=name, function=function).encode())


class EntryPoints(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def install(file: Path, env: Path, site_packages: Path) -> None:
    try:
        with zipfile.ZipFile(file) as wheel:
            Installation(wheel, env, site_packages).run()
    except (BadWheelError, zipfile.BadZipFile, configparser.Error) as fault:
        sys.exit(f"error: cannot install {file.name}: {fault}")
    print(f"Installed {file.name}")
