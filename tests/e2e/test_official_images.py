"""The official images, by stand-ins on loopback: their digests, their Pythons and their tools."""

import configparser
import shutil
import zipfile
from importlib import resources

import pytest
import yaml

from support import oci
from support.file_server import FileServer
from support.harness import DEMO_C, ROOT


@pytest.fixture
def server():
    made = FileServer()
    yield made
    made.stop()


def test_the_digests_are_those_that_cibuildwheel_pins():
    theirs = configparser.ConfigParser(inline_comment_prefixes="#")
    theirs.read_string((resources.files("cibuildwheel") / "resources/pinned_docker_images.cfg").read_text())
    pinned = {
        each.split("/")[-1].replace("@", " ") for name in theirs.sections() for each in theirs[name].values()
    }
    assert set((ROOT / "containers/official_digests.txt").read_text().splitlines()[1:]) == pinned


def test_a_mirror_is_asked_for_the_pinned_digest_and_one_with_only_the_tag_is_warned_of(project, server):
    repository = "pypa/musllinux_1_2_x86_64"
    image = oci.small_image(oci.layer(oci.file("salt", project.salt)))
    for path, content in image.routes(repository, "latest").items():
        server.serve(path, content)
    mirror = {"prefix": "https://quay.io/v2/", "urls": [f"{server.url}/v2/"]}
    project.write("mirrors.yaml", yaml.dump({"mirrors": [mirror], "upstream": False}))
    project.recipe("image: musllinux_1_2\nsteps: {look: {run: 'true'}}")
    said = project.build("--mirrors", "mirrors.yaml").text
    digests = dict(
        line.split() for line in (ROOT / "containers/official_digests.txt").read_text().splitlines()[1:]
    )
    assert f"no location has the image that cibuildwheel pins, {digests['musllinux_1_2_x86_64']}" in said
    assert image.index["digest"] in project.read("wheelworks.lock")


def test_a_python_that_the_image_offers_is_installed_on_demand(project):
    installer = """#!/bin/sh
        [ $1 = list ] && echo pp310-pypy310_pp99 && exit
        mkdir -p /opt/python/$2/bin; ln -s /usr/bin/bash /opt/python/$2/bin/python"""
    files = [oci.file("usr/bin/manylinux-interpreters", installer, 0o755), oci.file("salt", project.salt)]
    oci.small_image(oci.layer(*files)).write_archive(project.path / "base.tar")
    step = {"each": "python", "run": "echo $PYTHON > $OUT/said", "export": True}
    project.recipe(yaml.dump({"image": "base.tar", "python": ["pypy3.10"], "steps": {"look": step}}))
    project.build()
    assert project.read("wheelhouse/look/pp310/said") == "/opt/python/pp310-pypy310_pp99/bin/python\n"


def test_what_cannot_be_had_costs_only_its_own_wheels_and_is_listed_as_missing(project):
    project.write_extension()
    oci.small_image().write_archive(project.path / "base.tar")
    project.write("mirrors.yaml", "mirrors: []\nupstream: false")
    project.recipe("""
        source: {path: src}
        matrix:
          - {label: a, python: [3.12], arch: [x86_64, s390x]}
          - {label: b, python: [3.13], image: base.tar}
          - {label: c, python: [3.15t], image: pypa-manylinux_2_28}
    """)
    built = project.build("--mirrors", "mirrors.yaml", expect=1)
    (wheel,) = project.wheels()
    rows = {
        (row["python"], row["platform"].rsplit("_", 1)[-1]): row["wheel"] for row in built.report["release"]
    }
    assert rows == {
        ("cp312", "64"): wheel.name,
        ("cp312", "s390x"): None,
        ("cp313", "64"): None,
        ("cp315t", "64"): None,
    }
    assert "Release: 1 of 4 delivered" in built.out and "has no Python 3.13" in built.out
    assert "manylinux_2_17_s390x   cp312   missing" in built.out
    # An image that no chosen build needs is not asked for.
    assert (
        len(project.build("--mirrors", "mirrors.yaml", "--python=3.12", "--arch=x86_64").report["release"])
        == 1
    )


def test_a_projects_own_repair_works_with_busyboxs_tools(project):
    project.write_extension(".", setuptools=True)
    shutil.copy(shutil.which("busybox"), project.path)
    project.write("demo.c", "int outer(void);\n" + DEMO_C.replace("42", "outer()") + "/* @SALT@ */")
    linked = '.c"], libraries=["outer"], library_dirs=["/tmp/lib"]'
    project.write("setup.py", project.read("setup.py").replace('.c"]', linked))
    project.write("outer.c", "int outer(void) { return 42; }")
    project.write("check.py", "import demo; assert demo.answer() == 42")
    settings = """
        [tool.cibuildwheel]
        build = "cp312-manylinux*"
        manylinux-x86_64-image = "manylinux2014"
        before-all = '''cp busybox /usr/bin
            for name in $(busybox --list | grep -vxE 'sh|ar|strings|busybox'); do
                busybox ln -sf busybox /usr/bin/$name
            done'''
        before-build = "mkdir -p /tmp/lib && gcc -shared -fPIC outer.c -o /tmp/lib/libouter.so"
        environment = {LD_LIBRARY_PATH = "/tmp/lib"}
        repair-wheel-command = "auditwheel repair --lib-sdir .libs -w {dest_dir} {wheel}"
        test-sources = "check.py"
        test-command = "python check.py"
    """
    project.write("pyproject.toml", settings)
    project.build(".")
    assert any("libouter" in name for name in zipfile.ZipFile(project.wheels()[0]).namelist())


def test_manylinux_2_34_needs_no_registry(project):
    project.write_extension()
    project.write("mirrors.yaml", "mirrors: []\nupstream: false")
    project.recipe("""
        image: manylinux_2_34
        python: [3.12]
        source: {path: src}
        test:
          build_tools: true
          run: |
            python -c 'import demo, platform; assert platform.libc_ver()[1] == "2.34"'
            echo '#include <format>
            #include <iostream>
            int main() { std::cout << std::format("{}", 1.5); }' | g++ -std=c++20 -x c++ - && ./a.out
    """)
    project.build("--mirrors", "mirrors.yaml")
    assert "manylinux_2_34_x86_64" in project.wheels()[0].name
