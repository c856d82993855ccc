"""Outside libraries and tools: named by a failure, added by --learn, or asked for by a script."""

import pytest
import yaml

from support.locks import Lock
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
    if not (project.path / "wheelworks.lock").exists():
        return {}
    return Lock.of(project).additions()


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


def test_a_step_that_may_fail_does_not_keep_the_lock_from_what_the_wheel_needs(project):
    needs_yaml(project)
    probe = "echo '#include <readline/readline.h>' | gcc -E - || true"
    project.recipe(RECIPE + f'steps: {{extra: {{run: "{probe}; false", quarantine: {{reason: known}}}}}}')
    project.build("--learn")
    assert "library yaml" in added(project)
    project.build("--locked")
    assert bundles_yaml(project)


def test_learn_adds_nothing_for_a_probe_that_the_build_did_not_need(project):
    probe = "echo '#include <readline/readline.h>' | gcc -E - || true"
    needs_yaml(project)
    project.recipe(RECIPE + f'build: {{before: "{probe}; false"}}')
    assert "did not mend it" in project.build("--learn", expect=1).text
    assert added(project) == {}

    project.recipe(RECIPE + f'build: {{before: "{probe}"}}')
    assert "it went on without readline" in project.build("--learn").text
    assert added(project) == {"library yaml": "yaml"}


@pytest.mark.parametrize(("second", "kept"), [("|| true", []), ("|| failed=1", ["library lz4-c"])])
def test_learn_takes_back_a_package_that_brought_the_step_no_further(project, second, kept):
    has = "echo '#include <%s>' | gcc -E - >/dev/null"
    script = f"{has % 'yaml.h'} || failed=1; {has % 'lz4.h'} {second}; test -z $failed"
    project.recipe(yaml.dump({"steps": {"use": {"run": script}}}))
    project.build("--learn")
    assert sorted(added(project)) == [*kept, "library yaml"]


def test_learn_adds_what_an_extension_that_was_left_out_lacks(project):
    needs_yaml(project)
    project.write("src/good.c", "")
    modules = (
        "[Extension('demo', ['demo.c'], libraries=['yaml'], optional=True), Extension('good', ['good.c'])]"
    )
    project.write("src/setup.py", f"from setuptools import *\nsetup(name='demo', ext_modules={modules})")
    (project.path / "src/pyproject.toml").unlink()
    project.recipe(RECIPE + "repair: {allow: [unloadable]}")
    assert LINE in project.build(expect=1).steps["demo/cp312/build"]["cause"]["hint"]
    project.build("--learn")
    assert bundles_yaml(project)


@pytest.mark.parametrize(
    ("script", "addition"),
    [
        ("echo '#include <jansson.h>' | gcc -E - >/dev/null", {"library jansson": "jansson"}),
        ("pkg-config --cflags libconfig", {"library libconfig": "libconfig"}),
        ("re2c --version", {"tool re2c": "re2c"}),
    ],
)
def test_learn_finds_a_package_that_the_list_lacks(project, script, addition):
    project.recipe(yaml.dump({"image": "manylinux_2_28", "steps": {"use": {"run": script}}}))
    assert (
        "build with --learn, or name its conda-forge"
        in project.build(expect=1).steps["demo/use"]["cause"]["hint"]
    )
    project.build("--learn")
    assert added(project) == addition


def test_learn_takes_no_package_that_only_has_the_name(project):
    project.recipe("steps: {use: {run: \"echo '#include <jansson/unheard_of.h>' | gcc -E -\"}}")
    hint = project.build("--learn", expect=1).steps["demo/use"]["cause"]["hint"]
    assert "found no package that has it" in hint and "`libraries`" in hint
    assert "conda-forge's jansson lacks the header" in project.log("demo/use")
    assert added(project) == {}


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
        in project.build(".", "--system-packages", "more.yaml").out
    )
    assert bundles_yaml(project)

    project.write("more.yaml", "libraries:\n  parser: {header: a.h}")
    assert "more.yaml:2:12" in project.build(".", "--system-packages", "more.yaml", expect=2).err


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


@pytest.mark.parametrize("options", [[], ["--only", "publish"]])
def test_nothing_is_published_until_all_is_learned(project, options):
    project.write_extension()
    optional = "#if __has_include(<yaml.h>)\nint has_yaml = 1;\n#endif\n"
    project.write("src/demo.c", project.read("src/demo.c") + optional)
    probe = "{ignore_errors: true, run: \"echo '#include <yaml.h>' | gcc -E - >/dev/null\"}"
    project.recipe(f"{RECIPE}publish: {{dir: public}}\nsteps: {{probe: {probe}}}\n")
    project.build("--learn", *options)
    (published,) = project.path.glob("public/[0-9]*/**/*.whl")
    assert b"has_yaml" in b"".join(members(published).values())


def test_a_run_for_one_python_keeps_the_tools_of_another_record(project):
    project.write_extension()
    head, old = "source: {path: src}\nmatrix:\n", "  - {label: a, python: [3.12], tools: [m4]}\n"
    project.recipe(head + old)
    project.run("lock")
    project.recipe(head + "  - {label: b, python: [3.13], tools: [ninja]}\n" + old)
    project.run("lock", "--python", "3.13")
    project.run("lock", "--locked")


def test_a_run_that_a_variable_narrows_keeps_the_other_builds_pins(project):
    project.write_extension(".")
    configure(project, "")
    project.write("pyproject.toml", project.read("pyproject.toml").replace("cp312-many", "cp31[23]-many"))
    project.run("lock", ".")
    lock = project.read("wheelworks.lock")
    assert "cp313" in lock
    project.run("lock", ".", env={"CIBW_BUILD": "cp312-manylinux*"})
    assert project.read("wheelworks.lock") == lock
