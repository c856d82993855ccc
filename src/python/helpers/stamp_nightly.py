"""Copies wheels, giving each the version <its own>.dev<date>. Runs in the sandbox.

It works on the finished wheel, so that it suits every backend and a new day compiles nothing.
"""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import re
import sys
import zipfile
from pathlib import Path


def nightly_version(version: str, date: str) -> str:
    public, plus, local = version.partition("+")
    return re.sub(r"\.dev\d+$", "", public) + f".dev{date}{plus}{local}"


def stamp(wheel: Path, date: str, out: Path) -> None:
    name, version, tags = wheel.name.split("-", 2)
    new_version = nightly_version(version, date)
    versioned_folder = re.compile(r"^([^/-]+)-[^/]+(\.dist-info/|\.data/)")
    rows: list[tuple[str, str, int | str]] = []
    record = ""
    with zipfile.ZipFile(wheel) as source, zipfile.ZipFile(
        out / f"{name}-{new_version}-{tags}", "w"
    ) as target:
        for member in source.infolist():
            path = versioned_folder.sub(rf"\g<1>-{new_version}\g<2>", member.filename)
            content = source.read(member)
            if re.fullmatch(r"[^/]+\.dist-info/RECORD", path):
                record = path
                continue
            if re.fullmatch(r"[^/]+\.dist-info/METADATA", path):
                content = re.sub(rb"(?m)^Version: *\S+", f"Version: {new_version}".encode(), content, count=1)
            copy = zipfile.ZipInfo(path)
            copy.external_attr = member.external_attr
            # Stored, not compressed: the repair that follows compresses in parallel.
            target.writestr(copy, content)
            if not member.is_dir():
                digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
                rows.append((path, f"sha256={digest}", len(content)))
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([*rows, (record, "", "")])
        target.writestr(zipfile.ZipInfo(record), text.getvalue())


if __name__ == "__main__":
    for each in sorted(Path(sys.argv[1]).glob("*.whl")):
        stamp(each, sys.argv[2], Path(sys.argv[3]))
