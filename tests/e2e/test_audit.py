"""What `audit` says of a wheel, and what `repair` refuses for the same reasons."""

import json

import pytest

from support.workshop import LINUX, WHEELWORKS, Workshop, audit, auditwheel_tag, findings, members, run

PLAIN = "int seven(void) { return 7; }"
NEEDS_2_25 = "#include <sys/random.h>\nint get(void) { char c; return getentropy(&c, 1); }"


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path)


def tagged(platform):
    return LINUX.replace("linux_x86_64", platform)


def stub(shop, soname, version, symbol):
    """Links to a library that offers one symbol, whatever the host's own library has."""
    script = shop.folder / "versions.map"
    script.write_text(f"{version} {{ global: {symbol}; }};")
    flags = [f"-Wl,--version-script={script}"] if version else []
    library = shop.library(soname, f"int {symbol}(void) {{ return 0; }}", "-nostdlib", *flags)
    return shop.extension(f"int {symbol}(void); int get(void) {{ return {symbol}(); }}", "-nostdlib", library)


def test_the_symbol_that_holds_the_tag_back_is_named(shop):
    wheel = shop.wheel({"demo/old.so": shop.extension(PLAIN), "demo/new.so": shop.extension(NEEDS_2_25)})
    report = audit(wheel)
    assert report["tag"] == auditwheel_tag(wheel) == "manylinux_2_26_x86_64"
    (finding,) = report["findings"]
    assert (finding["file"], finding["version"], finding["symbols"]) == (
        "demo/new.so",
        "GLIBC_2.25",
        ["getentropy"],
    )
    text = run(WHEELWORKS, "audit", wheel).stdout
    assert "demo/new.so needs GLIBC_2.25 of libc.so.6 for getentropy" in text
    assert "older glibc" in text


@pytest.mark.parametrize(
    ("claim", "exit_code"),
    [
        ("manylinux_2_26_x86_64", 0),
        ("manylinux_2_25_x86_64", 0),
        ("manylinux_2_99_x86_64", 0),
        ("manylinux_2_24_x86_64", 1),
        ("manylinux_2_23_x86_64", 1),
        ("manylinux2014_x86_64.manylinux_2_28_x86_64", 1),
        ("manylinux_2_28_x86_64.musllinux_1_2_x86_64", 1),
        ("manylinux_2_28_aarch64", 1),
        ("linux_aarch64", 1),
        ("musllinux_1_2_x86_64", 1),
    ],
)
def test_a_name_that_claims_more_fails(shop, claim, exit_code):
    wheel = shop.wheel({"demo/m.so": shop.extension(NEEDS_2_25)}, tagged(claim))
    assert audit(wheel, expect=exit_code)["ok"] == (exit_code == 0)


def test_a_static_program_meets_both_kinds_of_tag(shop):
    program = shop.program("int main(void) { return 0; }", "-static")
    assert not audit(shop.wheel({"demo/tool": program}, "py3-none-manylinux1_x86_64.musllinux_1_1_x86_64"))[
        "findings"
    ]


def test_packed_relocations_need_glibc_2_36(shop):
    code = '#include <stdio.h>\nstatic int n; int *p = &n; int get(void) { return puts(""); }'
    extension = shop.extension(code, "-Wl,-z,pack-relative-relocs")
    wheel = shop.wheel({"demo/m.so": extension})
    assert audit(wheel)["tag"] == "manylinux_2_36_x86_64"
    said = shop.refusal(wheel, "--tag", "manylinux_2_35")
    assert "demo/m.so needs GLIBC_ABI_DT_RELR" in said
    assert "pack-relative-relocs" in said


@pytest.mark.parametrize(
    ("soname", "version", "symbol", "tag"),
    [
        ("libc.so.6", "GLIBC_PRIVATE", "_dl_secret", "linux"),
        ("libc.so.6", "GLIBC_2.99", "future", "linux"),
        ("libstdc++.so.6", "CXXABI_TM_1", "transaction", "manylinux_2_17"),
        ("libstdc++.so.6", "CXXABI_FLOAT128", "quad", "manylinux_2_24"),
        ("libstdc++.so.6", "GLIBCXX_3.4.31", "recent", "manylinux_2_39"),
        ("libz.so.1", "", "uncompress2", "manylinux_2_34"),
        ("libz.so.1", "", "inflate_fast", "linux"),
        ("libc.so.6", "", "PyFPE_jbuf", "linux"),
    ],
)
def test_versions_and_symbols_that_limit_the_tag(shop, soname, version, symbol, tag):
    wheel = shop.wheel({"demo/m.so": stub(shop, soname, version, symbol)})
    report = audit(wheel)
    assert (report["tag"], report["findings"][0]["symbols"]) == (f"{tag}_x86_64", [symbol])
    first_line = shop.refusal(wheel, "--tag", "manylinux_2_12").splitlines()[0]
    assert all(part in first_line for part in ("demo/m.so", version, symbol))


