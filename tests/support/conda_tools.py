"""Programs that Debian lacks, from conda-forge. Each is installed once, into build/."""

import fcntl

from support.harness import ROOT
from support.workshop import run


def conda_prefix(name, *specs):
    prefix = ROOT / "build" / "conda-tools" / name
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "conda-meta/history").exists():
            run(
                "micromamba",
                "create",
                "--yes",
                "--prefix",
                prefix,
                "--channel",
                "conda-forge",
                *(specs or [name]),
            )
    return prefix


def conda_tool(name):
    return conda_prefix(name) / "bin" / name
