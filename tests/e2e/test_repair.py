"""Bundling: repaired files must load, with the libraries that they were linked to gone."""

import hashlib
import json
import shutil
import signal
import sys
from pathlib import Path

import pytest

from support.workshop import (
    PYTHON_TAG,
    WHEELWORKS,
    Workshop,
    audit,
    auditwheel_tag,
    dynamic,
    loads,
    members,
    run,
)

SEVEN = "int seven(void) { return 7; }"
USES_SEVEN = "int seven(void); int get(void) { return seven(); }"
# Throwing needs the program headers, and the array gives the last segment a zero-filled tail.
THROWS = (
    'char zeros[9000]; extern "C" int seven() { try { throw 7; } catch (int n) { return n + zeros[1]; } }'
)
PRINTS_SEVEN = """#include <stdio.h>
int seven(void);
int main(int count, char **words) { printf("%d %s", seven(), words[1]); return 3; }
"""


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path)


@pytest.fixture
def needs_seven(shop):
    shop.library("libseven.so.1", SEVEN)
    return shop.extension(USES_SEVEN, "-l:libseven.so.1")


def bundled(wheel):
    return {name: content for name, content in members(wheel).items() if name.startswith("demo.libs/")}


def test_a_librarys_name_covers_what_it_needs(shop):
    shop.library("libseven.so.1", SEVEN)
    shop.library("liba.so.1", USES_SEVEN, "-l:libseven.so.1")
    wheel = shop.wheel(
        {"demo/m.so": shop.extension("int get(void); int value(void) { return get(); }", "-l:liba.so.1")}
    )
    first = bundled(shop.repair(wheel))
    shop.library("libseven.so.1", SEVEN.replace("7", "8"))
    assert len(first) == 2 and not set(first) & set(bundled(shop.repair(wheel)))


def test_two_releases_of_one_library_are_refused(shop):
    shop.library("libseven.so.1", SEVEN)
    shop.library("libseven.so.2", SEVEN.replace("7", "8"))
    wheel = shop.wheel({"demo/m.so": shop.extension(USES_SEVEN, "-l:libseven.so.1", "-l:libseven.so.2")})
    assert "two versions of one package" in shop.refusal(wheel)
    assert len(bundled(shop.repair(wheel, "--allow", "mixed-libraries"))) == 2


def test_a_bundled_library_finds_its_own_dependency(shop):
    inner = shop.library("libseven.so.1", SEVEN)
    shop.library("liba.so.1", USES_SEVEN, "-l:libseven.so.1", "-Wl,--enable-new-dtags,-rpath,/nowhere")
    extension = "int get(void); int value(void) { return get() + %d; }"
    files = {
        "demo/one.so": shop.extension(extension % 1, "-l:liba.so.1"),
        "demo/sub/two.so": shop.extension(extension % 2, "-l:liba.so.1"),
    }
    inner_name = f"libseven-{hashlib.sha256(inner.read_bytes()).hexdigest()[:8]}.so.1"

    repaired = shop.repair(shop.wheel(files))

    outer, inner = bundled(repaired).values()
    assert (dynamic(outer, "rpath"), dynamic(outer, "runpath")) == (["$ORIGIN"], [])
    assert (dynamic(inner, "soname"), dynamic(inner, "rpath")) == ([inner_name], [])
    shop.install(repaired)
    assert shop.call("demo/sub/two.so:value", "demo/one.so:value") == [9, 8]
    assert audit(repaired)["tag"] == auditwheel_tag(repaired)


def test_links_between_the_wheels_own_libraries_are_kept(shop, needs_seven):
    own = shop.library("libin.so", "int in(void) { return 30; }").read_bytes()
    extension = shop.extension(
        "int seven(void), in(void); int get(void) { return seven() + in(); }",
        *("-lin", "-l:libseven.so.1", "-Wl,-rpath,/build/lib:$ORIGIN/../x:$ORIGIN/../../out:lib"),
    )

    repaired = shop.repair(shop.wheel({"demo/m.so": extension, "x/libin.so": own}))

    assert dynamic(members(repaired)["demo/m.so"], "rpath") == ["$ORIGIN/../x:$ORIGIN/../demo.libs"]
    assert len(bundled(repaired)) == 1
    assert "$ORIGIN/../../out" in shop.warnings
    shop.install(repaired)
    assert shop.call("demo/m.so:get") == [37]


