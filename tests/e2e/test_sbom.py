"""A wheel's SBOM lists the code of others that is really in it, and `inventory` finds it."""

import json
import re
import textwrap
import zipfile

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from support.conda_tools import conda_tool
from support.harness import DEMO_C
from support.workshop import run

ARCHIVE = "gcc -fPIC $FLAGS -c {0}.c && mkdir -p $PREFIX/lib && gcc-ar rcs $PREFIX/lib/lib{0}.a {0}.o"


def components(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if name.endswith("sboms/wheelworks.cdx.json")]
        text = archive.read(names[0]).decode() if names else None
        assert not text or JsonStrictValidator(SchemaVersion.V1_4).validate_str(text) is None
        found = {each["name"]: each for each in json.loads(text)["components"]} if text else {}
        for each in found.values():
            paths = [
                fact["value"] for fact in each["properties"] if fact["name"] == "wheelworks:license-file"
            ]
            each["texts"] = "".join(archive.read(path).decode(errors="replace") for path in paths)
    return found


def write_library(project, name):
    project.write(f"{name}/{name}.c", f"long {name}(void) {{ return 42; }} /* @SALT@ */")
    project.write(f"{name}/LICENSE", f"The licence of {name}.")


def call_from_extension(project, declaration, call):
    project.write_extension()
    project.write("src/demo.c", f"{declaration};\n" + DEMO_C.replace("42", call) + "/* @SALT@ */")


@pytest.mark.parametrize("flags", ["-O2", "-O2 -flto"])
def test_a_static_library_is_listed_only_if_the_linker_took_some_of_it(project, flags):
    call_from_extension(project, "long used(void); const char *zlibVersion(void)", "used() + !zlibVersion()")
    write_library(project, "used")
    write_library(project, "unused")
    project.recipe(f"""
        python: [3.12]
        source: {{path: src}}
        libraries:
          used: {{source: {{path: used}}, version: 4.5.6, run: {ARCHIVE.format("used")},
                 env: {{FLAGS: {flags}}}}}
          unused: {{source: {{path: unused}}, run: {ARCHIVE.format("unused")}}}
          zlib: {{package: zlib}}
        build: {{env: {{LDFLAGS: "{flags} -lused -lunused -l:libz.a -s -Wl,--gc-sections"}}}}
        test: {{run: python -c "import demo; assert demo.answer() == 42"}}
    """)
    project.build()
    found = components(project.wheels()[0])
    assert set(found) == {"used", "zlib"}
    assert (found["used"]["purl"], found["used"]["texts"]) == (
        "pkg:generic/used@4.5.6",
        "The licence of used.",
    )
    assert found["zlib"]["purl"].startswith("pkg:conda/zlib@") and "Mark Adler" in found["zlib"]["texts"]

    for asked, is_found in [
        ("USED 4.5.6", True),
        ("used==4.5", True),
        ("used 4.5.60", False),
        ("libz", True),
        ("unused", False),
    ]:
        assert (
            project.wheels()[0].name in project.run("inventory", "wheelhouse", *asked.split()).out
        ) == is_found, asked
    listed = json.loads(project.run("inventory", "--json", ".").out)
    assert sorted(each["name"] for each in listed) == ["used", "zlib"]

    zipfile.ZipFile(project.wheels()[0]).extractall(project.path / "unpacked")
    scan = [conda_tool("syft"), "dir:unpacked", "--select-catalogers", "+sbom-cataloger", "-o", "json"]
    seen = json.loads(
        run("unshare", "-n", *scan, cwd=project.path, env={"SYFT_CHECK_FOR_APP_UPDATE": "false"}).stdout
    )
    assert {(each["name"], each["version"]) for each in seen["artifacts"]} >= {("used", "4.5.6")}


