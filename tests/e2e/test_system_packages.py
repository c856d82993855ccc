"""Outside libraries and tools: named by a failure, added by --learn, or asked for by a script."""

import subprocess

import pytest
import yaml

from support.harness import ROOT
from support.workshop import members

RECIPE = "python: [3.12]\nsource: {path: src}\n"
SETTINGS = """
[tool.cibuildwheel]
build = "cp312-manylinux*"
manylinux-x86_64-image = "manylinux2014"
"""
LINE = "`libraries: {yaml: {package: yaml}}`"


def needs_yaml(project, folder="src"):
    project.write_extension(folder)
    code = project.read(f"{folder}/demo.c").replace("(42)", "(!!yaml_get_version_string())")
    project.write(f"{folder}/demo.c", f"#include <yaml.h>\n{code}")
    project.write(f"{folder}/backend.py", project.read(f"{folder}/backend.py").replace("$LDFLAGS", "-lyaml"))


def configure(project, text):
    project.write("pyproject.toml", project.read("pyproject.toml") + SETTINGS + text)


def added(project):
    return yaml.safe_load(project.read("wheelworks.lock"))["entries"].get("added", {}).get("facts", {})


def bundles_yaml(project):
    return any("libyaml" in name for name in members(project.wheels()[0]))


def test_a_failure_ends_with_the_line_to_add_and_learn_adds_it(project):
    needs_yaml(project)
    project.recipe(RECIPE)
    assert LINE in project.build(expect=1).steps["demo/cp312/build"]["cause"]["hint"]

    run = project.build("--learn", "--fail-fast")
    assert f"added {LINE}" in run.text
    assert (run.total("failed"), added(project)) == (0, {"library yaml": "yaml"})
    assert bundles_yaml(project)
    assert "demo/cp312/build" in project.build("--locked", "--offline", "--no-cache").changed
    project.run("lock", "--upgrade")
    assert added(project) == {"library yaml": "yaml"}


def test_an_optional_extension_that_was_dropped_is_noticed(project):
    project.write_extension()
    project.write("src/fast.c", "#include <yaml.h>\nint fast(void) { return !!yaml_get_version_string(); }")
    project.recipe(RECIPE + "build: {before: gcc -shared -fPIC fast.c -o fast.so -lyaml || true}")
    assert f"so the wheel may lack an extension (build with --learn, or add to the recipe {LINE})" in (
        project.build().text
    )
    assert "warning" not in project.build("--learn", "--out", "whole").text
    assert "fast.so" in members(project.wheels("whole")[0])


@pytest.mark.parametrize(
    ("script", "line"),
    [
        ("pkg-config --cflags libffi", "libraries: {libffi: {package: libffi}}"),
        ("gcc -x c /dev/null -lsodium", "libraries: {libsodium: {package: libsodium}}"),
        ("echo Could not find gsl-config; seq 500; false", "libraries: {gsl: {package: gsl}}"),
        ("pg_config --libdir", "libraries: {libpq: {package: libpq}}"),
        ("python -c \"import subprocess; subprocess.run('nasm')\"", "tools: [nasm]"),
    ],
)
def test_each_kind_of_name_leads_to_its_package(project, script, line):
    project.recipe(yaml.dump({"python": ["3.12"], "steps": {"use": {"each": "python", "run": script}}}))
    assert f"`{line}`" in project.build(expect=1).steps["demo/cp312/use"]["cause"]["hint"]


def test_a_probe_that_the_script_got_past_is_not_blamed(project):
    project.recipe("steps: {use: {run: 'echo -- Could NOT find SWIG; echo error: other; exit 1'}}")
    assert not project.build("--learn", expect=1).steps["demo/use"]["cause"]["hint"]


@pytest.mark.parametrize(
    "install", ["yum -y install $P-devel", "sudo apt-get install -y $P-dev", "apk add yaml-dev"]
)
def test_a_script_file_installs_a_system_package_with_no_flag(project, install):
    needs_yaml(project, ".")
    project.write("ci/deps.sh", f"set -e; P=libyaml\n! command -v apk\n{install} make")
    configure(project, 'before-all = "bash ci/deps.sh"')
    project.build(".")
    assert bundles_yaml(project)
    assert "yaml: {package: yaml}" in project.run("init", "--print").out


def test_a_tool_of_the_official_images_is_fetched_only_when_it_is_run(project):
    project.write_extension(".")
    configure(project, 'before-build = "command -v swig && sh try.sh"')
    project.write("try.sh", "true")
    project.build(".")
    assert added(project) == {}

    project.write("try.sh", "m4 --version >m4.txt 2>&1 || true")
    assert "it asks for m4" in project.build(".", "--locked", expect=2).text
    project.build(".")
    assert added(project) == {"tool m4": "m4"}
    assert b"GNU M4" in members(project.wheels()[0])["m4.txt"]


def test_pep_725_and_a_users_own_list(project):
    needs_yaml(project, ".")
    external = '["dep:generic/our-parser", "dep:virtual/compiler/c", "dep:generic/unheard-of"]'
    configure(project, f"[external]\nhost-requires = {external}")
    project.write("more.yaml", "libraries:\n  parser: {package: yaml, system: [our-parser]}")
    assert (
        "nothing stands in for dep:generic/unheard-of"
        in project.build(".", "--system-packages", "more.yaml").err
    )
    assert bundles_yaml(project)

    project.write("more.yaml", "libraries:\n  parser: {header: a.h}")
    assert "more.yaml:2:12" in project.build(".", "--system-packages", "more.yaml", expect=2).err


def test_a_ready_built_library_is_chosen_to_fit_the_cxx_runtime(project):
    project.write_extension()
    code = project.read("src/demo.c").replace("(42)", "(!!GEOSversion())")
    project.write("src/demo.c", f"#include <geos_c.h>\n{code}")
    recipe = (
        RECIPE
        + "image: manylinux_2_28\nbuild: {env: {LDFLAGS: -lgeos_c}}\nlibraries: {geos: {package: '%s'}}"
    )
    project.recipe(recipe % "geos")
    assert "is taken that fits" in project.build().text

    project.recipe(recipe % "geos>=3.13")
    run = project.build(expect=1)
    assert "needs GLIBCXX_" in run.text
    assert "build it from source" in run.text
    assert "demo/cp312/build" not in run.changed


@pytest.mark.parametrize(
    ("tool", "build"),
    [
        ("gfortran", "echo 'print *, 42; end' >a.f90; gfortran a.f90"),
        pytest.param(
            "clang",
            "printf '#include <filesystem>\\n#include <iostream>\\n"
            'int main() { std::cout << std::filesystem::path("/a/42").filename().string(); }\' >a.cc; '
            "clang++ -std=c++17 a.cc",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_tools_can_add_a_compiler(project, tool, build):
    step = {"run": f"{build}; ./a.out >$OUT/said", "export": True}
    project.recipe(yaml.dump({"image": "manylinux_2_28", "tools": [tool], "steps": {"use": step}}))
    project.build()
    assert project.read("wheelhouse/use/said").strip() == "42"
