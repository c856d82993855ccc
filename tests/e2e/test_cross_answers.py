"""The host's programs in a build for aarch64 answer as they would on Arm, or the run is refused."""

import platform

import pytest
import yaml

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="there is nothing to cross")

QUESTIONS = {
    "uname -m": "aarch64",
    "env -i /opt/tools/bin/perl -MPOSIX -e 'print((uname)[4])'": "aarch64",
    "perl -MConfig -e 'print $Config{archname}'": "aarch64-linux-thread-multi",
    "perl -V:myarchname": "myarchname='aarch64-linux';",
    "bash -c 'echo $HOSTTYPE $MACHTYPE'": "aarch64 aarch64-unknown-linux-gnu",
    "make -sf - <<<'all:; echo $(MAKE_HOST)'": "aarch64-unknown-linux-gnu",
    "cmake -P host.cmake 2>&1": "aarch64 0",
    "grep -m1 Features /proc/cpuinfo": "Features : fp asimd cpuid",
    "go env GOARCH GOHOSTARCH": "arm64 arm64",
    "go env -json | grep HOSTARCH": '"GOHOSTARCH": "arm64",',
}


def run_step(project, tools, script, *options, expect=0):
    step = {"source": {"path": "src"}, "run": script + "\n# @SALT@"}
    project.recipe(yaml.safe_dump({"arch": ["aarch64"], "tools": tools, "steps": {"ask": step}}))
    return project.build(*options, expect=expect)


def test_perl_go_make_and_cmake_answer_as_on_arm(project):
    project.write(
        "src/host.cmake",
        """
        cmake_host_system_information(RESULT found QUERY OS_PLATFORM HAS_SSE2)
        string(REPLACE ";" " " found "${found}")
        message("${found}")
        """,
    )
    run_step(project, ["perl", "cmake", "go-nocgo"], "\n".join(f"echo $({each})" for each in QUESTIONS))
    assert project.log("demo/aarch64/ask").splitlines() == list(QUESTIONS.values())


def write_crate(project, folder, manifest="", **files):
    name = folder.rpartition("/")[2]
    package = f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2021"\n{manifest}'
    project.write(f"{folder}/Cargo.toml", package)
    for stem, code in files.items():
        project.write(f"{folder}/build.rs" if stem == "build" else f"{folder}/src/{stem}.rs", code)


def write_workspace(project, probe):
    """Its build script asks a library, which needs another and a macro."""
    write_crate(
        project,
        "src",
        '[build-dependencies]\nprobe = {path = "probe"}',
        build="""
        fn main() {
            let host = std::env::var("HOST").unwrap();
            println!("cargo:rustc-env=FOUND={} {} {}", std::env::consts::ARCH, probe::least_char(), host);
        }""",
        main='fn main() { println!("found {}", env!("FOUND")); }',
    )
    needs = '[dependencies]\ninner = {path = "../inner"}\nzero = {path = "../zero"}'
    write_crate(project, "src/probe", needs, lib=probe)
    write_crate(project, "src/inner", lib="pub const LEAST: i32 = std::ffi::c_char::MIN as i32;")
    write_crate(
        project,
        "src/zero",
        "[lib]\nproc-macro = true",
        lib="""
        use proc_macro::TokenStream;
        #[proc_macro] pub fn zero(_: TokenStream) -> TokenStream { "0".parse().unwrap() }""",
    )


PROBE = "pub fn least_char() -> i32 { inner::LEAST + zero::zero!() }"


def test_the_projects_build_script_runs_as_on_arm(project):
    write_workspace(project, PROBE)
    run_step(project, ["rust"], "cargo run -q")
    assert "found aarch64 0 aarch64-unknown-linux-gnu" in project.log("demo/aarch64/ask")


def test_a_build_script_for_the_host_alone_is_refused_until_that_is_accepted(project):
    write_workspace(project, '#[cfg(target_arch = "x86_64")]' + PROBE)
    refused = run_step(project, ["rust"], "cargo run -q", expect=1)
    assert "guard cross: the build script of src" in str(refused.steps["demo/aarch64/ask"]["cause"])
    run_step(project, ["rust"], "cargo run -q", "--allow", "cross")
    assert "found x86_64 -128 x86_64-unknown-linux-gnu" in project.log("demo/aarch64/ask")
