"""The built-in images build for aarch64 on x86-64: the compiler is the host's, and Python is emulated."""

import platform
import sys
import zipfile

import pytest
import yaml

from support.debian_source import write_mirror
from support.harness import DEMO_C
from support.locks import Lock, without_key
from support.workshop import run

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="there is nothing to cross")

LIBRARY = """
libraries:
  answer:
    source: {path: answer}
    run: |
      mkdir -p $PREFIX/lib $PREFIX/include
      gcc -shared -fPIC inner.c -o $PREFIX/lib/libinner.so
      g++ -shared -fPIC -fopenmp answer.cpp -linner -o $PREFIX/lib/libanswer.so
      # As a configure script would, it links against both and runs the result.
      echo 'int outer(void); int main(void) { return outer() != 42; }' | gcc -x c - -lanswer -o probe
      ./probe
"""
ANSWER = """
#include <omp.h>
#include <stdexcept>
#include <string>
extern "C" int inner();
extern "C" int outer() try {
  throw std::runtime_error(std::to_string(inner() * !!omp_get_max_threads()));
} catch (const std::exception& error) {
  return std::stoi(error.what());
}
"""


def test_one_lock_and_one_run_serve_both_architectures(project):
    project.write_extension()
    project.write("src/demo.c", "int outer(void);\n" + DEMO_C.replace("42", "outer()"))
    project.write("answer/inner.c", "int inner(void) { return 42; }")
    project.write("answer/answer.cpp", ANSWER)
    project.write("answer/LICENSE", "Use it freely.")
    test = "python -c 'import demo, platform; print(demo.answer(), platform.machine())'"
    project.recipe(
        "python: [3.12]\nsource: {path: src}\nbuild: {env: {LDFLAGS: -lanswer}}\n"
        f"test:\n  requires: [six]\n  run: {test}; uname -m; true @SALT@\n{LIBRARY}"
    )
    both = project.build("--arch", "x86_64,aarch64")
    assert project.log("demo/cp312/test").split() == ["42", "x86_64", "x86_64"]
    assert project.log("demo/cp312-aarch64/test").split() == ["42", "aarch64", "aarch64"]
    assert "demo/cp312-aarch64/test: emulated" in both.out
    assert {name for name, step in both.steps.items() if step["emulated"]} == {"demo/cp312-aarch64/test"}
    (wheel,) = project.path.glob("wheelhouse/*aarch64.whl")
    assert sum(name.startswith("demo.libs/lib") for name in zipfile.ZipFile(wheel).namelist()) == 3
    assert "manylinux_2_17_aarch64" in run(sys.executable, "-m", "auditwheel", "show", wheel).stdout

    # Each alone leaves the other's entries as they are.
    lock = project.read("wheelworks.lock")
    project.run("lock")
    assert project.read("wheelworks.lock") == lock
    assert not project.build("--locked", "--offline", "--arch", "aarch64").changed
    assert not project.build("--locked", "--offline").changed


def test_a_lock_that_an_arm_machine_wrote_keeps_its_entries(project):
    project.recipe("python: [3.12]\nsteps: {use: {each: python, requires: [six], run: 'true'}}\n")
    project.run("lock", "--arch", "aarch64")
    lock = Lock.of(project)
    # As the first release named it there, and with a part that only that machine needs.
    entries = {
        "cp312 use step requirements": without_key(lock.one(kind="requirements", architecture="aarch64")),
        "image manylinux2014 aarch64 toolchain": {"asked": ["for linux-aarch64 with glibc 2.17", "gcc"]},
    }
    lock.save_in_format_1(project, entries)
    project.run("plan", "--locked", "--arch", "aarch64")

    project.run("lock", "--arch", "aarch64")
    project.run("lock")
    assert Lock.of(project).find(kind="image", architecture="aarch64", purpose="toolchain")
    project.run("plan", "--locked", "--arch", "aarch64")
    project.run("plan", "--locked")


def test_the_compiler_and_the_shell_are_not_emulated(project):
    script = """
        for program in /bin/bash $(gcc -print-prog-name=cc1) $(which ld make) $PYTHON; do
          readelf -h $program | grep Machine
        done # @SALT@"""
    step = {"each": "python", "run": script}
    project.recipe(yaml.safe_dump({"python": ["3.12"], "arch": ["aarch64"], "steps": {"look": step}}))
    project.build()
    machines = [line.split()[-1] for line in project.log("demo/cp312-aarch64/look").splitlines()]
    assert machines == ["X86-64"] * 4 + ["AArch64"]


@pytest.mark.parametrize(
    ("keys", "option", "message"),
    [
        ("arch: [x86_64]", "aarch64", "no recipe builds for that architecture"),
        ("arch: [arm64]", "aarch64", "aarch64"),
        ("", "arm64", "--arch takes some of"),
    ],
)
def test_a_wrong_architecture_is_refused(project, keys, option, message):
    project.recipe(keys + "\nsteps: {one: {run: 'true'}}\n")
    assert message in project.build("--arch", option, expect=2).err


def test_a_narrower_set_is_not_published(project):
    project.write_extension()
    project.recipe("python: [3.12]\narch: [x86_64, aarch64]\nsource: {path: src}\npublish: {dir: public}\n")
    assert "--arch leaves out" in project.build("--arch", "x86_64").out
    assert not (project.path / "public").exists()


@pytest.mark.slow
def test_autoconf_takes_the_build_for_a_native_one(project):
    project.write(
        "tool/configure.ac",
        """
        AC_INIT([tool], [1])
        AC_CANONICAL_HOST
        AC_PROG_CC
        AC_RUN_IFELSE([AC_LANG_PROGRAM([], [[return (char)-1 < 0;]])],
                      [sign=unsigned], [sign=signed], [sign=unknown])
        echo "found: $host_cpu $cross_compiling $sign"
        """,
    )
    project.recipe("""
        arch: [aarch64]
        tools: [autoconf, automake]
        steps:
          probe: {source: {path: tool}, run: "autoreconf -i && ./configure # @SALT@"}
        """)
    project.build()
    assert "found: aarch64 no unsigned" in project.log("demo/aarch64/probe")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["markupsafe", "pyyaml", "kiwisolver", "contourpy", "iminuit", "rpds-py"])
def test_a_shipped_recipe_builds_with_only_the_option(project, tmp_path, name):
    options = [project.copy_recipe(name), "--arch", "aarch64", "--python", "3.13"]
    env = {"WHEELWORKS_MIRRORS": str(write_mirror(tmp_path / "mirror", "libyaml"))}
    project.build(*options, env=env)
    (wheel,) = project.wheels()
    assert "_aarch64" in run(sys.executable, "-m", "auditwheel", "show", wheel).stdout
    assert "reproducible" in project.run("verify", *options, env=env).out


@pytest.mark.slow
def test_a_rust_package_builds_from_its_recipe(project):
    run = project.build(project.copy_recipe("rpds-py"), "--arch", "aarch64", "--python", "3.13")
    assert run.steps["rpds-py/cp313-aarch64/test"]["emulated"] == "aarch64"
    assert project.wheels()[0].name.endswith("manylinux_2_17_aarch64.whl")
