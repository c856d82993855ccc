"""Upstream tarballs without their upstream: Debian's source packages hold them unchanged."""

import fcntl
import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "build" / "upstream-tarballs"


def apt(*arguments, cwd=None):
    done = subprocess.run(["apt-get", *map(str, arguments)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, f"apt-get {arguments} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def download(package, folder):
    """Asks the machine's own archive, through package lists of our own: its settings are left as they are."""
    main = ["Component: main", "Identifier: Packages"]
    targets = apt("indextargets", "--format", "$(ORIGIN) $(REPO_URI) $(RELEASE)", *main).splitlines()
    archives = [line.split()[1:] for line in targets if line.split()[0] in ("Debian", "Ubuntu")]
    assert archives, "apt knows no archive of Debian or Ubuntu: run apt-get update"
    uri, release = min(archives, key=lambda archive: len(archive[1]))
    (folder / "sources.list").write_text(f"deb-src {uri} {release} main\n")
    (folder / "lists/partial").mkdir(parents=True)
    settings = {
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": folder / "lists",
        "Dir::Cache": folder,
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]
    apt(*options, "update")
    apt(*options, "source", "--download-only", package, cwd=folder)
    (tarball,) = folder.glob(f"{package}_*.orig.tar.*[z2]")
    return tarball


def upstream_tarball(package):
    """Downloads it once, into build/."""
    kept = FOLDER / package
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / "lock").open("w") as lock, tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kept.exists():
            shutil.move(download(package, Path(scratch)), kept)
    return kept


def write_mirror(folder, *packages):
    """Fills `folder`, and returns a mirror file that allows no other place."""
    folder.mkdir(parents=True, exist_ok=True)
    for tarball in map(upstream_tarball, packages):
        shutil.copy(tarball, folder / hashlib.sha256(tarball.read_bytes()).hexdigest())
    (folder / "mirrors.yaml").write_text("mirrors: [{dir: .}]\nupstream: false\n")
    return folder / "mirrors.yaml"


if __name__ == "__main__":
    print(write_mirror(Path(sys.argv[1]), *sys.argv[2:]))
