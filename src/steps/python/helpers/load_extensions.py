"""Checks that the loader accepts each extension module of the installed wheels. Runs in the test's sandbox.

Importing would run their code, and need the wheel's dependencies, which the default test does not install.
"""

from __future__ import annotations

import ctypes
import importlib
import importlib.machinery
import os
import re
import sys
import sysconfig
import zipfile
from pathlib import Path
from typing import Callable

SITE = Path(sysconfig.get_path("platlib"))


def extensions_of(wheel: Path) -> list[str]:
    with zipfile.ZipFile(wheel) as archive:
        names = [re.sub(r"^[^/]+\.data/platlib/", "", name) for name in archive.namelist()]
    found = []
    for name in names:
        module, dot, suffix = Path(name).name.partition(".")
        if dot + suffix not in importlib.machinery.EXTENSION_SUFFIXES or not (SITE / name).exists():
            continue
        # A plain .so may be any program's plug-in.
        if suffix != "so" or f"PyInit_{module}\0".encode() in (SITE / name).read_bytes():
            found.append(name)
    return found


def failure_of(action: Callable[[], object]) -> str:
    """Tries it in a process of its own, where it can neither crash nor help another."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        try:
            action()
        except BaseException as error:
            os.write(writer, (str(error) or repr(error)).encode(errors="replace")[:4000])
        os._exit(0)
    os.close(writer)
    status = os.wait()[1]
    os.set_blocking(reader, False)
    with open(reader, "rb") as pipe:
        said = (pipe.read() or b"").decode(errors="replace")
    return f"it crashed with signal {os.WTERMSIG(status)}" if os.WIFSIGNALED(status) else said


def load_failure(name: str) -> str:
    failure = failure_of(lambda: ctypes.CDLL(str(SITE / name), os.RTLD_NOW))
    # The audit has seen to libraries: what is missing here is excluded, or is on users' systems.
    if not failure or re.search("No such file or directory|version `.*' not found", failure):
        return ""
    # Its package may first load a library that it counts on.
    module = ".".join([*Path(name).parent.parts, Path(name).name.partition(".")[0]])
    if not failure_of(lambda: importlib.import_module(module)):
        return ""
    return failure.replace(f"{SITE / name}: ", "")


def main(wheels: Path) -> None:
    for wheel in sorted(wheels.glob("*.whl")):
        for name in extensions_of(wheel):
            if failure := load_failure(name):
                sys.exit(
                    f"ImportError: the extension {name} cannot be loaded: {failure} (link it to the library "
                    "that it needs, or accept it with `--allow unloadable` "
                    "or, in a recipe, `repair: {allow: [unloadable]}`)"
                )


# GraalPy has a loader of its own for extensions, which only an import reaches.
if __name__ == "__main__" and sys.implementation.name != "graalpy":
    main(Path(sys.argv[1]))
