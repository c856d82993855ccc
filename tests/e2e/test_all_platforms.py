"""--all-platforms, and the images beside the built-in ones: musl, PyPy and other architectures."""

import json
import re
import sys
import textwrap
import zipfile

import pytest
import yaml

from support import stand_in_images
from support.cibuildwheel import due_wheels, init
from support.harness import DEMO_C
from support.workshop import run

pytest_plugins = ["support.fetching"]

PYPROJECT = """\
[project]
name = "demo"
version = "1.0"
requires-python = ">=3.11"
[tool.cibuildwheel]
"""
LIBRARY = """
libraries:
  answer:
    run: |
      mkdir $PREFIX/lib
      echo 'int outer(void) { return 42; }' | gcc -shared -fPIC -x c - -o $PREFIX/lib/libanswer.so
"""


@pytest.mark.parametrize(
    "settings",
    [
        'archs = "all"\nenable = ["pypy", "graalpy"]',
        'archs = ["auto", "auto32", "aarch64"]\nskip = "*-musllinux_i686 cp315*"\nenable = "pypy pypy-eol"',
        'build = "cp313-* pp*"',
    ],
)
def test_it_selects_what_cibuildwheel_does(project, settings):
    project.write("pyproject.toml", PYPROJECT + settings)
    asked = ["-m", "cibuildwheel", "--platform=linux", "--print-build-identifiers"]
    # An identifier of GraalPy also has its release, as in gp312_250.
    printed = re.sub(r"(gp\d+)_\d+", r"\1", run(sys.executable, *asked, cwd=project.path).stdout)
    theirs = sorted(printed.split())
    assert due_wheels(project, ".", "--all-platforms") == theirs
    choices = [(), ("--arch", "aarch64"), ("--all-platforms",)]
    without_recipe = [due_wheels(project, ".", *options) for options in choices]
    # The options mean the same for the recipe that `init` writes.
    project.run("init")
    assert [due_wheels(project, *options) for options in choices] == without_recipe
    project.run("init", "--force", "--all-platforms")
    assert due_wheels(project) == due_wheels(project, "--all-platforms") == theirs


def test_a_recipe_has_each_setting_once(project):
    settings = """
        archs = "x86_64 aarch64 s390x"
        build = "cp312-* cp315t-manylinux_x86_64"
        before-all = "install the libraries"
        test-command = "run the tests"
        test-skip = "*_s390x"
    """
    project.write("pyproject.toml", PYPROJECT + settings)
    for options in ([], ["--all-platforms"]):
        text = init(project.path, "--print", *options).stdout
        assert text.count("install the libraries") == text.count("run the tests") == 1
    recipe = yaml.safe_load(text)
    records = [recipe | record for record in recipe["matrix"]]
    assert [each["arch"] for each in records if not each["test"]] == ["s390x", "s390x"]
    assert [each["python"] for each in records if each["image"] == "pypa-manylinux_2_28"] == [["3.15t"]]


def test_a_recipe_that_names_no_platform_does_not_pass_for_a_release(project):
    project.recipe("source: {path: .}")
    said = project.run("plan", "--all-platforms", expect=2).err
    assert "add `arch` or `all_platforms`" in said and "--force" not in said


def test_empty_variables_and_pypys_own_image_are_passed_over_as_by_cibuildwheel(project):
    settings = """
        enable = ["pypy"]
        build = "pp311-*"
        archs = "aarch64"
        manylinux-aarch64-image = "manylinux2014"
        manylinux-pypy_aarch64-image = "manylinux_2_34"
    """
    project.write("pyproject.toml", PYPROJECT + settings)
    empty = {"CIBW_ARCHS_LINUX": "", "CIBW_MANYLINUX_AARCH64_IMAGE": ""}
    recipe = yaml.safe_load(init(project.path, "--print", "--all-platforms", env=empty).stdout)
    assert (recipe["image"], recipe["arch"]) == ("pypa-manylinux2014", "aarch64")


def test_pypy_may_share_an_image_with_a_python_whose_tests_are_skipped(project):
    project.write("pyproject.toml", PYPROJECT + 'enable = ["pypy"]\ntest-command = "x"\ntest-skip = "cp315*"')
    assert "pp311-manylinux_x86_64" in due_wheels(project, ".", "--all-platforms")


