"""`repair: {debug: split}`."""

import sys
import tarfile
import zipfile

from support.harness import DEMO_C
from support.workshop import run

CRASH = "static __attribute__((noinline)) int fall(volatile int *at) {\n  return *at;\n}\n"
RECIPE = """
python: [3.12]
source: {path: src}
build: {env: {CFLAGS: -O2 -g0, LDFLAGS: -s}}
repair: {debug: split}
"""


def test_gdb_and_a_crashed_test_find_files_and_lines(project):
    project.write_extension()
    project.write("src/demo.c", CRASH + DEMO_C.replace("42", "fall((int *)args)") + "/* @SALT@ */")
    project.recipe(RECIPE)
    project.build()
    (wheel,) = project.wheels()
    run("sh", "-c", '"$0" -m twine check wheelhouse/*', sys.executable, cwd=project.path)
    with zipfile.ZipFile(wheel) as archive:
        module = archive.extract(archive.namelist()[0], project.path / "site")
    assert ".debug_info" not in run("readelf", "-S", module).stdout
    with tarfile.open(wheel.parent / ".debug" / f"{wheel.stem}.debug.tgz") as archive:
        archive.extractall(project.path / "debug", filter="data")
    gdb = ["gdb", "-batch", "-nx", "-iex", f"set debug-file-directory {project.path}/debug"]
    assert 'of "demo.c"' in run(*gdb, "-ex", "info line PyInit_demo", module).stdout

    project.recipe(RECIPE + "test: {run: python -c 'import demo; demo.answer()'}\n")
    stack = project.build(expect=1).steps["demo/cp312/test"]["cause"]["native_stack"]
    assert "fall" in stack[0]
    assert stack[0].endswith("/demo.c:2")
