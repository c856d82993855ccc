#!/usr/bin/env python3
"""Runs the example job in a folder, with a git repository and two mirrors made for it.

examples/nightly/run.py FOLDER [OPTION OF wheelworks build]...

The program is $WHEELWORKS, or else the checkout's build/wheelworks.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
VERSIONS = ["1.0", "2.0"]


def make_repository(repository: Path) -> None:
    """One branch for each version."""
    shutil.copytree(HERE / "project", repository)
    author = ["-c", "user.name=example", "-c", "user.email=example@example.org"]

    def git(*arguments: str) -> None:
        subprocess.run(["git", *author, *arguments], cwd=repository, check=True, stdout=subprocess.DEVNULL)

    git("init", "--quiet")
    for version in VERSIONS:
        git("checkout", "--quiet", "-b", f"r{version}")
        (repository / "VERSION").write_text(f"{version}\n")
        git("add", "--all")
        git("commit", "--no-gpg-sign", "--message", f"Version {version}")


def pack_dependency(archive: Path) -> None:
    """With no times or owners, since WORKSPACE pins its digest."""
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive, "w", format=tarfile.USTAR_FORMAT) as tar:
        for file in sorted((HERE / "tally").iterdir()):
            member = tarfile.TarInfo(file.name)
            member.size = file.stat().st_size
            with file.open("rb") as content:
                tar.addfile(member, content)


def serve_mirrors(folder: Path) -> Path:
    """Starts a server on loopback and returns its mirror file. The first mirror has lost the download."""
    pack_dependency(folder / "served/second/tally-1.0.tar")
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder / "served")
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    (folder / "mirrors.yaml").write_text(
        "mirrors:\n"
        "  - prefix: https://downloads.example.org/\n"
        f"    urls: [{address}/first/, {address}/second/]\n"
        "upstream: false\n"
    )
    return folder / "mirrors.yaml"


def main(folder: Path, options: list[str]) -> int:
    if not (folder / "wheelworks.yaml").exists():
        make_repository(folder / "wordcount.git")
        shutil.copy(HERE / "wheelworks.yaml", folder)
    program = os.environ.get("WHEELWORKS", HERE.parents[1] / "build" / "wheelworks")
    command = [program, "build", "--update", "--mirrors", serve_mirrors(folder), *options]
    return subprocess.run(command, cwd=folder, check=False).returncode


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