def test_the_wheels_own_copy_of_a_library_is_used_rather_than_a_second(shop):
    own = shop.library("libseven.so.1", SEVEN).read_bytes()
    extension = shop.extension(USES_SEVEN, "-l:libseven.so.1", f"-Wl,-rpath,{shop.outside}")

    repaired = shop.repair(shop.wheel({"demo/m.so": extension, "demo/lib/libseven.so.1": own}))

    assert not bundled(repaired)
    shop.install(repaired)
    assert shop.call("demo/m.so:get") == [7]


def test_the_rpath_is_computed_from_the_installed_place(shop, needs_seven):
    repaired = shop.repair(shop.wheel({"demo-1.0.data/platlib/x/m.so": needs_seven}, purelib=True))

    assert dynamic(members(repaired)["demo-1.0.data/platlib/x/m.so"], "rpath") == ["$ORIGIN/../demo.libs"]
    assert b"Root-Is-Purelib: false" in members(repaired)["demo-1.0.dist-info/WHEEL"]
    shop.install(repaired)
    assert shop.call("x/m.so:get") == [7]


def test_a_data_file_cannot_reach_bundled_libraries(shop, needs_seven):
    said = shop.refusal(shop.wheel({"demo-1.0.data/data/lib/m.so": needs_seven}))
    assert "demo-1.0.data/data/lib/m.so" in said
    assert "no fixed place" in said


@pytest.mark.parametrize(("installer", "linking"), [("pip", "-pie"), ("uv", "-no-pie")])
def test_a_program_in_scripts_runs_from_a_venv(shop, installer, linking):
    shop.library("libseven.so.1", SEVEN)
    program = shop.program("char big[3 << 20];\n" + PRINTS_SEVEN, "-l:libseven.so.1", linking)
    repaired = shop.repair(shop.wheel({"demo-1.0.data/scripts/tool": program}))
    shutil.rmtree(shop.outside)
    venv = shop.folder / "venv"
    shop.uv("venv", "--python", sys.executable, venv)
    if installer == "pip":
        run(sys.executable, "-m", "pip", "--python", venv, "install", "--no-index", repaired)
    else:
        shop.uv("pip", "install", "--python", venv, repaired)

    assert run(venv / "bin/tool", "a b", expect=3).stdout == "7 a b"
    assert len(members(repaired)["demo.scripts/tool"]) < len(program) + 4096


def test_a_launched_program_dies_of_a_broken_pipe(shop):
    shop.library("libseven.so.1", SEVEN)
    program = shop.program(
        "#include <signal.h>\nint main(void) { return raise(SIGPIPE); }", "-l:libseven.so.1"
    )
    shop.install(shop.repair(shop.wheel({"demo-1.0.data/scripts/tool": program})))
    run(shop.site / "bin/tool", env={"PYTHONPATH": str(shop.site)}, expect=-signal.SIGPIPE)


def test_a_program_that_needs_nothing_stays_in_scripts(shop):
    program = shop.program("int main(void) { return 0; }")
    assert (
        members(shop.repair(shop.wheel({"demo-1.0.data/scripts/tool": program})))[
            "demo-1.0.data/scripts/tool"
        ]
        == program
    )


def test_libpython_is_removed_from_an_extension(shop):
    shop.library("libpython3.12.so.1.0", "")
    wheel = shop.wheel({"demo/m.so": shop.extension(SEVEN, "-l:libpython3.12.so.1.0")})
    assert audit(wheel)["tag"] == "linux_x86_64"

    repaired = shop.repair(wheel)

    assert "libpython3.12.so.1.0" in shop.warnings
    assert not bundled(repaired)
    shop.install(repaired)
    assert shop.call("demo/m.so:seven") == [7]


@pytest.mark.parametrize("linked_to", ["libpython3.12.so.1.0", "libembed.so"])
def test_a_program_that_embeds_python_is_refused(shop, linked_to):
    shop.library("libpython3.12.so.1.0", "")
    shop.library("libembed.so", "", "-l:libpython3.12.so.1.0")
    wheel = shop.wheel({"demo/tool": shop.program("int main(void) { return 0; }", f"-l:{linked_to}")})
    assert "demo/tool is a program that embeds Python: it needs libpython3.12.so.1.0" in shop.refusal(wheel)


