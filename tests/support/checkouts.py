"""Small projects in git checkouts, for tests of what reaches a build."""

import os
import re
import subprocess
import time
import zipfile

GIT_ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.org" for role in ("AUTHOR", "COMMITTER")},
}


def git(folder, *arguments):
    command = [
        "git",
        "-c",
        "protocol.file.allow=always",
        "-c",
        "init.defaultBranch=main",
        *map(str, arguments),
    ]
    return subprocess.run(
        command, cwd=folder, env=GIT_ENV, check=True, stdout=subprocess.PIPE, text=True
    ).stdout.strip()


def commit(folder, tag=None):
    """Commits all that is in the folder, which becomes a repository if it is none."""
    git(folder, "init", "-q")
    git(folder, "add", "--all")
    git(folder, "commit", "-q", "--allow-empty", "-m", "work")
    if tag:
        git(folder, "tag", "-a", "-m", "release", tag)
    return git(folder, "rev-parse", "HEAD")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def age(folder, *names, seconds=3600):
    then = time.time() - seconds
    for name in names:
        os.utime(folder / name, (then, then))


def members(wheel):
    """Without the metadata."""
    return {
        name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name and name[-1] != "/"
    }


def warnings_of(run):
    """All notes but those on what cibuildwheel or PyPI refuses, which do not compare with the host."""
    notes = [note["text"] for note in run.report["notes"]]
    return "\n".join(note for note in notes if not re.search("(cibuildwheel|PyPI) refuses", note))
