"""`wheelworks diagnose`, on stored logs and on failures provoked with real tools."""

import csv
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from support.harness import ROOT, WHEELWORKS

LOGS = ROOT / "tests" / "data" / "failure-logs"
EXPECTED = list(csv.DictReader((LOGS / "expected.tsv").read_text().splitlines(), delimiter="\t"))


def run(*arguments, log=b""):
    return subprocess.run([WHEELWORKS, "diagnose", *arguments], input=log, capture_output=True)


def diagnose(log, *options):
    result = run("-", "--json", *options, log=log.encode() if isinstance(log, str) else log)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


DISGUISES = {
    "plain": lambda line: line + b"\n",
    "jenkins": lambda line: b"[2026-03-01T02:00:07.123Z] \x1b[1;31m" + line + b"\x1b[0m\x1b[K\r\n",
    "github": lambda line: b"2026-03-01T02:00:07.1234567Z " + line + b"\n",
}


@pytest.mark.parametrize("row", EXPECTED, ids=lambda row: row["file"])
def test_stored_logs_get_their_best_line_however_a_ci_system_dressed_them(row):
    lines = (LOGS / row["file"]).read_bytes().splitlines()
    for name, disguise in DISGUISES.items():
        cause = diagnose(b"".join(map(disguise, lines)))
        assert cause["line"] == int(row["lines"].split(",")[0]), name
        assert cause["kind"] in row["kind"].split(","), name
        assert cause["text"][:6] in lines[cause["line"] - 1].decode(), name


MAIN = "int main(void) { return 0; }\n"
EXTENSION = "from setuptools import *\nsetup(name='m', version='1', ext_modules=[{}])\n"
CMAKE = "cmake_minimum_required(VERSION 3.10)\nproject(p NONE)\n"
UNITTEST = (
    "import unittest\nclass T(unittest.TestCase):\n    def test_sum(self): self.assertEqual(1 + 1, 3)\n"
)
CARGO = '[package]\nname = "p"\nversion = "1.0.0"\nedition = "2021"\n'