def test_a_library_with_two_names_is_bundled_and_loaded_once(shop):
    shop.compile(shop.outside / "libx.so.1.2", "int count; int next(void) { return ++count; }", "-shared")
    (shop.outside / "libx.so.1").symlink_to("libx.so.1.2")
    (shop.outside / "libx.so").symlink_to(shop.outside / "libx.so.1")
    code = "int next(void); int get(void) { return next(); }"
    names = {"a": "-l:libx.so", "b": "-l:libx.so.1", "c": shop.outside / "libx.so.1.2"}

    repaired = shop.repair(
        shop.wheel({f"demo/{name}.so": shop.extension(code, link) for name, link in names.items()})
    )

    assert len(bundled(repaired)) == 1
    shop.install(repaired)
    assert shop.call("demo/a.so:get", "demo/b.so:get", "demo/c.so:get") == [1, 2, 3]


def test_identical_copies_are_warned_of(shop):
    shutil.copy(shop.compile(shop.outside / "libx.so", SEVEN, "-shared"), shop.outside / "liby.so")
    shop.repair(shop.wheel({"demo/m.so": shop.extension(USES_SEVEN, "-lx", "-ly")}))
    assert "identical copies" in shop.warnings


def test_a_version_that_is_named_as_its_library_survives_renaming(shop):
    shop.library("libseven.so.1", SEVEN, "-Wl,--default-symver")
    repaired = shop.repair(shop.wheel({"demo/m.so": shop.extension(USES_SEVEN, "-l:libseven.so.1")}))
    shop.install(repaired)
    assert shop.call("demo/m.so:get") == [7]
    versions = run("readelf", "-V", shop.site / "demo/m.so").stdout
    assert "File: libseven-" in versions
    assert "Name: libseven.so.1" in versions


def test_removing_an_rpath_spares_a_symbol_that_shares_its_bytes(shop):
    extension = shop.extension("int lib(void) { return 5; }", "-Wl,-O2,-rpath,/opt/toolchain/lib")
    repaired = shop.repair(shop.wheel({"demo/m.so": extension}))
    content = members(repaired)["demo/m.so"]
    assert (dynamic(content, "rpath"), dynamic(content, "runpath"), len(content)) == ([], [], len(extension))
    shop.install(repaired)
    assert shop.call("demo/m.so:lib") == [5]


@pytest.mark.parametrize(
    "layout", ["-Wl,--spare-dynamic-tags=1", "-Wl,-z,noseparate-code,-z,norelro", "-fuse-ld=gold"]
)
def test_a_stripped_library_with_a_far_longer_name_loads_and_unwinds(shop, layout):
    real = shop.compile(
        shop.outside / f"lib{'long' * 50}.so", THROWS, "-shared", "-g", "-lstdc++", layout, language="c++"
    )
    (shop.outside / "libs.so").symlink_to(real.name)
    wheel = shop.wheel({"demo/m.so": shop.extension(USES_SEVEN, "-ls", "-g", layout)})

    repaired = shop.repair(wheel, "--strip")

    shop.install(repaired)
    assert shop.call("demo/m.so:get") == [7]
    for name in ["demo/m.so", *bundled(repaired)]:
        listing = run("readelf", "--all", "--wide", shop.site / name)
        assert not listing.stderr
        assert ".debug_info" not in listing.stdout
        assert ".symtab" not in listing.stdout


def test_other_tools_can_still_link_to_and_strip_an_edited_library(shop, needs_seven):
    repaired = shop.repair(shop.wheel({"demo/m.so": needs_seven}))
    shop.install(repaired)
    (library,) = (shop.site / "demo.libs").iterdir()
    run("strip", library, shop.site / "demo/m.so")
    assert shop.call("demo/m.so:get") == [7]
    shop.program(PRINTS_SEVEN, library, f"-Wl,-rpath,{library.parent}")
    assert run(shop.folder / "program", "x", expect=3).stdout == "7 x"


def without_sections(content):
    """As sstrip leaves a file."""
    bare = bytearray(content[: max(load.p_offset + load.p_filesz for load in loads(content))])
    bare[0x28:0x30], bare[0x3C:0x40] = bytes(8), bytes(4)
    return bytes(bare)


