"""A project's choice of Rust is honoured, or refused at the guard `rust-toolchain`."""

import pytest
import yaml


def test_cargo_looks_for_the_choice_as_rustup_does(project):
    project.write(
        "src/rust-toolchain.toml", '[toolchain]\n# channel = "stable"\nchannel = "nightly-2024-01-01"'
    )
    project.write("src/stable/rust-toolchain", "stable\n")
    project.write("src/stable/rust-toolchain.toml", 'toolchain.channel = "beta"')
    project.write("src/parts/rust-toolchain.toml", '[toolchain]\ncomponents = ["clippy"]')
    project.write("src/below/empty", "")
    script = """
        release=$(rustc +stable -V | cut -d' ' -f2)
        (cd stable; cargo -V; ! RUSTUP_TOOLCHAIN=1.60 cargo -V || exit 3)
        (cd parts; cargo -V; ! cargo +beta -V || exit 3)
        RUSTUP_TOOLCHAIN=${release%.*} cargo +$release -V
        RUSTUP_TOOLCHAIN=${release%.*} cargo -V
        cd below; cargo -V # @SALT@"""
    step = {"source": {"path": "src"}, "run": script}
    project.recipe(yaml.safe_dump({"tools": ["rust"], "steps": {"ask": step}}))
    project.build(expect=1)
    log = project.log("demo/ask")
    assert [line.split()[0] for line in log.splitlines()[:7]] == ["cargo", "error:"] * 2 + ["cargo"] * 2 + [
        "error:"
    ]
    assert "/src/rust-toolchain.toml asks for Rust nightly-2024-01-01" in log
    assert "--allow rust-toolchain" in log


def write_project(project, channel):
    project.write_extension()
    project.write("src/rust-toolchain.toml", f'[toolchain]\nchannel = "{channel}"')
    project.recipe("python: [3.12]\nsource: {path: src}\nbuild: {rust: true, before: rustc -V}")


def test_a_release_that_cannot_be_had_is_refused_until_that_is_accepted(project):
    write_project(project, "1.999.0")
    assert "guard rust-toolchain" in project.build(expect=1).out
    project.build("--allow", "rust-toolchain")


@pytest.mark.slow
def test_a_release_builds_the_wheel(project):
    write_project(project, "1.88")
    project.build()
    assert "rustc 1.88." in project.log("demo/cp312/build")