def test_the_table_of_the_release_says_how_each_wheel_was_tested(project, server):
    project.write_extension(".")
    settings = """
        [tool.cibuildwheel]
        build = "cp31[1234]-manylinux*"
        manylinux-x86_64-image = "manylinux2014"
        test-command = "python -c 'import sys; sys.exit(sys.version_info[1] == 13)'"
        overrides = [
            {select = "cp311-*", test-command = "", environment = "A=1"},
            {select = "cp314-*", manylinux-x86_64-image = "REGISTRY/gone:1"},
        ]
    """.replace("REGISTRY", server.url.removeprefix("http://"))
    project.write("pyproject.toml", project.read("pyproject.toml") + textwrap.dedent(settings))
    built = project.build(".", "--all-platforms", expect=1)
    assert {row["python"]: (row["wheel"] is not None, row["tests"]) for row in built.report["release"]} == {
        "cp311": (True, "absent"),
        "cp312": (True, "passed"),
        "cp313": (False, "failed"),
        "cp314": (False, "not run"),
    }
    assert "Release: 2 of 4 delivered" in built.out
    assert "tests absent" in project.read("wheelworks-report/index.html")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("image", "keys", "tag"),
    [
        (stand_in_images.musl, "python: [3.11]", "cp311-cp311-musllinux_1_2_x86_64"),
        (stand_in_images.pypy, "python: [pypy3.9]", "pp39-pypy39_pp73-manylinux*_x86_64"),
        (
            stand_in_images.graalpy,
            # Later ones ask this old GraalPy for a setting that it lacks.
            "python: [graalpy3.10]\nbuild: {constraints: [setuptools<72]}",
            "graalpy310-graalpy230_310_native-manylinux*_x86_64",
        ),
        (lambda: stand_in_images.debian("386"), "arch: [i686]", "cp311-cp311-manylinux*_i686"),
        (lambda: stand_in_images.debian("s390x"), "arch: [s390x]", "cp311-cp311-manylinux*_s390x"),
    ],
    ids=["musl", "pypy", "graalpy", "i686", "s390x"],
)
def test_an_extension_with_a_library_is_built_repaired_and_imported(project, image, keys, tag):
    project.write("image.yaml", json.dumps(image()))
    project.write_extension(setuptools=True)
    project.write("src/demo.c", "int outer(void);\n" + DEMO_C.replace("42", "outer()") + "/* @SALT@ */")
    project.write("src/setup.py", project.read("src/setup.py").replace('.c"]', '.c"], libraries=["answer"]'))
    test = "test: {requires: [six], run: \"python -c 'import demo, six; assert demo.answer() == 42'\"}"
    project.recipe(f"image: image.yaml\n{keys}\nsource: {{path: src}}\n{test}\n{LIBRARY}")
    built = project.build()
    (wheel,) = project.path.glob(f"wheelhouse/demo-1.0-{tag}.whl")
    assert any(name.startswith("demo.libs/libanswer") for name in zipfile.ZipFile(wheel).namelist())
    assert ("emulated" in built.out) == ("s390x" in tag)
    # The crash handler compiles everywhere. The musl stand-in's shell is glibc's, and cannot load it.
    logs = "".join(map(project.log, built.steps))
    assert "crash_stack.c" not in logs
    assert "without a native stack" not in logs or "musl" in tag


@pytest.mark.slow
def test_one_command_gives_a_whole_release_from_one_lock(project):
    project.write_extension(".", setuptools=True)
    image = project.path.parent / "musl.yaml"
    image.write_text(json.dumps(stand_in_images.musl()))
    settings = f"""
        archs = "x86_64 aarch64"
        build = "cp311-*"
        skip = "*-musllinux_aarch64"
        musllinux-x86_64-image = "{image}"
        test-requires = "six"
        test-command = "python -c 'import demo, six; assert demo.answer() == 42'"
    """
    project.write("pyproject.toml", PYPROJECT + settings)
    project.build(".", "--all-platforms", "--sdist")
    names = sorted(path.name for path in project.path.glob("wheelhouse/[!.]*"))
    assert [name.rsplit("_", 1)[-1] for name in names] == [
        "64.whl",
        "aarch64.whl",
        "64.whl",
        "demo-1.0.tar.gz",
    ]
    assert "musllinux" in names[2]
    run(sys.executable, "-m", "twine", "check", *names, cwd=project.path / "wheelhouse")

    project.run("lock", ".")
    assert not project.build(".", "--all-platforms", "--sdist", "--locked", "--offline").changed
    project.build(".", "--locked", "--offline")