def test_a_library_that_prepare_built_is_known_by_its_source_or_stops_at_the_guard(project):
    call_from_extension(project, "long tiny(void)", "tiny()")
    script = "mkdir /tmp/tiny-2.1; cd /tmp/tiny-2.1; echo 'long tiny(void) { return 42; }' >t.c; LICENCE; "
    script += "gcc -fPIC -c t.c; ar rcs libtiny.a t.o; cp libtiny.a /usr/local/lib"
    recipe = (
        f'python: [3.12]\nsource: {{path: src}}\nprepare: "{script}"\nbuild: {{env: {{LDFLAGS: -ltiny}}}}'
    )
    project.recipe(recipe.replace("LICENCE", "echo Keep me >COPYING"))
    project.build()
    assert {name: (it["version"], it["texts"]) for name, it in components(project.wheels()[0]).items()} == {
        "tiny": ("2.1", "Keep me\n")
    }

    call_from_extension(project, "long bare(void)", "bare()")
    project.write("bare.tar", "")
    project.recipe(f"""
        python: [3.12]
        source: {{path: src}}
        libraries:
          bare: {{network: pinned,
                 run: "echo 'long bare(void) {{ return 1; }}' >bare.c; {ARCHIVE.format("bare")}"}}
        build: {{env: {{LDFLAGS: -lbare}}}}
    """)
    assert "has a static library linked in, and no licence text" in project.build(expect=1).text


def test_the_compilers_runtime_is_listed_where_its_code_is_in_the_wheel(project):
    project.write_extension()
    project.recipe("python: [3.12]\nsource: {path: src}")
    project.build()
    assert components(project.wheels()[0]) == {}
    call_from_extension(project, "volatile __int128 big = 84, two = 2", "big / two")
    project.build()
    ((name, runtime),) = components(project.wheels()[0]).items()
    assert name.startswith("libgcc") and runtime["version"] in runtime["purl"]
    assert "GCC RUNTIME LIBRARY EXCEPTION" in runtime["texts"]


def test_the_c_library_of_a_static_program_is_listed(project):
    project.write_extension()
    project.write("src/backend.py", project.read("src/backend.py").replace('".txt"', '".exe"'))
    project.write("src/main.c", "int main(void) { return 0; }")
    project.recipe("python: [3.12]\nsource: {path: src}\nbuild: {before: gcc -static main.c -o main.exe}")
    project.build()
    (glibc,) = [each for name, each in components(project.wheels()[0]).items() if name.startswith("sysroot")]
    assert glibc["version"] == "2.17" and "LESSER GENERAL PUBLIC" in glibc["texts"].upper()


MANIFEST = """
    [package]
    name = "inner"
    version = "0.3.0"
    edition = "2021"
    [lib]
    crate-type = ["staticlib"]
    [dependencies]
    smallvec = "=1.13.2"
    memoffset = "=0.9.1"
    paste = "=1.0.15"
    [target.'cfg(windows)'.dependencies]
    itoa = "=1.0.9"
    [build-dependencies]
    version_check = "=0.9.5"
    [profile.release]
    lto = true
"""


def write_wrapped_crate(project, kind):
    call_from_extension(project, "long inner(void)", "inner()")
    project.write("src/Cargo.toml", MANIFEST.replace("staticlib", kind))
    project.write("src/build.rs", 'fn main() { env!("WRAPPED"); }')
    project.write("src/wrap.sh", '#!/bin/sh\nr=$1; shift; WRAPPED=yes exec "$r" --cfg a "$@"\n', mode=0o755)
    project.write(
        "src/src/lib.rs",
        '#[no_mangle] pub extern "C" fn inner() -> i64 '
        "{ smallvec::SmallVec::<[i64; 1]>::from_elem(21, 2).iter().sum() }",
    )


