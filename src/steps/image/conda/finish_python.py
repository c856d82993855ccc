"""Runs in a newly assembled Python. What it leaves in the working folder is added to its prefix.

It gives extensions the flags that the official images' Pythons give them, takes the prefix's own libraries
out of the other flags, and compiles each module that came without bytecode.
"""

from __future__ import annotations

import importlib.util
import json
import pprint
import py_compile
import re
import runpy
import sys
import sysconfig
from pathlib import Path

PREFIX = Path(sys.prefix)
FLAG_VARIABLES = re.compile(r"CC|CXX|LINKCC|MAINCC|.*FLAGS.*|B?LD(CXX)?SHARED")
STRAY_FLAGS = re.compile(
    rf"(?<!\S)((-B|-I|-L|-isystem) ?{re.escape(sys.prefix)}/\S*"
    r"|-Wl,-rpath\S*|-Wl,--sysroot\S*|-fdebug-prefix-map=\S*)"
)
# What CPython's configure gives when left alone, as it is in the official images. Its versions differ in
# BASECFLAGS, and so could share no compiled file. These are the most lenient of them: -fno-strict-overflow
# includes -fwrapv, and no warning is added.
BASECFLAGS = "-fno-strict-overflow -Wno-unused-result"
OPT = "-DNDEBUG -g -O3 -Wall"
OFFICIAL_FLAGS = {
    "BASECFLAGS": BASECFLAGS,
    "OPT": OPT,
    "CFLAGS": f"{BASECFLAGS} {OPT}",
    "PY_CFLAGS": f"{BASECFLAGS} {OPT}",
    "CONFIGURE_CFLAGS": "",
    "CONFIGURE_CPPFLAGS": "",
    "CPPFLAGS": "-I. -I./Include",
    "PY_CPPFLAGS": "-I. -I./Include",
}


def output_for(path: Path) -> Path:
    output = path.relative_to(PREFIX)
    output.parent.mkdir(parents=True, exist_ok=True)
    return output


def cleaned(variables: dict[str, object]) -> dict[str, object]:
    return {
        name: " ".join(STRAY_FLAGS.sub("", value).split())
        if isinstance(value, str) and FLAG_VARIABLES.fullmatch(name)
        else value
        for name, value in {**variables, **OFFICIAL_FLAGS}.items()
    }


def clean_flags(library: Path) -> None:
    for module in library.glob("_sysconfigdata_*.py"):
        variables = cleaned(runpy.run_path(str(module))["build_time_vars"])
        output_for(module).write_text(f"build_time_vars = {pprint.pformat(variables)}\n")
    for copy in library.glob("_sysconfig_vars_*.json"):
        output_for(copy).write_text(json.dumps(cleaned(json.loads(copy.read_text())), indent=2))


def clean_config_script() -> None:
    for script in PREFIX.glob("bin/python3*-config"):
        if script.is_symlink() or not script.read_text().startswith("#!/bin/sh"):
            continue
        text = script.read_text()
        for name, value in {"BASECFLAGS": BASECFLAGS, "CFLAGS": "", "OPT": OPT}.items():
            text = re.sub(f"(?m)^{name}=.*", f'{name}="{value}"', text)
        output_for(script).write_text(text)
        output_for(script).chmod(0o755)


def compile_missing(library: Path) -> None:
    for source in sorted(library.rglob("*.py")):
        bytecode = Path(importlib.util.cache_from_source(str(source)))
        rewritten = source.relative_to(PREFIX)
        if bytecode.exists() and not rewritten.exists():
            continue
        # Checkouts do not keep times, so bytecode that depends on one would never be used.
        py_compile.compile(
            str(rewritten if rewritten.exists() else source),
            cfile=str(bytecode.relative_to(PREFIX)),
            dfile=str(source),
            invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
            quiet=2,
        )


if __name__ == "__main__":
    clean_flags(Path(sysconfig.get_path("stdlib")))
    clean_config_script()
    compile_missing(Path(sysconfig.get_path("stdlib")))