# Each is: the files, the script, the kind, and a part of the line that is the cause.
PROVOKED = {
    "gcc, first of two errors": (
        {"a.c": "int f(void) { int unused; return first; }\nint g(void) { return second; }\n"},
        "make a.o CFLAGS='-Wall -fdiagnostics-color=always'",
        "compile",
        "'first' undeclared",
    ),
    "gcc, header": ({"a.c": "#include <absent.h>\n"}, "make a.o", "missing-header", "absent.h"),
    "gcc, flag": ({"a.c": MAIN}, "make a.o CFLAGS=-fno-such", "compile", "unrecognized command-line option"),
    "gcc, full disk": ({"a.c": MAIN}, "gcc -S a.c -o - >/dev/full", "disk", "No space left"),
    "g++, template": (
        {"a.cpp": "template <class T> int f(T t) { return t.size(); }\nint x = f(1);\n"},
        "g++ -c a.cpp",
        "compile",
        "request for member 'size'",
    ),
    "clang": ({"a.c": "int f(void) { return x; }\n"}, "clang -c a.c", "compile", "undeclared identifier"),
    "clang, header": ({"a.c": '#include "absent.h"\n'}, "clang -c a.c", "missing-header", "file not found"),
    "ld, symbol": (
        {"a.c": "int absent(void);\nint main(void) { return absent(); }\n"},
        "make a",
        "link",
        "undefined reference to `absent'",
    ),
    "ld, library": ({"a.c": MAIN}, "make a LDLIBS=-labsent", "link", "cannot find -labsent"),
    "ld, script": (
        {"a.c": MAIN, "a.map": "{ global main }"},
        "make a LDFLAGS=-Wl,--version-script=a.map",
        "link",
        "syntax error in VERSION script",
    ),
    "loader": (
        {"a.c": MAIN},
        "gcc -shared a.c -o libgone.so; gcc a.c -Wl,--no-as-needed -L. -lgone; rm libgone.so; ./a.out",
        "link",
        "libgone.so: cannot open shared object",
    ),
    "setuptools, past an optional extension": (
        {
            "setup.py": EXTENSION.format("Extension('a', ['a.c'], optional=True), Extension('b', ['b.c'])"),
            "a.c": "#include <optional.h>\n",
            "b.c": "int f(void) { return fatal; }\n",
        },
        "python -u setup.py build_ext",
        "compile",
        "'fatal' undeclared",
    ),
    "pip, compiler error": (
        {"setup.py": EXTENSION.format("Extension('a', ['a.c'])"), "a.c": "#include <absent.h>\n"},
        "python -m pip wheel --no-index --no-build-isolation --no-cache-dir .",
        "missing-header",
        "absent.h",
    ),
    "pip, no such package": (
        {},
        "python -m pip download --no-index absent",
        "missing-module",
        "satisfies the requirement absent",
    ),
    "pip, index down": (
        {},
        "python -m pip download --retries 1 --index-url $DEAD_URL absent",
        "network",
        "Connection refused",
    ),
    "cython": ({"m.pyx": "def f():\n    return absent\n"}, "cython -3 m.pyx", "compile", "m.pyx:2:11"),
    "cargo": (
        {"Cargo.toml": CARGO, "src/lib.rs": 'pub fn f() -> i32 { "text" }\n'},
        "cargo build --offline",
        "compile",
        "error[E0308]",
    ),
    "cmake": (
        {
            "CMakeLists.txt": CMAKE
            + 'find_package(Optional QUIET)\nmessage(FATAL_ERROR "libfoo is too old")\n'
        },
        "cmake -B build",
        "configure",
        "libfoo is too old",
    ),
    "meson": (
        {"meson.build": "project('p')\nfind_program('absent-tool')\n"},
        "meson setup build",
        "configure",
        "Program 'absent-tool' not found",
    ),
    "autoconf, past a missing program": (
        {"configure.ac": "AC_INIT(p, 1)\nno-git\nAC_PATH_PROG(X, x)\nAC_MSG_ERROR([no libfoo])\n"},
        "autoconf; ./configure",
        "configure",
        "no libfoo",
    ),
    "make, program": (
        {"Makefile": "all:\n\tabsent-tool\n"},
        "make",
        "missing-command",
        "absent-tool: No such",
    ),
    "bash": ({}, "absent-tool", "missing-command", "absent-tool: command not found"),
    "dash": ({}, "sh -c absent-tool", "missing-command", "absent-tool: not found"),
    "pytest, whatever the test printed": (
        {"test_a.py": "def test_sum():\n    print('x: No space left on device')\n    assert 1 + 1 == 3\n"},
        "python -m pytest",
        "test",
        "FAILED test_a.py::test_sum",
    ),
    "pytest, import": ({"test_a.py": "import absent\n"}, "python -m pytest", "missing-module", "'absent'"),
    "pytest, crash": (
        {"test_a.py": "import ctypes\ndef test_null(): ctypes.string_at(1)\n"},
        "python -m pytest",
        "crash",
        "Segmentation fault",
    ),
    "unittest": ({"test_a.py": UNITTEST}, "python -m unittest", "test", "FAIL: test_sum"),
    "unittest, import": (
        {"test_a.py": "import absent\n"},
        "python -m unittest",
        "missing-module",
        "'absent'",
    ),
    "python, memory": ({}, "ulimit -v 500000; python -c 'bytearray(2**30)'", "oom", "MemoryError"),
    "python, last exception": (
        {"a.py": "try:\n    {}['first']\nexcept KeyError:\n    int('last')\n"},
        "python a.py",
        "unknown",
        "ValueError: invalid literal",
    ),
}


@pytest.fixture
def dead_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}/simple"