@pytest.mark.parametrize("kind", ["staticlib", "cdylib"])
def test_the_crates_are_those_that_are_linked(project, kind):
    write_wrapped_crate(project, kind)
    project.write("src/.cargo/config.toml", 'build = {rustc-wrapper = "./wrap.sh"}\n')
    project.recipe("""
        python: [3.12]
        source: {path: src}
        build:
          rust: true
          before: cargo build --release
          env: {LDFLAGS: "-Ltarget/release -linner -Wl,-rpath,$SOURCE/target/release"}
        test: {run: python -c "import demo; assert demo.answer() == 42"}
    """)
    project.build()
    found = components(project.wheels()[0])
    crates = {it["purl"] for it in found.values() if it["bom-ref"].startswith("crate:pkg:cargo")}
    assert crates == {"pkg:cargo/inner@0.3.0", "pkg:cargo/memoffset@0.9.1", "pkg:cargo/smallvec@1.13.2"}
    assert found["smallvec"]["licenses"] == [{"expression": "MIT OR Apache-2.0"}]
    assert "Apache License" in found["smallvec"]["texts"] and found["rust-std"]["texts"]


def test_a_wrapper_in_a_variable_hides_no_crate(project):
    write_wrapped_crate(project, "staticlib")
    project.write("src/wrap.sh", '#!/bin/sh\nWRAPPED=yes exec "$@"\n', mode=0o755)
    recipe = """
        python: [3.12]
        source: {path: src}
        build:
          rust: true
          before: %s
          env: {RUSTC_WRAPPER: $SOURCE/wrap.sh, LDFLAGS: -Ltarget/release -linner}
    """
    project.recipe(recipe % "cargo build --release")
    project.build()
    assert "smallvec" in components(project.wheels()[0])
    # With a rustc of the project's choice, as rustup's is, nothing of ours would see the dependencies.
    project.recipe(recipe % "RUSTC=$(rustc --print sysroot)/bin/rustc cargo build --release")
    assert "which RUSTC_WRAPPER hides" in project.build(expect=1).text


def test_a_crate_of_a_library_has_its_licence_and_no_name_of_a_temporary_folder(project):
    call_from_extension(project, "long inner(void)", "inner()")
    project.write("crate/Cargo.toml", textwrap.dedent(MANIFEST).partition("[dependencies]")[0])
    project.write("crate/src/lib.rs", '#[no_mangle] pub extern "C" fn inner() -> i64 { 42 }')
    project.write("crate/LICENSE-MIT", "The licence of the crate.")
    project.recipe("""
        python: [3.12]
        source: {path: src}
        tools: [rust]
        libraries:
          outer:
            source: {path: crate}
            run: |
              cd $(mktemp -d -t random.XXXXXX) && cp -r $SOURCE/* . && cargo build --release
              install -D -t $PREFIX/lib target/release/libinner.a
        build: {env: {LDFLAGS: -linner}}
    """)
    project.build()
    assert components(project.wheels()[0])["inner"]["texts"] == "The licence of the crate."
    with zipfile.ZipFile(project.wheels()[0]) as wheel:
        assert not any(b"%2Frandom." in wheel.read(name) for name in wheel.namelist())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "manifest"),
    [("rpds-py", "Cargo.toml"), ("bcrypt", "src/_bcrypt/Cargo.toml"), ("watchfiles", "Cargo.toml")],
)
def test_a_real_packages_crates_are_those_of_cargo_tree(project, name, manifest):
    project.write("mirrors.yaml", "upstream: false\n")
    options = [f"pypi:{name}", "--python=3.13", "--mirrors=mirrors.yaml"]
    project.build(*options, "--learn", "--no-test")
    tree = f"cargo tree --manifest-path {manifest} --all-features --prefix none -e normal,no-proc-macro"
    listed = project.run("shell", "cp313/build", *options, "--command", tree).out
    theirs = set(re.findall(r"(?m)^([\w-]+) v(\S+)", listed))
    ours = {
        (it["name"], it["version"])
        for it in json.loads(project.run("inventory", "--json", "wheelhouse").out)
        if it["purl"].startswith("pkg:cargo")
    }
    assert ours == theirs
