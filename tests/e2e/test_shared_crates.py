"""A crate is compiled once, unless what it becomes hangs on the Python or on the project's files."""

import re
import zipfile

import pytest

HEAD = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
SHELL = """
pub fn shell(command: &str) -> String {
    let output = std::process::Command::new("sh").args(["-c", command]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().into()
}
"""
MACRO = """
#[proc_macro]
pub fn ask(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    format!("{:?}", shell("python3 -V")).parse().unwrap()
}
"""
RECIPE = """
name: demo-@SALT@
python: [3.12, 3.13]
source: {path: src}
build:
  rust: true
  before: |
    # Named late, so that the host's cargo does not look for these crates.
    for each in . vendor/crates/*; do mv $each/Cargo.in $each/Cargo.toml; done
    mv vendor /build/.cargo
    export MY_PYTHON=$(python -V | tee ~/version)
    %s cargo build; target/debug/demo
"""


def told_by(expression, **files):
    script = SHELL + f'fn main() {{ println!("cargo:rustc-env=SEEN={{}}", {expression}) }}'
    return {"build.rs": script, "src/lib.rs": 'pub const SEEN: &str = env!("SEEN");', **files}


def configured_by(command):
    return told_by('shell("sh configure")', configure=command)


LIBRARIES = {
    "finder": {"src/lib.rs": SHELL + 'pub fn ask() -> String { shell("python3 -V") }'},
    "macros": {"src/lib.rs": SHELL.replace("pub ", "") + MACRO, "Cargo.in": "[lib]\nproc-macro = true"},
}
ASKERS = {
    "by_script": configured_by("python3 -V"),
    "by_bare_script": configured_by("env -i /build/env/bin/python -IS -V"),
    "by_header": configured_by("cd /opt; grep -h 'define PY_VERSION ' python/*/include/*/patchlevel.h"),
    "by_link": configured_by("basename $(readlink -f $(which python3))"),
    "by_home": configured_by("cat ~/version"),
    "by_variable": configured_by("echo $MY_PYTHON"),
    "by_library": told_by("finder::ask()") | {"Cargo.in": '[build-dependencies]\nfinder = "1"'},
    "by_macro": {
        "src/lib.rs": "pub const SEEN: &str = macros::ask!();",
        "Cargo.in": '[dependencies]\nmacros = "1"',
    },
}
PLAIN = configured_by("# Needs no Python.\nsleep 9 >/dev/null 2>&1 & kill $!; cc -dumpversion")


def write_project(project, crates, prefix=""):
    for name, files in (crates | LIBRARIES).items():
        manifest = HEAD.format(name) + files.get("Cargo.in", "")
        for path, text in (files | {"Cargo.in": manifest, ".cargo-checksum.json": '{"files": {}}'}).items():
            project.write(f"src/vendor/crates/{name}-1.0.0/{path}", text)
    vendored = "[source.crates-io]\nreplace-with = 'v'\n[source.v]\ndirectory = '/build/.cargo/crates'\n"
    project.write("src/vendor/config.toml", vendored)
    needs = "".join(f'{name} = "1"\n' for name in crates)
    project.write("src/Cargo.in", HEAD.format("demo") + "[dependencies]\n" + needs)
    prints = "".join(f'println!("{name} saw {{}}", {name}::SEEN);' for name in crates)
    project.write("src/src/main.rs", f"fn main() {{ {prints} }}")
    project.write_extension()
    project.recipe(RECIPE % prefix)


@pytest.mark.parametrize("engine", ["bwrap", "docker"])
def test_a_crate_that_asks_python_is_compiled_for_each_however_it_asks(project, engine):
    write_project(project, ASKERS | {"plain": PLAIN})
    run = project.build("-v", "--engine", engine)
    logs = [project.log(name) for name in sorted(run.steps) if name.endswith("/build")]
    seen = [dict(re.findall(r"^(by_\w+) saw .*?(3\.\d+)", log, re.MULTILINE)) for log in logs]
    assert seen == [dict.fromkeys(ASKERS, "3.12"), dict.fromkeys(ASKERS, "3.13")]
    assert run.out.count("Compiling plain") == 1


def test_a_crate_that_looks_for_a_file_of_the_project_sees_an_edit(project):
    readers = {name: configured_by(f"cat $SOURCE/{name}.txt") for name in ("changed", "added")}
    write_project(project, readers | {"plain": PLAIN})
    project.write("src/changed.txt", "old")
    assert "changed saw old" in project.build("-v", "--python", "3.12").out
    for name in readers:
        project.write(f"src/{name}.txt", "new")
    out = project.build("-v", "--python", "3.12").out
    assert "changed saw new" in out
    assert "added saw new" in out
    assert "Compiling plain" not in out


def test_a_crate_sees_what_the_step_has_installed_or_set_for_it(project):
    crates = {"header": configured_by("cat $PREFIX/setting"), "variable": configured_by("echo $SETTING")}
    write_project(project, crates, prefix="cp setting $PREFIX;")
    for header, variable in (("old", "old"), ("new", "old"), ("new", "new")):
        project.write("src/setting", header)
        project.write("src/.cargo/config.toml", f"[env]\nSETTING = '{variable}'")
        out = project.build("-v", "--python", "3.12").out
        assert f"header saw {header}" in out
        assert f"variable saw {variable}" in out


def test_a_crate_that_an_earlier_command_compiled_unwatched_is_not_kept(project):
    once = "[[ -e skip ]] || cargo run;"
    write_project(project, {"by_script": ASKERS["by_script"]}, prefix=once)
    project.build("--python", "3.12")
    project.write("src/skip", "")
    assert "by_script saw Python 3.13" in project.build("-v", "--python", "3.13").out


def test_no_crate_is_shared_where_none_can_be_watched(project):
    # A process can have only one tracer.
    traced = "/build/.compilers/watch-crates /tmp/outer -- /usr/bin/env"
    write_project(project, {"by_script": ASKERS["by_script"], "plain": PLAIN}, prefix=traced)
    out = project.build("-v").out
    assert "ptrace is refused here" in out
    assert out.count("Compiling plain") == out.count("Compiling demo")
    assert set(re.findall(r"by_script saw Python (3\.\d+)", out)) == {"3.12", "3.13"}


@pytest.mark.slow
def test_each_crate_that_needs_no_python_is_compiled_once(project):
    recipe = project.copy_recipe("rpds-py")
    run = project.build(recipe, "--locked", "--no-cache")
    logs = "".join(project.log(name) for name in run.steps if name.endswith("/build"))
    crates = re.findall(r"Compiling (\S+) v", logs)
    again = {name for name in crates if crates.count(name) > 1}
    assert crates.count("syn") == crates.count("rpds") == 1
    assert all(name.startswith("pyo3") or name == "rpds-py" for name in again), again
    for wheel in project.wheels():
        assert any(wheel.name.split("-")[2][2:] in name for name in zipfile.ZipFile(wheel).namelist())
    assert project.run("verify", recipe, "--locked").out.count("reproducible") == 3
