"""ccache spares the preprocessor only where that cannot change a result. The plain compiler is the judge."""

import re
from pathlib import Path

import pytest

RECIPE = """
name: lookups-@SALT@
python: [3.13]
source: {path: src}
"""
# `put` gives a file a checkout's time: one that the build has just made is always preprocessed.
PRELUDE = """
set -e; mkdir /tmp/work; cd /tmp/work
put() { mkdir -p "$(dirname "$1")"; printf '%b\\n' "$2" >"$1"; touch -d @315619200 "$1"; }
with() { "$1" -Ifirst "${flags[@]}" -Isecond -c main.c -o main.o 2>/dev/null && cksum <main.o || echo fails; }
python=/opt/python/cp313-cp313/include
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

# What is there, and a change that alters no file that ccache knows of.
CHANGES = {
    "a header hides another": (f"{PLAIN}; mkdir first", "put first/a.h 'int a = 2;'"),
    "the same, by way of /proc": (
        f"{PLAIN}; mkdir own; flags=(-I/proc/self/cwd/own)",
        "put own/a.h 'int a = 2;'",
    ),
    **{
        f"a column moves in a header whose path begins with {start}": (
            f"{PLAIN}; put own/a.h 'int a = 2;'; flags=(-g -I{start}/tmp/work/own)",
            "put own/a.h 'int   a = 2;'",
        )
        for start in ("/usr/..", "//usr/..", "/./usr/..", "/opt/toolchain/../..")
    },
    "a header takes a folder's place": (f"{PLAIN}; mkdir -p first/a.h", "rmdir first/a.h; put first/a.h ''"),
    "a header that was asked about comes": (ASKS.format("a.h"), "put second/a.h ''"),
    "a header that was asked about goes": (ASKS.format("a.h") + "; put second/a.h ''", "rm second/a.h"),
    "another Python has the header": (
        ASKS.format("patchlevel.h") + "; flags=(-I$python)",
        "flags=(-I$python/python3.13)",
    ),
    "the same, in a folder whose name ends in a slash": (
        ASKS.format("patchlevel.h") + "; flags=(-I$python/)",
        "flags=(-I$python/python3.13/)",
    ),
    "another Python lacks the header": (
        ASKS.format("patchlevel.h") + "; flags=(-I$python/python3.13)",
        "flags=(-I$python)",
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
}


@pytest.fixture
def demo(project):
    project.write_extension(setuptools=True)
    project.recipe(RECIPE)
    return project


def in_sandbox(demo, script):
    return demo.run("shell", "cp313/build", "wheelworks.yaml", "-c", script).out


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_that_ccache_alone_would_miss(demo, name):
    start, change = CHANGES[name]
    shown = in_sandbox(demo, PRELUDE + start + COMPARISON.format(change=change))
    before, first, second, plain = re.search(r"results: (.*)", shown)[1].split(", ")
    assert before not in ("fails", plain)
    assert first == second == plain


def test_a_list_that_is_cut_short_or_from_another_boot_is_begun_anew(demo):
    script = f"""{PRELUDE}{PLAIN}
        export CCACHE_STATSLOG=/tmp/stats; lists=/build/.compilers/cache/lookups
        with gcc; with gcc
        truncate -s -3 $lists/*; with gcc; with gcc
        sed -i "s/$(cat /proc/sys/kernel/random/boot_id)/other/" $lists/*; with gcc; with gcc
        cat /tmp/stats
        """
    assert re.findall(r"direct_cache_(\w+)", in_sandbox(demo, script)) == ["miss", "hit"] * 3


WITHOUT_PTRACE = """
#include <linux/filter.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char** words) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
                                BPF_STMT(BPF_RET | BPF_K, 0x50001 /* EPERM */),
                                BPF_STMT(BPF_RET | BPF_K, 0x7fff0000 /* allow */)};
  struct sock_fprog filter = {4, rules};
  words[0] = "gcc";
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &filter) || execvp("gcc", words);
}
"""


def test_where_ptrace_is_refused_the_preprocessor_always_runs(demo):
    demo.write("src/refuser.c", WITHOUT_PTRACE)
    script = f"""gcc refuser.c -o /tmp/refuser {PRELUDE}{PLAIN}
        export CCACHE_STATSLOG=/tmp/stats
        with /tmp/refuser; with /tmp/refuser
        put first/a.h 'int a = 2;'; with /tmp/refuser
        cat /tmp/stats
        """
    found = re.findall(r"^(cache_miss|\w+_cache_hit)$", in_sandbox(demo, script), re.MULTILINE)
    assert found == ["cache_miss", "preprocessed_cache_hit", "cache_miss"]


def test_random_changes_to_headers(demo):
    demo.write("src/shifting.py", (Path(__file__).parents[1] / "support/shifting_headers.py").read_text())
    shown = in_sandbox(demo, "python shifting.py 0 25")
    assert int(re.search(r"(\d+) direct hits", shown)[1]) >= 20