def test_files_without_section_headers_get_their_program_headers_moved(shop):
    library = shop.library("libseven.so.1", THROWS, "-lstdc++", language="c++")
    program = shop.program("char big[1 << 20];\n" + PRINTS_SEVEN, "-l:libseven.so.1")
    library.write_bytes(without_sections(library.read_bytes()))

    repaired = shop.repair(shop.wheel({"tool": without_sections(program)}, modes={"tool": 0o755}), "--strip")

    shop.install(repaired)
    assert run(shop.site / "tool", "x", expect=3).stdout == "7 x"
    # Kernels before 5.18 find a program's headers only if this holds.
    first, *_, added = loads(members(repaired)["tool"])
    assert added.p_vaddr - added.p_offset == first.p_vaddr - first.p_offset


def test_aarch64_files_suit_64k_pages_and_run(shop):
    shop.compiler = "aarch64-linux-gnu-gcc"
    shop.library("libseven.so.1", SEVEN)
    shop.library("liba.so.1", USES_SEVEN, "-l:libseven.so.1", "-Wl,--spare-dynamic-tags=1")
    program = shop.program("int get(void); int main(void) { return get(); }", "-l:liba.so.1")
    wheel = shop.wheel({"demo/tool": program}, "py3-none-linux_aarch64", modes={"demo/tool": 0o755})

    repaired = shop.repair(wheel, "--strip")

    assert audit(repaired)["tag"] == auditwheel_tag(repaired)
    for content in [members(repaired)["demo/tool"], *bundled(repaired).values()]:
        *_, before, added = loads(content)
        assert (added.p_align, (added.p_vaddr - added.p_offset) % 65536) == (65536, 0)
        assert added.p_vaddr // 65536 > (before.p_vaddr + before.p_memsz - 1) // 65536
    shutil.rmtree(shop.outside)
    shutil.unpack_archive(repaired, shop.site, "zip")
    (shop.site / "demo/tool").chmod(0o755)
    sysroot = Path(run(shop.compiler, "-print-file-name=libc.so.6").stdout.strip()).resolve().parents[1]
    run("qemu-aarch64-static", "-L", sysroot, shop.site / "demo/tool", expect=7)


def test_a_library_for_another_machine_is_passed_over(shop, needs_seven):
    right = shop.folder / "right"
    right.mkdir()
    (shop.outside / "libseven.so.1").rename(right / "libseven.so.1")
    shop.compiler = "aarch64-linux-gnu-gcc"
    shop.library("libseven.so.1", SEVEN)
    shop.install(shop.repair(shop.wheel({"demo/m.so": needs_seven}), env={"LD_LIBRARY_PATH": str(right)}))
    assert shop.call("demo/m.so:get") == [7]


def test_a_missing_library_is_named_with_the_folders_searched(shop, needs_seven):
    (shop.outside / "libseven.so.1").unlink()
    said = shop.refusal(shop.wheel({"demo/m.so": needs_seven}))
    assert f"demo/m.so needs libseven.so.1, which is not in {shop.outside}" in said
    assert "--library-path" in said


def test_an_excluded_library_stays_outside(shop, needs_seven):
    extension = shop.extension(
        USES_SEVEN, "-l:libseven.so.1", "-Wl,-rpath,$ORIGIN/../../../../lib:/usr/local/x"
    )
    repaired = shop.repair(
        shop.wheel({"demo/m.so": extension}), "--exclude", "libseven.so.*", "--exclude", "libcuda.so"
    )
    content = members(repaired)["demo/m.so"]
    assert "libseven.so.1" in dynamic(content, "needed")
    assert dynamic(content, "rpath") == ["$ORIGIN/../../../../lib"]
    assert "the exclude libcuda.so matched nothing" in shop.warnings
    assert "libseven.so.* matched" not in shop.warnings
    assert audit(repaired, expect=1)["tag"] == "linux_x86_64"
    assert audit(repaired, "--exclude", "libseven.so.*")["ok"]


def test_a_library_is_bundled_only_for_levels_that_lack_it(shop):
    shop.library("libexpat.so.1", SEVEN)
    wheel = shop.wheel({"demo/m.so": shop.extension(USES_SEVEN, "-l:libexpat.so.1")})
    repaired = shop.repair(wheel)
    assert (repaired.name.endswith("manylinux_2_12_x86_64.whl"), bundled(repaired)) == (True, {})
    assert len(bundled(shop.repair(wheel, "--tag", "manylinux1_x86_64"))) == 1


