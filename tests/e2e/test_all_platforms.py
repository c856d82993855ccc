"""--all-platforms, and the images beside the built-in ones: musl, PyPy and other architectures."""

import json
import sys
import zipfile

import pytest
import yaml

from support import stand_in_images
from support.cibuildwheel import init
from support.harness import DEMO_C
from support.workshop import run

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
        'archs = "all"\nenable = ["pypy"]',
        'archs = ["auto", "auto32", "aarch64"]\nskip = "*-musllinux_i686 cp315*"\nenable = "pypy pypy-eol"',
        'build = "cp313-* pp*"',
    ],
)
def test_it_selects_what_cibuildwheel_does(project, settings):
    project.write("pyproject.toml", PYPROJECT + settings)
    recipe = yaml.load(init(project.path, "--print", "--all-platforms").stdout, yaml.BaseLoader)
    ours = [
        f"cp{python}-{record['label'].split('.')[0]}".replace("cppypy", "pp").replace(".", "")
        for record in recipe["matrix"]
        for python in record["python"]
    ]
    asked = ["-m", "cibuildwheel", "--platform=linux", "--print-build-identifiers"]
    assert sorted(ours) == sorted(run(sys.executable, *asked, cwd=project.path).stdout.split())
    assert "without --all-platforms" in init(project.path, "--print").stdout


def test_each_platform_has_its_image_its_tests_and_its_commands(project):
    settings = """
        archs = "x86_64 s390x"
        build = "cp312-* cp315t-manylinux_x86_64"
        before-all = "apk add libffi-dev"
        test-command = "true"
        test-skip = "*_s390x"
    """
    project.write("pyproject.toml", PYPROJECT + settings)
    text = init(project.path, "--print", "--all-platforms").stdout
    records = {record["label"]: record for record in yaml.safe_load(text)["matrix"]}
    assert records["manylinux_x86_64.2"]["image"] == "pypa-manylinux_2_28"
    assert yaml.safe_load(text)["prepare"]["run"] == "sh -c 'apk add libffi-dev'"
    assert {label for label, record in records.items() if "test" not in record} == {
        "manylinux_s390x",
        "musllinux_s390x",
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("image", "keys", "tag"),
    [
        (stand_in_images.musl, "python: [3.11]", "cp311-cp311-musllinux_1_2_x86_64"),
        (stand_in_images.pypy, "python: [pypy3.9]", "pp39-pypy39_pp73-manylinux*_x86_64"),
        (lambda: stand_in_images.debian("386"), "arch: [i686]", "cp311-cp311-manylinux*_i686"),
        (lambda: stand_in_images.debian("s390x"), "arch: [s390x]", "cp311-cp311-manylinux*_s390x"),
    ],
    ids=["musl", "pypy", "i686", "s390x"],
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
