"""Compiles the standard library and pip of a pulled image's Python into the working folder."""

from __future__ import annotations

import importlib.util
import py_compile
import sys
from pathlib import Path

UNUSED = {"test", "tests", "idlelib", "lib2to3", "tkinter", "turtledemo", "pydoc_data"}


def main(library: Path) -> None:
    for source in sorted(library.rglob("*.py")):
        parts = source.relative_to(library).parts
        if UNUSED.intersection(parts) or (parts[0] == "site-packages" and parts[1] != "pip"):
            continue
        if source.is_file():
            # Checkouts do not keep times, and the folder is mounted read-only.
            py_compile.compile(
                str(source),
                cfile=str(Path(importlib.util.cache_from_source(str(source))).relative_to(library)),
                invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
                quiet=2,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