def test_a_bundled_library_can_hold_the_tag_back(shop):
    shop.library(
        "libnew.so.1", "#include <sys/random.h>\nint seven(void) { char c; return getentropy(&c, 1); }"
    )
    wheel = shop.wheel({"demo/m.so": shop.extension(USES_SEVEN, "-l:libnew.so.1")})
    first_line = shop.refusal(wheel, "--tag", "manylinux2014").splitlines()[0]
    assert f"(from {shop.outside}/libnew.so.1) needs GLIBC_2.25 of libc.so.6 for getentropy" in first_line
    report = audit(shop.repair(wheel))
    assert (report["tag"], report["findings"][0]["origin"]) == ("manylinux_2_26_x86_64", "libnew.so.1")


def test_the_sbom_names_a_system_librarys_package_and_ships_its_licence(shop):
    extension = shop.extension(
        "int sqlite3_threadsafe(void); int get(void) { return sqlite3_threadsafe(); }", "-lsqlite3"
    )
    files = members(shop.repair(shop.wheel({"demo/m.so": extension})))

    sbom = json.loads(files["demo-1.0.dist-info/sboms/wheelworks.cdx.json"])
    (component,) = sbom["components"]
    original = Path(run("gcc", "-print-file-name=libsqlite3.so").stdout.strip())
    assert (sbom["bomFormat"], sbom["metadata"]["component"]["purl"]) == ("CycloneDX", "pkg:pypi/demo@1.0")
    assert component["bom-ref"] in files
    assert component["name"] == "libsqlite3-0"
    assert component["version"] == run("dpkg-query", "-W", "-f", "${Version}", "libsqlite3-0").stdout
    assert component["purl"].startswith("pkg:deb/")
    assert component["hashes"] == [
        {"alg": "SHA-256", "content": hashlib.sha256(original.read_bytes()).hexdigest()}
    ]
    licence = files["demo-1.0.dist-info/licenses/bundled/libsqlite3-0/copyright"]
    assert licence == Path("/usr/share/doc/libsqlite3-0/copyright").read_bytes()


def test_repairing_twice_changes_nothing(shop, needs_seven):
    once = shutil.move(shop.repair(shop.wheel({"demo/m.so": needs_seven}), "--strip"), shop.folder)
    assert shop.repair(once, "--strip").read_bytes() == Path(once).read_bytes()


def test_two_wheels_that_give_one_name_are_an_error(shop):
    files = {"demo/m.so": shop.extension(SEVEN)}
    first = shop.wheel(files | {"demo/first": ""})
    second = shop.wheel(files, f"{PYTHON_TAG}-{PYTHON_TAG}-manylinux_2_28_x86_64")
    assert "already repaired" in run(WHEELWORKS, "repair", first, second, "--out", shop.out, expect=1).stderr
    (kept,) = shop.out.iterdir()
    assert "demo/first" in members(kept)


@pytest.mark.parametrize(
    ("options", "expect", "said"),
    [
        (["--tag", "manylinux_2_99"], 2, "not a manylinux or musllinux level"),
        (["--tag", "manylinux_2_17_aarch64"], 1, "it is for x86_64, not for aarch64"),
        (["--tag", "musllinux_1_2"], 1, "is for x86_64 with glibc, not for x86_64 with musl"),
        (["--library-path", "/no/such/folder"], 2, "not a folder"),
        (["-j", "0"], 2, "--jobs"),
    ],
)
def test_options_that_cannot_be_met(shop, needs_seven, options, expect, said):
    assert said in shop.refusal(shop.wheel({"demo/m.so": needs_seven}), *options, expect=expect)


def test_thousands_of_missing_libraries_and_folders_fail_promptly(shop):
    stub = shop.compile(shop.folder / "stub.so", "", "-shared", "-nostdlib")
    for n in range(500):
        shutil.copy(stub, shop.outside / f"lib{n}.so")
    folders = ":".join(f"/no/{n}" for n in range(4000))
    extension = shop.extension("", *(f"-l{n}" for n in range(500)), f"-Wl,-rpath,{folders}")
    for path in shop.outside.iterdir():
        path.unlink()
    said = shop.run_repair(shop.wheel({"demo/m.so": extension}), expect=1, timeout=60).stderr
    assert len(said.splitlines()) < 15