def test_the_loader_and_weak_symbols_do_not_count(shop):
    private = stub(shop, "ld-linux-x86-64.so.2", "GLIBC_PRIVATE", "_rtld_thing")
    (shop.outside / "ld-linux-x86-64.so.2").unlink()
    shop.library("libz.so.1", "")
    weak = shop.extension(
        "__attribute__((weak)) int zcfree(void); int get(void) { return zcfree(); }", "-l:libz.so.1"
    )
    assert audit(shop.wheel({"demo/a.so": private, "demo/b.so": weak}))["tag"] == "manylinux_2_5_x86_64"


def test_a_newer_processor_is_refused_unless_allowed(shop):
    shop.library("libfast.so", PLAIN, "-Wl,-z,x86-64-v2")
    wheel = shop.wheel({"demo/m.so": shop.extension(PLAIN, "-lfast")})
    said = shop.refusal(wheel, "--tag", "manylinux_2_34")
    assert "libfast.so) needs an x86-64-v2 processor" in said
    repaired = shop.repair(wheel, "--allow-isa-extensions")
    assert audit(repaired, expect=1)["tag"] == "linux_x86_64"
    assert audit(repaired, "--allow-isa-extensions")["ok"]


def test_the_processor_that_a_system_library_needs_does_not_count(shop):
    shop.library("libz.so.1", PLAIN, "-Wl,-z,x86-64-v3")
    assert (
        "manylinux_2_5" in shop.repair(shop.wheel({"demo/m.so": shop.extension(PLAIN, "-l:libz.so.1")})).name
    )


def test_a_pure_wheel_passes_through_even_with_an_object_file(shop):
    files = {
        "demo/__init__.py": b"x = 1\n",
        "demo/data.o": shop.program(PLAIN, "-c"),
        "demo/text.so": b"INPUT(-lc)",
    }
    wheel = shop.wheel(files, "py3-none-any", purelib=True)
    assert audit(wheel) == {"format": 1, "wheel": wheel.name, "tag": "any", "ok": True, "findings": []}
    repaired = shop.repair(wheel)
    assert (repaired.name, shop.warnings) == (wheel.name, "")
    assert files.items() <= members(repaired).items()


@pytest.mark.parametrize(
    ("member", "tags", "said"),
    [
        ("demo/no_suffix", "py3-none-any", 'the tag "any"'),
        ("demo-1.0.data/purelib/m.so", LINUX, "purelib is for"),
    ],
)
def test_native_code_where_it_cannot_be_is_explained(shop, member, tags, said):
    wheel = shop.wheel({member: shop.extension(PLAIN)}, tags)
    assert findings(audit(wheel, expect=1), "not-pure")[0]["file"] == member
    assert f"{member} is native code, but {said}" in shop.refusal(wheel)


def test_a_platform_wheel_without_native_code_is_warned_of(shop):
    shop.repair(shop.wheel({"demo/__init__.py": ""}))
    assert "holds no native code" in shop.warnings


@pytest.mark.parametrize(
    ("suffix", "tags", "suits"),
    [
        ("cpython-310-x86_64-linux-gnu", "cp39-abi3", False),
        ("cpython-312-x86_64-linux-gnu", "cp313-cp313", False),
        ("cpython-314-x86_64-linux-gnu", "cp314-cp314t", False),
        ("pypy310-pp73-x86_64-linux-gnu", "cp310-cp310", False),
        ("cpython-314t-x86_64-linux-gnu", "cp314-cp314t", True),
        ("cpython-37m-x86_64-linux-gnu", "cp37-cp37m", True),
        ("pypy310-pp73-x86_64-linux-gnu", "pp310-pypy310_pp73", True),
        ("abi3", "cp39-abi3", True),
        ("abi3", "cp312-cp312", True),
    ],
)
def test_extension_suffixes_must_suit_the_tag(shop, suffix, tags, suits):
    wheel = shop.wheel({f"m.{suffix}.so": shop.extension(PLAIN)}, f"{tags}-linux_x86_64")
    assert len(findings(audit(wheel, expect=0 if suits else 1), "wrong-python")) == (0 if suits else 1)
    if not suits:
        assert f"m.{suffix}.so is an extension for" in shop.refusal(wheel)