@pytest.mark.parametrize("name", PROVOKED)
def test_failures_of_real_tools(name, tmp_path, dead_url):
    files, script, kind, part = PROVOKED[name]
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    environment = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "HOME": str(Path.home()),
        "LC_ALL": "C",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "DEAD_URL": dead_url,
    }
    failed = subprocess.run(
        ["bash", "-exc", "ulimit -c 0; " + script],
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert failed.returncode != 0
    cause = diagnose(failed.stdout)
    assert cause["kind"] == kind and part in cause["text"], failed.stdout.decode()
    assert cause["context"]["lines"][cause["line"] - cause["context"]["first_line"]].endswith(cause["text"])


def test_text_output_marks_the_line_among_its_neighbours():
    log = LOGS / "pip-missing-header.log"
    lines = run(log).stdout.decode().splitlines()
    assert lines[0].startswith(f"{log}:19: missing-header: native/trampoline.c:7:10: fatal error: ffi.h")
    assert [line.split("|")[0].strip() for line in lines[1:7]] == ["17", "18", "> 19", "20", "21", "22"]


def test_a_log_without_a_known_cause_gives_its_last_line():
    assert [diagnose("one\ntwo\n\n")[key] for key in ("kind", "line", "text")] == ["unknown", 2, "two"]
    assert diagnose("")["line"] == 0


def test_a_log_that_cannot_be_read_is_bad_input(tmp_path):
    for path in (tmp_path, tmp_path / "absent.log"):
        result = run(path)
        assert result.returncode == 2 and str(path) in result.stderr.decode()


def test_user_rules_outrank_and_silence_the_built_in_ones(tmp_path):
    rules = tmp_path / "rules.yaml"
    rules.write_text(
        "rules:\n"
        "  - {pattern: 'no seats left', kind: licence, hint: ask for a seat}\n"
        "  - {pattern: '^probe\\.c:', ignore: true}\n"
    )
    log = "probe.c:1:1: error: harmless\nreal.c:2:1: error: real\n"
    assert diagnose(log)["line"] == 1
    assert diagnose(log, "--rules", rules)["line"] == 2
    cause = diagnose(log + "make: *** [all] Error 1\nwarning: no seats left\n", "--rules", rules)
    assert (cause["line"], cause["kind"], cause["hint"]) == (4, "licence", "ask for a seat")


def test_every_fault_in_a_rules_file_is_shown_with_its_place(tmp_path):
    rules = tmp_path / "rules.yaml"
    rules.write_text("rules:\n  - {pattern: '(open', kind: a}\n  - {pattern: x, knid: b}\n")
    result = run("-", "--rules", rules)
    assert result.returncode == 2
    assert b"rules.yaml:2:15: error: bad pattern" in result.stderr
    assert b"rules.yaml:3:18" in result.stderr and b"`kind`" in result.stderr


@pytest.mark.parametrize("megabytes", [64, pytest.param(1024, marks=pytest.mark.slow)])
def test_a_huge_log_is_read_from_a_pipe_in_bounded_memory(megabytes):
    line = b"[%d/9999] g++ -O2 -c src/error_codes.cpp -o build/error_codes.o\n"
    block = b"".join(line % number for number in range(16000))
    process = subprocess.Popen(
        [WHEELWORKS, "diagnose", "-", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    for _ in range(megabytes // 2):
        process.stdin.write(block)
    process.stdin.write(b"a.c:1:1: error: the needle\n")
    # The second half is a single line.
    for _ in range(megabytes // 2):
        process.stdin.write(b"x" * 2**20)
    process.stdin.flush()
    status = Path(f"/proc/{process.pid}/status").read_text()
    cause = json.loads(process.communicate()[0])
    assert (cause["line"], cause["kind"]) == (megabytes // 2 * 16000 + 1, "compile")
    assert int(status.split("VmHWM:")[1].split()[0]) < 40 * 1024
