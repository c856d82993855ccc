"""A small C project that changes at random, in the ways that have misled compiler caches.

`sh compile.sh` makes its main.o. As a program, this runs in a build's sandbox, takes a range of seeds, and
compares each result with the plain compiler's.
"""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

FOLDERS = ["first", "second", "system", "."]
HEADERS = ["a.h", "sub/b.h", "c.h"]  # each includes only later ones
START = """\
#include "common.h"
#define JOIN(a, b) a##b
#define NUMBERED(n) JOIN(v, n)
#define NEW NUMBERED(__COUNTER__)
#include <a.h>
#include "sub/b.h"
#include <c.h>
int limit(int x) { return x * LIMIT; }
"""
# Each reads something that an edit may change.
READERS = [
    r'__asm__(".pushsection .rodata\n\t.incbin\t\"table.txt\"\n.popsection");',
    r'__asm__(".pushsection .rodata\n" ".inc" "lude \"table.inc\"\n.popsection");',
    r'__asm__(".pushsection .rodata\n.INCBIN \"table.txt\"\n.popsection");',
    '#pragma GCC optimize("Ofast")\n#ifdef __FAST_MATH__\n#include "fast.h"\n#endif',
    '_Pragma("GCC optimize(\\"Ofast\\")")\n'
    "#if __FAST_MATH__ && __has_include(<c.h>)\nint NEW = OPTION;\n#endif",
    "const char* NEW = JOIN(__DA, TE__);",
    "int NEW = OPTION;",
    "int NEW = OPTION;",
    "#include <sub/../sysexits.h>\nint NEW = EX_USAGE;",
]
OPTIONS = [
    *("", "-O1", "-O3", "-g3", "-flto", "-fwrapv", "-MD", "-MMD -MP -MF main.d", "-MD -MT x -MF main.d"),
    *("-fdebug-prefix-map=second=@", "-ffile-prefix-map=first=@", "-include fast.h"),
    *("@options", "-Wa,@assembler-options", "-specs=own.specs"),
]


class RandomProject:
    def __init__(self, folder, seed):
        self.folder, self.dice = folder, random.Random(seed)
        self.options = self.dice.choice(OPTIONS)
        self.number, self.date, self.has_precompiled = 1, 0, False
        self.edit_source()
        for name in HEADERS:
            self.write(f"last/{name}", "")
            self.write(f"second/{name}", self.header(name))
        self.write("last/sysexits.h", "#define EX_USAGE 2\n")
        self.write("system/sub/keep", "")
        (folder / "system/sysexits.h").symlink_to("/usr/include/sysexits.h")
        for name in self.data():
            self.write(name, self.data()[name])
        self.write_script()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(text)
        os.utime(path, (315619200, 315619200))

    def data(self):
        number = self.dice.randrange(1, 99)
        return {
            "common.h": f"#define LIMIT {number}\n",
            "fast.h": f"int fast_{number};\n",
            "table.txt": str(number),
            "table.inc": f".byte {number}\n",
            "options": f"-UOPTION -DOPTION={number} -fdebug-prefix-map=second={number}",
            "assembler-options": f"--defsym outside={number}",
            "own.specs": f"*cc1:\n+ -fdebug-prefix-map=second={number}\n\n",
        }

    def header(self, name):
        lines = [f"const char* {' ' * self.dice.randrange(3)}NEW = {self.dice.choice(['__FILE__', '0'])};"]
        for later in HEADERS[HEADERS.index(name) + 1 :]:
            spelled = self.dice.choice([f"<{later}>", f'"{later}"', f"<sub/../{later}>"])
            use = self.dice.choice([f"#include {spelled}", "int NEW = 7;"])
            if self.dice.random() < 0.5:
                lines += [f"#if __has_include({spelled})", use, "#endif"]
        return "\n".join([*["#pragma once"] * self.dice.randrange(2), *lines, ""])

    def write_script(self):
        options = self.options.replace("=@", f"=place{self.number}")
        flags = f"-fPIC -g -DOPTION={self.number} -Ifirst -Isecond -isystem $PWD/system -isystem last"
        # A precompiled header that an older common.h left.
        self.write("old.h", "#define LIMIT 0\n")
        stale = f"$CC {flags} {options} old.h -o common.h.gch\n" * self.has_precompiled
        self.write(
            "compile.sh",
            f"set -e; CC=${{CC:-gcc}}; rm -f main.[od] common.h.gch\n{stale}"
            f"SOURCE_DATE_EPOCH={self.date * 86400} $CC {flags} {options} -c main.c -o main.o\n",
        )

    def edit_source(self):
        self.write("main.c", START + self.dice.choice(READERS) + "\n")

    def edit_data(self):
        for name, text in self.data().items():
            if name != "common.h" or self.dice.random() < 0.2:
                self.write(name, text)

    def edit_header(self):
        name = self.dice.choice(HEADERS)
        self.write(f"{self.dice.choice(FOLDERS)}/{name}", self.header(name))

    def remove_header(self):
        (self.folder / self.dice.choice(FOLDERS) / self.dice.choice(HEADERS)).unlink(missing_ok=True)

    def remove_folder(self):
        shutil.rmtree(self.folder / self.dice.choice(FOLDERS) / "sub", ignore_errors=True)

    def edit_options(self):
        self.options = self.dice.choice(OPTIONS)

    def edit_macro(self):
        self.number = self.dice.randrange(3)

    def edit_date(self):
        self.date += 1

    def toggle_precompiled(self):
        self.has_precompiled = not self.has_precompiled

    def edit(self):
        """Gives the edit's name."""
        names = [name for name in vars(RandomProject) if name.startswith(("edit_", "remove_", "toggle_"))]
        name = self.dice.choice([*names, "edit_data", "edit_data"])
        getattr(self, name)()
        self.write_script()
        return name


def result_of(compiler, folder):
    # Objects for LTO hold random names, so they are compared once linked.
    script = "sh compile.sh; if grep -q flto compile.sh; then gcc -shared main.o; mv a.out main.o; fi"
    env = os.environ | {"CC": compiler, "CCACHE_STATSLOG": "/tmp/stats", "PWD": str(folder)}
    subprocess.run(["sh", "-ec", script], cwd=folder, env=env, check=True)
    return [path.read_bytes() for path in sorted(folder.glob("main.[od]"))]


def trial(seed):
    project = RandomProject(Path(f"/tmp/{seed}"), seed)
    story = []
    for _ in range(8):
        if result_of("gcc", project.folder) != result_of("/opt/toolchain/bin/gcc", project.folder):
            sys.exit(f"the cache changed a result in trial {seed}, with '{project.options}', after {story}")
        story.append(project.edit())


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1:])):
        trial(seed)
    print(Path("/tmp/stats").read_text().count("preprocessed_cache_hit"), "hits")
