"""Guards that are judged from a built wheel's own bytes, and what is only warned of."""

import re
import zipfile

import pytest

from support.checkouts import warnings_of, write
from support.harness import DEMO_C
from support.workshop import Workshop

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 99\n"
# An x86-64 program with the number of another machine in its header.
MAKE_PROGRAM = (
    "echo 'int main() {}' | gcc -xc - -o data/payload\n"
    r"printf '\363' | dd of=data/payload bs=1 seek=18 conv=notrunc"
)


def write_project(project, folder="src", name="demo", version="1.0", payload="", more=""):
    setup = (
        f"from setuptools import *\nsetup(name='{name}', version='{version}', packages=['data'], {more}"
        "package_data={'data': ['payload']}, ext_modules=[Extension('demo', ['demo.c'])])"
    )
    files = {"setup.py": setup, "demo.c": DEMO_C, "data/__init__.py": "", "data/payload": payload}
    write(project.path / folder, files)


def write_recipe(project, more=""):
    project.recipe("python: [3.12]\nsource: {path: src}\n" + more)


@pytest.mark.parametrize(
    ("guard", "files", "recipe", "message"),
    [
        ("lfs-pointer", {"payload": POINTER}, "", "LFS pointers in place of their files: data/payload"),
        ("unknown-version", {"version": "0+unknown"}, "build: {nightly: true}", "its version is unknown"),
        ("foreign", {}, "build: {before: sh make.sh}", "data/payload is for riscv64"),
        ("foreign", {}, "prepare: cd $SOURCE && sh make.sh", "data/payload is for riscv64"),
    ],
)
def test_it_fails_until_the_guard_is_allowed(project, guard, files, recipe, message):
    write_project(project, **files)
    project.write("src/make.sh", MAKE_PROGRAM)
    write_recipe(project, recipe)
    said = " ".join(project.build(expect=1).out.split())
    assert message in said and f"--allow {guard}" in said and not project.wheels()
    project.build("--allow", guard)
    assert project.wheels()


def test_a_library_for_another_machine_that_the_source_ships_is_only_warned_of(project, tmp_path):
    library = bytearray(Workshop(tmp_path).extension("int f;"))
    library[18] = 243
    write_project(project)
    (project.path / "src/data/payload").write_bytes(library)
    write_recipe(project)
    assert "data/payload is for riscv64" in warnings_of(project.build())


def test_what_only_pypi_refuses_is_warned_of(project):
    write_project(
        project, version="1.0+cpu", more="extras_require={'x': ['a @ https://host.example/a.zip']}, "
    )
    write_recipe(project)
    said = " ".join(project.build().out.split())
    assert "PyPI refuses the local version 1.0+cpu" in said and "PyPI refuses the dependency by URL" in said


def test_a_nightlys_pins_on_itself_and_its_siblings_follow(project):
    extras = "extras_require={'fast': [], 'all': ['demo[fast]==1.0', 'core==2.0', 'six==1.0']}, "
    write_project(project, more=extras)
    project.write("core/pyproject.toml", '[project]\nname = "core"\nversion = "2.0"')
    project.write("core/core.py", "# @SALT@")
    for name, folder in [("demo", "src"), ("core", "core")]:
        recipe = f"name: {name}\npython: [3.12]\nsource: {{path: {folder}}}\nbuild: {{nightly: true}}"
        project.write(f"{name}.yaml", recipe)
    project.build("demo.yaml", "core.yaml", "--date", "20300102")
    (wheel,) = project.path.glob("wheelhouse/demo-*")
    metadata = zipfile.ZipFile(wheel).read("demo-1.0.dev20300102.dist-info/METADATA").decode()
    assert re.findall("Requires-Dist: ([^;]*)", metadata) == [
        "demo[fast]==1.0.dev20300102",
        "core==2.0.dev20300102",
        "six==1.0",
    ]
