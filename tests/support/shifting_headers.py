"""Changes a small tree of headers at random, and compiles through the cache and without it after each change.

Runs in a build's sandbox. Fails at the first difference. Its arguments are a range of seeds.
"""

import os
import random
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

FOLDERS = [".", "first", "second", "system"]
# Python has an opcode_ids.h from 3.13 on. A header includes only later ones.
NAMES = ["a.h", "sub/b.h", "c.h", "opcode_ids.h"]
PYTHON = Path(sysconfig.get_path("include"))
CHECKOUT_TIME = 315619200
MAIN = '#include <a.h>\n#include "sub/b.h"\n#include <c.h>\n#include "c.h"\n'


def header(dice, name):
    lines = [f"const char* NEW = {dice.choice(['__FILE__', '0', '0'])};"]
    if dice.random() < 0.1:
        lines.append("const char* NEW = JOIN(__TIME, STAMP__);")
    for later in NAMES[NAMES.index(name) + 1 :]:
        spelled = dice.choice([f"<{later}>", f'"{later}"', f"<sub/../{later}>"])
        use = dice.choice([f"#include {spelled}", "int NEW = 7;"])
        if dice.random() < 0.5:
            lines += [f"#if __has_include({spelled})", use, "#endif"]
    return "\n".join([*["#pragma once"] * dice.randrange(2), *lines, ""])


def write(path, text, time=CHECKOUT_TIME):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (time, time))


def change(dice):
    name = dice.choice(NAMES)
    path, other = (Path(folder, name) for folder in dice.sample(FOLDERS, 2))
    verb = dice.choice(["write", "write", "remove", "remove", "copy", "link", "retime", "folder", "clear"])
    if verb == "retime":
        if path.is_file():
            write(path, path.read_text(), CHECKOUT_TIME + dice.randrange(3))
        return f"{verb} {path}"
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    if verb == "copy" and other.is_file():
        write(path, other.read_text())
    elif verb == "link" and not other.is_symlink():
        path.symlink_to(other.absolute())
    elif verb == "folder":
        path.mkdir()
    elif verb == "clear":
        shutil.rmtree(path.parent if path.parent.name else "sub", ignore_errors=True)
    elif verb != "remove":
        write(path, header(dice, name))
    return f"{verb} {path}"


def outcome(compiler, flags):
    env = os.environ | {"CCACHE_STATSLOG": "/tmp/stats"}
    done = subprocess.run([compiler, *flags, "-c", "main.c", "-o", "main.o"], env=env, capture_output=True)
    return done.returncode == 0 and Path("main.o").read_bytes()


def trial(seed):
    dice = random.Random(seed)
    os.makedirs(f"/tmp/{seed}")
    os.chdir(f"/tmp/{seed}")
    macros = "#define JOIN(a, b) a##b\n#define NUMBERED(n) JOIN(v, n)\n#define NEW NUMBERED(__COUNTER__)\n"
    write(Path("main.c"), macros + MAIN)
    for name in NAMES[:3]:
        write(Path("second", name), header(dice, name))
        write(Path("/tmp/last", name), "")
    # The second is an absolute path that gcc can shorten.
    system = dice.choice(["-Isystem", "-Isystem", f"-isystem/tmp/../tmp/{seed}/system"])
    story = []
    python, prefix = PYTHON.parent, "x"
    for _ in range(8):
        flags = ["-g", "-Ifirst", f"-I{python}", "-Isecond", system, "-I/tmp/last"]
        flags.append(f"-fdebug-prefix-map=second={prefix}")
        if outcome("gcc", flags) != outcome("/opt/toolchain/bin/gcc", flags):
            sys.exit(f"the cache changed a result in trial {seed}, with {flags}, after {story}")
        roll = dice.random()
        if roll < 0.2:
            python = PYTHON if python != PYTHON else PYTHON.parent
        elif roll < 0.25:
            prefix += "x"
        else:
            story.append(change(dice))


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1:])):
        trial(seed)
    print(Path("/tmp/stats").read_text().count("direct_cache_hit"), "direct hits")
