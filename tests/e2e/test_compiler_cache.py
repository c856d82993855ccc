"""The compiler cache never changes a result. The plain compiler is the judge."""

import re
from pathlib import Path

import pytest

from support import random_edits

RECIPE = """
name: lookups-@SALT@
python: [3.12]
source: {path: src}
"""
# `put` gives a file a checkout's time.
PRELUDE = """
set -e; mkdir /tmp/work; cd /tmp/work
put() { mkdir -p "$(dirname "$1")"; printf '%b\\n' "$2" >"$1"; touch -d @315619200 "$1"; }
with() { "$1" -Ifirst "${flags[@]}" -Isecond -c main.c -o main.o 2>/dev/null && cksum <main.o || echo fails; }
python=/opt/python/cp312-cp312/include
"""
COMPARISON = """
before=$(with gcc); with gcc >/dev/null
{change}
echo "results: $before, $(with gcc), $(with gcc), $(with /opt/toolchain/bin/gcc)"
"""
PLAIN = "put main.c '#include <a.h>'; put second/a.h 'int a = 1;'"
ASKS = "put main.c '#if __has_include(<{}>)\\nint a = 1;\\n#endif'"
TWINS = """
put main.c '#include <first/a.h>\\n#include <second/a.h>'; flags=(-I.)
for each in first second; do put $each/a.h '#pragma once\\n#include "b.h"'; put $each/b.h "int $each;"; done
"""
PASTED = "put main.c '#define JOIN(a, b) a##b\\nchar a[] = JOIN({});'"
ASSEMBLES = "echo '__asm__({});' >main.c; echo .byte 1 >table"
OPTIMISED = "put main.c '#pragma GCC optimize(\"Ofast\")\\n#ifdef __FAST_MATH__\\n{}\\n#endif'"
PRECOMPILE = "echo 'int a = 2;' >old.h; gcc old.h -o first/a.h.gch"

# What is there, and a change that a cache could miss.
CHANGES = {
    "a header hides another": (f"{PLAIN}; mkdir first", "put first/a.h 'int a = 2;'"),
    **{
        f"a column moves in a header whose path begins with {start}": (
            f"{PLAIN}; put own/a.h 'int a = 2;'; flags=(-g -I{start}/tmp/work/own)",
            "put own/a.h 'int   a = 2;'",
        )
        for start in ("/usr/..", "/opt/toolchain/../..")
    },
    "a source has just been generated": (f"{PLAIN}; touch -d tomorrow main.c", "put second/a.h 'int a = 2;'"),
    "a header takes a folder's place": (f"{PLAIN}; mkdir -p first/a.h", "rmdir first/a.h; put first/a.h ''"),
    "a header that was asked about comes": (ASKS.format("a.h"), "put second/a.h ''"),
    "a header that was asked about goes": (ASKS.format("a.h") + "; put second/a.h ''", "rm second/a.h"),
    "another Python has the header": (
        ASKS.format("patchlevel.h") + "; flags=(-I$python)",
        "flags=(-I$python/python3.12)",
    ),
    "a variable names another folder": (
        ASKS.format("patchlevel.h"),
        "export C_INCLUDE_PATH=$python/python3.12",
    ),
    "a twin that was passed over changes": (TWINS, "put second/a.h '#pragma once\\nint other;'"),
    "two headers become twins by their times": (
        f"{TWINS} touch -d @315619300 second/a.h",
        "touch -d @315619200 second/a.h",
    ),
    "a link leads elsewhere": (
        "put main.c '#include <a.h>'; put 1/a.h 'int a = 1;'; put 2/a.h 'int a = 2;'; ln -s 1 long-link\n"
        "flags=(-isystem $PWD/long-link)",
        "ln -sfn 2 long-link",
    ),
    "a folder on a system header's way goes": (
        "put main.c '#include <sub/../a.h>'; put system/a.h 'int a;'; mkdir system/sub\n"
        "flags=(-isystem $PWD/system)",
        "rmdir system/sub",
    ),
    "the file's time is used unseen": (PASTED.format("__TIME, STAMP__"), "touch -d @400000000 main.c"),
    "the date is used unseen": (PASTED.format("__DA, TE__"), "export SOURCE_DATE_EPOCH=400000000"),
    "a prefix map changes": (
        f"{PLAIN}; flags=(-g -fdebug-prefix-map=second=one)",
        "flags=(-g -fdebug-prefix-map=second=two)",
    ),
    "a prefix map in a file of options changes": (
        f"{PLAIN}; put options '-g -ffile-prefix-map=second=one'; flags=(@options)",
        "put options '-g -ffile-prefix-map=second=two'",
    ),
    "a specs file changes": (
        "put main.c 'int a = A;'; put tools/specs '*cpp:\\n+ -DA=1\\n'; flags=(-Btools/)",
        "put tools/specs '*cpp:\\n+ -DA=2\\n'",
    ),
    "a file that the assembler embeds": (ASSEMBLES.format(r'".incbin\t\"table\""'), "echo 2 >table"),
    "a file that it includes": (ASSEMBLES.format(r'".inc" "lude \"table\""'), "echo .byte 2 >table"),
    "a header behind a pragma": (
        OPTIMISED.format("#include <a.h>") + "; put first/a.h 'int a = 1;'",
        "put first/a.h 'int a = 2;'",
    ),
    "a question behind a pragma": (
        OPTIMISED.format("#if __has_include(<a.h>)\\nint a;\\n#endif"),
        "put first/a.h ''",
    ),
    "a precompiled header comes": (f"{PLAIN}; mkdir first", PRECOMPILE),
    "a precompiled header goes": (f"{PLAIN}; mkdir first; {PRECOMPILE}", "rm first/a.h.gch"),
    "a variable names another assembler": (
        PLAIN,
        "put tools/as '#!/bin/sh\\nexec /opt/toolchain/bin/as --defsym x=1 \"$@\"'; chmod +x tools/as\n"
        "export COMPILER_PATH=$PWD/tools",
    ),
    "a line of underscores in a string": (
        "put main.c 'char a[] = R\"(\\n____________ 1\\n)\";'",
        "sed -i 's/ 1/ 2/' main.c",
    ),
}