@pytest.mark.parametrize(
    ("suffixes", "tags", "fault"),
    [
        ("abi3", "cp315-abi3.abi3t", "Python 3.15t does not import"),
        ("abi3", "cp315-cp315t", "Python 3.15t does not import"),
        ("abi3t", "cp312-abi3", "Python 3.12 does not import"),
        ("abi3t", "cp314-cp314t", "Python 3.14t does not import"),
        ("abi3", "pp311-pypy311_pp73", "Python pypy3.11 does not import"),
        ("cpython-312-x86_64-linux-gnu", "py3-none", "does not import"),
        ("cpython-312-x86_64-linux-gnu", "cp312.cp313-cp312.cp313", "Python 3.13 does not import"),
        ("cpython-312-aarch64-linux-gnu", "cp312-cp312", "is named for aarch64"),
        ("abi3t", "cp315-abi3.abi3t", None),
        ("abi3t", "cp315-abi3", None),
        ("abi3 abi3t", "cp315-abi3.abi3t", None),
        ("abi3", "cp314-cp314t", None),
        ("abi3", "py3-none", None),
        ("cpython-312-x86_64-linux-gnu", "cp312-none", None),
        ("cpython-312-x86_64-linux-gnu cpython-313-x86_64-linux-gnu", "py3-none", None),
    ],
)
def test_each_promised_python_must_find_the_module(shop, suffixes, tags, fault):
    module = shop.extension(PLAIN + "\nvoid *PyInit_m(void) { return 0; }")
    wheel = shop.wheel({f"m.{suffix}.so": module for suffix in suffixes.split()}, f"{tags}-linux_x86_64")
    audit(wheel, expect=1 if fault else 0)
    if fault:
        assert fault in shop.refusal(wheel)
        assert audit(wheel, "--allow", "wrong-python")["ok"]
        shop.repair(wheel, "--allow", "wrong-python")


def test_an_executable_stack_is_flagged_in_every_shipped_file(shop):
    shop.library("libstack.so", PLAIN, "-Wl,-z,execstack")
    wheel = shop.wheel({"demo/m.so": shop.extension(PLAIN, "-lstack", "-Wl,-z,execstack")})
    assert [finding["file"] for finding in findings(audit(wheel), "executable-stack")] == ["demo/m.so"]
    said = shop.refusal(wheel)
    assert said.count("asks for an executable stack") == 2
    assert "noexecstack" in said
    assert len(findings(audit(shop.repair(wheel, "--allow-executable-stack")), "executable-stack")) == 2
    assert "libstack" in shop.warnings


def test_stray_rpaths_copies_and_idle_excludes_are_flagged(shop):
    extension = shop.extension(PLAIN, "-Wl,-rpath,$ORIGIN/../other:/home/me/lib")
    report = audit(
        shop.wheel({"demo/libx.so": extension, "demo/libx.so.1": extension}), "--exclude", "libcuda*"
    )
    assert findings(report, "stray-rpath")[0]["message"].endswith("libraries in /home/me/lib")
    assert "libcuda*" in findings(report, "unused-exclude")[0]["message"]
    assert "demo/libx.so, demo/libx.so.1" in findings(report, "copies")[0]["message"]


def test_a_file_for_another_machine_is_left_alone(shop):
    files = {"demo/m.so": shop.extension(PLAIN)}
    shop.compiler = "aarch64-linux-gnu-gcc"
    files["demo/agent.so"] = shop.extension(NEEDS_2_25, "-Wl,-rpath,/stray")
    repaired = shop.repair(shop.wheel(files), "--tag", "manylinux1")
    assert "demo/agent.so is for aarch64" in shop.warnings
    assert members(repaired)["demo/agent.so"] == files["demo/agent.so"]


def test_each_of_several_wheels_gets_its_line(shop):
    good = shop.wheel({}, "py3-none-any")
    damaged = shop.folder / "bad-1.0-py3-none-any.whl"
    damaged.write_text("<html>")
    done = run(WHEELWORKS, "audit", "--json", damaged, good, expect=2)
    assert [(line["wheel"], line["tag"]) for line in map(json.loads, done.stdout.splitlines())] == [
        (damaged.name, None),
        (good.name, "any"),
    ]
    assert "not a zip file" in done.stderr
