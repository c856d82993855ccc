"""What the official images have beside a compiler arrives when a project first uses it."""

import json

import pytest

from support.indexes import CondaChannel, without_settings
from support.linked_module import HOST_PYTHON, answer_on_host, bundled, configure, write_module
from support.locks import Lock
from support.workshop import members

pytest_plugins = ["support.fetching"]


def additions(project):
    return Lock.of(project).additions()


@pytest.mark.parametrize(
    ("probe", "package"),
    [
        ("test -f /usr/include/expat.h && echo '#include <expat.h>' | gcc -E -", "expat"),
        ("pkg-config --exists xrender", "xorg-libxrender"),
        ("echo 'int main() {}' | gcc -xc - -lX11 -o /tmp/a", "xorg-libx11"),
    ],
)
def test_a_silent_probe_finds_the_library(project, probe, package):
    write_module(project, "", "42", "")
    configure(project, before_build=f"if ({probe}) >/dev/null 2>&1; then touch found.txt; fi")
    project.build(".")
    assert "found.txt" in members(project.wheels()[0])
    assert list(additions(project)) == [f"library {package}"]


def test_ldconfig_and_pkg_config_ask_for_nothing_by_themselves(project):
    write_module(project, "", "42", "")
    configure(project, before_all="ldconfig; ! pkg-config --exists unheard-of; ls -lR /usr/include")
    project.build(".")
    assert additions(project) == {}


def test_x11_stays_the_systems_also_in_the_test_and_a_newer_expat_is_bundled(project):
    prelude = "#include <X11/Xlib.h>\n#include <expat.h>"
    write_module(project, prelude, 'XStringToKeysym("asterisk") * !!XML_ExpatVersion()', "-lX11 -lexpat")
    configure(project, test_command="python -c 'import demo; assert demo.answer() == 42'")
    project.build(".")
    assert bundled(project.wheels()[0]) == ["libexpat"]
    assert answer_on_host(project) == "42"


def test_each_python_has_its_command(project):
    write_module(project, "", "42", "")
    configure(project, before_build="(python3.13 -V; python -V; file -b demo.c) >said.txt")
    project.build(".")
    said = members(project.wheels()[0])["said.txt"].decode().splitlines()
    assert [line.split()[1].rpartition(".")[0] for line in said[:2]] == ["3.13", HOST_PYTHON]
    assert said[2].startswith("C source")


@pytest.mark.slow
def test_yasm_arrives_on_first_use(project, server):
    # The package cache that these tests have run against has no yasm, so a mock channel serves one.
    CondaChannel(server).add("yasm", "1.3.0")
    project.use_private_cache()
    write_module(project, "", "42", "")
    configure(project, before_build="true")
    project.build(".")

    write_module(project, "", "42", "")
    configure(project, before_build="yasm --version >said.txt")
    home = project.write("../home/.condarc", json.dumps({"channel_alias": server.url})).parent
    project.build(".", env=without_settings(home))
    assert members(project.wheels()[0])["said.txt"] == b"yasm 1.3.0\n"


def test_what_yum_installs_is_also_where_a_distribution_has_it(project):
    write_module(project, "#include <libxml/parser.h>", "!xmlNewDoc(0)", "-I/usr/include/libxml2 -lxml2")
    configure(
        project,
        before_all="yum install -y libxml2-devel && touch /usr/include/libxml2/own.h",
        environment="CPATH= LIBRARY_PATH= LD_LIBRARY_PATH=",
        before_build="echo 'int main() {}' | gcc -xc - -Wl,--no-as-needed -lxml2 -o /tmp/a && /tmp/a",
    )
    project.build(".")
    assert answer_on_host(project) == "0"


def test_learn_finds_what_yum_is_asked_for_by_its_name(project):
    write_module(project, "#include <jansson.h>", "json_integer_value(json_integer(42))", "-ljansson")
    configure(project, before_all="yum install -y libjansson-devel")
    assert "nothing stands in for the system package libjansson-devel" in project.build(".", expect=1).out
    project.build(".", "--learn")
    assert answer_on_host(project) == "42"


@pytest.mark.parametrize(
    "script",
    ["cp demo.c /usr/include/expat.h", "yum install -y libyaml-devel; install demo.c /usr/include/yaml.h"],
)
def test_a_file_that_the_build_would_pass_over_is_refused(project, script):
    write_module(project, "", "42", "")
    configure(project, before_all=script)
    assert "install it below /usr/local" in project.build(".", expect=1).out