@pytest.fixture
def demo(project):
    project.write_extension(setuptools=True)
    project.recipe(RECIPE)
    return project


def in_sandbox(demo, script):
    return demo.run("shell", "cp312/build", "wheelworks.yaml", "-c", script).out


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_never_missed(demo, name):
    start, change = CHANGES[name]
    shown = in_sandbox(demo, PRELUDE + start + COMPARISON.format(change=change))
    before, first, second, plain = re.search(r"results: (.*)", shown)[1].split(", ")
    assert before not in ("fails", plain)
    assert first == second == plain


USUAL_OPTIONS = {
    "CMake": "-DX_EXPORTS -isystem /usr/local/include -O3 -DNDEBUG -std=gnu11 -fPIC -fvisibility=hidden "
    "-flto=auto -fno-fat-lto-objects -MD -MT main.o -MF main.o.d",
    "Meson": "-fdiagnostics-color=always -D_FILE_OFFSET_BITS=64 -Wall -Winvalid-pch -msse3 -MD -MQ main.o "
    "-MF main.o.d",
    "automake": "-DHAVE_CONFIG_H -I. -g -O2 -MT main.lo -MD -MP -MF main.Tpo -Wp,-D_FORTIFY_SOURCE=2",
}


@pytest.mark.parametrize("system", USUAL_OPTIONS)
def test_the_options_of_build_systems_are_known_and_their_dependency_files_are_written(demo, system):
    script = f"""{PRELUDE}{PLAIN}; echo '#include <smmintrin.h>' >>main.c; flags=({USUAL_OPTIONS[system]})
        export CCACHE_STATSLOG=/tmp/stats
        with gcc; rm main.*[do]; with gcc
        cat /tmp/stats; cat main.o.d main.Tpo 2>/dev/null | grep -cm 1 second/a.h
        """
    found = re.findall(r"^(cache_miss|\w+_cache_hit|\d+)$", in_sandbox(demo, script), re.MULTILINE)
    assert found == ["cache_miss", "preprocessed_cache_hit", "1"]


def test_a_link_that_a_script_makes_to_the_compiler_leads_to_the_compiler(demo):
    script = """mkdir /tmp/bin; ln -s $(which gcc) /tmp/bin/gcc; ln -s $(which g++) /tmp/bin/cc
        PATH=/build/.compilers/bin:/tmp/bin:$PATH; echo 'int a;' >a.c
        gcc -c a.c && cc -c a.c && cc --version
        """
    assert "g++ (" in in_sandbox(demo, script)


def test_random_edits_give_the_plain_compilers_objects(demo):
    demo.write("src/random_edits.py", Path(random_edits.__file__).read_text())
    shown = in_sandbox(demo, "python random_edits.py 0 20")
    assert int(re.search(r"(\d+) hits", shown)[1]) >= 10


def test_random_edits_give_the_wheel_of_a_build_without_the_cache(project):
    project.write_extension()
    edited = random_edits.RandomProject(project.path / "src", seed=2)
    for _ in range(4):
        wheels = []
        for setting in ("", "ccache: false"):
            project.recipe(RECIPE + f"build: {{before: sh compile.sh, env: {{LDFLAGS: main.o}}, {setting}}}")
            project.build()
            wheels.append(project.wheels()[0].read_bytes())
        assert wheels[0] == wheels[1]
        edited.edit()
