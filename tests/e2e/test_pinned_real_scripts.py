"""Real packages' own scripts, unchanged, under `network: pinned`. No upstream URL is tried."""

import shutil

import pytest

from support.debian_source import upstream_tarball
from support.locks import Lock


def pins(project):
    return Lock.of(project).downloads()


def test_pillows_script_downloads_and_builds_a_library(project):
    prefix = "https://raw.githubusercontent.com/python-pillow/pillow-depends/main/"
    (project.path / "mirror").mkdir()
    shutil.copy(upstream_tarball("libimagequant"), project.path / "mirror/libimagequant-2.17.0.tar.gz")
    project.write(
        "mirrors.yaml", f"{{mirrors: [{{prefix: '{prefix}', urls: [./mirror/]}}], upstream: false}}"
    )
    project.recipe("""
        python: [3.12]
        tools: [wget]
        steps:
          get:
            source: {pypi: Pillow==9.0.0, subdir: depends}
            network: pinned
            export: true
            env: {CFLAGS: -O0, SALT: "@SALT@"}
            run: |
              sudo() { "${@/#\\/usr\\/*/$OUT}"; }; export -f sudo
              ./install_imagequant.sh
        """)
    project.build("--mirrors", "mirrors.yaml")
    assert f"{prefix}libimagequant-2.17.0.tar.gz" in pins(project)
    library = project.path / "wheelhouse/get/libimagequant.so.0"
    assert library.read_bytes().startswith(b"\x7fELF")


@pytest.mark.slow
def test_numpys_script_installs_openblas_with_pip(project):
    project.write("mirrors.yaml", "upstream: false")
    project.recipe("""
        python: [3.12]
        steps:
          get:
            source: {pypi: numpy==2.3.5}
            each: python
            requires: [setuptools]
            network: pinned
            export: true
            env: {RUNNER_OS: Linux, SALT: "@SALT@"}
            run: |
              bash tools/wheels/cibw_before_build.sh $SOURCE
              cp .openblas/*.pc $OUT
        """)
    project.build("--mirrors", "mirrors.yaml")
    assert any(name.startswith("package scipy_openblas64-") for name in pins(project))
    assert "://" not in project.read("wheelworks.lock")
    first = project.read("wheelhouse/get/cp312/scipy-openblas.pc")
    assert "demo/cp312/get" in project.build("--locked", "--offline", "--no-cache").changed
    assert project.read("wheelhouse/get/cp312/scipy-openblas.pc") == first
