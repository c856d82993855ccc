"""What the scripts install, with stand-ins for the package manager and sudo, and what they find too old."""

import os
import re
import shutil

import pytest

from support.workshop import ROOT, run


@pytest.fixture
def need(tmp_path):
    """Runs `need` from another folder, with only the given stand-ins and a few basic programs on PATH."""
    checkout, programs = tmp_path / "my checkout", tmp_path / "bin"
    (checkout / "scripts/needs").mkdir(parents=True)
    shutil.copy(ROOT / "scripts/common.sh", checkout / "scripts")
    (checkout / "scripts/needs/some.txt").write_text("# A comment.\n\nhave\nlack\nthis have\ntool @env\n")
    programs.mkdir()
    for name in ("bash", "dirname", "env", "readlink"):
        (programs / name).symlink_to(shutil.which(name))

    def need(stand_ins, expect=0):
        for name, script in stand_ins.items():
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
        script = f"source '{checkout}/scripts/common.sh'; need some"
        return run(
            programs / "bash", "-c", script, cwd="/", env={"PATH": str(programs)}, expect=expect
        ).stderr

    return need


DEBIAN = {
    "apt-get": 'echo "apt-get $*" >&2',
    "dpkg-query": '[ "$4" = have ] && echo "ii " || echo "rc "',
    "id": "echo 0",
}


def test_only_what_is_missing_is_installed_and_that_is_said_first(need):
    said, update, install = need(DEBIAN).splitlines()
    assert said == "==> Installing with apt-get: lack"
    assert update.endswith(" update")
    assert install.endswith(" install -y --no-install-recommends lack")


def test_nothing_runs_when_all_is_there(need):
    assert need(DEBIAN | {"dpkg-query": "echo 'ii '"}) == ""


def test_an_ordinary_user_goes_through_sudo_or_is_told_the_command(need):
    user = DEBIAN | {"id": "echo 1000"}
    assert "As root, run: apt-get install lack" in need(user, expect=1)
    assert need(user | {"sudo": 'echo by-sudo >&2; "$@"'}).count("by-sudo\napt-get") == 2


def test_a_failed_install_stops_the_script(need):
    assert "could not install" in need(DEBIAN | {"apt-get": "exit 100"}, expect=1)


def test_elsewhere_the_packages_are_listed(need):
    assert "equivalents of: have lack this" in need({})


def test_quickstart_names_what_is_too_old_and_the_way_round_before_it_compiles(tmp_path):
    checkout = tmp_path / "checkout"
    for folder in ("cmake", "scripts"):
        shutil.copytree(ROOT / folder, checkout / folder)
    shutil.copy(ROOT / "CMakeLists.txt", checkout)
    (checkout / "scripts/needs/build.txt").write_text("")
    headers = {"curl/curlver.h": 'LIBCURL_VERSION "7.76.1"', "curl/curl.h": "CURL"}
    headers["boost/version.hpp"] = 'BOOST_LIB_VERSION "1_66"'
    for name, definition in headers.items():
        path = tmp_path / "old/include" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#define {definition}\n")
    env = {
        "PATH": os.environ["PATH"],
        "CMAKE_PREFIX_PATH": str(tmp_path / "old"),
        "PKG_CONFIG_LIBDIR": "/none",
    }

    said = run(checkout / "scripts/quickstart", env=env, expect=1).stderr
    assert "CURL 7.76.1 is too old; 7.80 or later is needed" in said
    assert "Boost 1.66 is too old" in said
    assert "yaml-cpp is missing" in said
    assert "scripts/with-conda scripts/quickstart" in said
    assert "Compiling" not in said


def test_the_manual_gives_the_versions_that_the_build_asks_for():
    asked = re.findall(r"ww_require\w*\((\S+) (\d[\d.-]*)", (ROOT / "cmake/OldestVersions.cmake").read_text())
    manual = (ROOT / "docs/installing.md").read_text().lower()
    assert asked
    assert [name for name, version in asked if f"| {name.lower()} | {version} |" not in manual] == []
