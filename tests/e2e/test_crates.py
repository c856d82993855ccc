"""Crates for a project that has no Cargo.lock, from the registry that cargo is set to use."""

import pytest

from support.locks import Lock

MANIFEST = '[package]\nname = "demo"\nversion = "{}"\nedition = "2021"\n[dependencies]\n{}\n'


def write_project(project, dependency, version="1.0.0"):
    project.write("src/Cargo.toml", MANIFEST.format(version, dependency))
    project.write("src/src/main.rs", 'fn main() { println!("got {}", itoa::Buffer::new().format(42)); }')
    project.write_extension()
    project.recipe("python: [3.12]\nsource: {path: src}\nbuild: {rust: true, before: cargo run -q}")


def test_they_are_chosen_once_and_pinned(project):
    write_project(project, 'itoa = "=1.0.9"')
    project.build()
    assert "got 42" in project.log("demo/cp312/build")
    pinned = project.read("wheelworks.lock")
    assert "itoa-1.0.9.crate" in pinned

    write_project(project, 'itoa = "=1.0.9"', version="1.0.1")
    project.build("--locked", "--offline")

    write_project(project, 'itoa = "=1.0.10"')
    assert "crates" in project.build("--locked", expect=2).text
    project.run("lock")
    assert "itoa-1.0.10.crate" in project.read("wheelworks.lock")


def test_a_lock_without_them_is_refused_and_gains_only_them(project):
    write_project(project, 'itoa = "=1.0.9"')
    project.recipe("python: [3.12]\nsource: {path: src}\nbuild: {rust: true}")
    project.run("lock")
    whole = project.read("wheelworks.lock")
    Lock(whole).remove(kind="crates").save(project)
    assert "itoa" in whole
    assert "itoa" not in project.read("wheelworks.lock")
    assert "wheelworks lock" in project.build("--locked", expect=2).text
    project.run("lock")
    assert project.read("wheelworks.lock") == whole


def test_a_crate_that_does_not_exist_is_named(project):
    write_project(project, 'itoa = "=0.0.999"')
    run = project.build(expect=3)
    assert "cargo could not choose the crates for Cargo.toml" in run.text
    assert "itoa" in run.text


@pytest.mark.parametrize("other", ['{git = "http://127.0.0.1:9/other"}', '{path = "../../other"}'])
def test_the_hosts_cargo_is_not_led_elsewhere(project, other):
    write_project(project, f'itoa = "1"\nother = {other}')
    assert "demo/resolve-crates" not in project.build(expect=1).steps
