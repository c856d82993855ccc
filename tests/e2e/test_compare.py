"""`compare` finds what users would lose, and nothing where they would lose nothing."""

import json
import shutil
import zipfile

import pytest

from support.harness import Project
from support.workshop import run

pytest_plugins = ["support.fetching"]

SOURCE = """
#include <string.h>
int PyInit_fast(const char *text) { char copy[64]; strcpy(copy, text); return copy[0]; }
#ifndef NARROW
int helper(void) { return 1; }
#endif
"""
FLAGS = "-O3 -g -fstack-protector-all -Wl,-z,relro,-z,now"
MODULE = "demo/fast.abi3.so"
TAG = "cp312-cp312-manylinux_2_17_x86_64"
OTHERS = [
    "cp313-cp313-manylinux_2_17_x86_64",
    "cp312-cp312-manylinux_2_17_aarch64",
    "cp312-cp312-musllinux_1_2_x86_64",
]


def compiled(folder, flags):
    (folder / "fast.c").write_text(SOURCE)
    run("gcc", "-shared", "-fPIC", *flags.split(), "fast.c", "-o", "fast.so", cwd=folder)
    return (folder / "fast.so").read_bytes()


def write_wheel(folder, tag=TAG, version="1.0", flags=FLAGS, metadata="Requires-Dist: six>=1\n", **changes):
    folder.mkdir(exist_ok=True)
    info = f"demo-{version}.dist-info"
    files = {
        "demo/__init__.py": "import os; os.mkdir('ran')",
        "demo/util.py": "",
        "demo/table.csv": "a,b",
        f"demo-{version}.data/scripts/demo": "#!python",
        changes.get("rename", MODULE): compiled(folder.parent, flags),
        "0a1b__mypyc.abi3.so": "",
        "demo.libs/libldap-2.5-0123abcd.so.0": "",
        "demo.libs/libz-0123abcd.so.1.3.1": "",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: demo\nVersion: {version}\n{metadata}",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nTag: {tag}\n",
        f"{info}/RECORD": "",
    } | changes.get("files", {})
    with zipfile.ZipFile(folder / f"demo-{version}-{tag}.whl", "w") as wheel:
        for name, content in files.items():
            if content is not None:
                wheel.writestr(name, content)
    return folder / f"demo-{version}-{tag}.whl"


@pytest.fixture
def folders(tmp_path):
    project = Project(tmp_path / "project")
    for tag in [TAG, *OTHERS, "cp312-cp312-win_amd64", "py3-none-any"]:
        write_wheel(project.path / "old", tag)
    for tag in OTHERS:
        write_wheel(project.path / "new", tag, "1.1")
    return project


def kinds(project, expect):
    found = json.loads(project.run("compare", "new", "old", "--json", expect=expect).out)
    assert not (project.path / "ran").exists()
    return [[each["kind"] for each in found[part]] for part in ("losses", "changes")]


LOSSES = {
    "glibc": {"tag": TAG.replace("2_17", "2_28")},
    "compiled-module": {"files": {MODULE: None, "demo/fast.py": ""}},
    "module": {"files": {"demo/util.py": None}},
    "data": {"files": {"demo/table.csv": None}},
    "symbol": {"flags": FLAGS + " -DNARROW"},
    "library": {"files": {"demo.libs/libz-0123abcd.so.1.3.1": None}},
    "library, older": {
        "files": {"demo.libs/libz-0123abcd.so.1.3.1": None, "demo.libs/libz-99999999.so.1.2.13": ""}
    },
    "compiled-module, of another Python": {"rename": "demo/fast.cpython-39-x86_64-linux-gnu.so"},
    "data, mypyc's": {"files": {"0a1b__mypyc.abi3.so": None}},
    "library, by its release": {
        "files": {"demo.libs/libldap-2.5-0123abcd.so.0": None, "demo.libs/libldap-2.4-0123abcd.so.0": ""}
    },
    "optimisation": {"flags": FLAGS + " -O2"},
    "hardening": {"flags": FLAGS + " -fno-stack-protector"},
    "hardening, binding": {"flags": FLAGS + " -Wl,-z,lazy"},
    "size": {"files": {"demo/big.bin": "x" * 200_000}},
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_planted_loss_is_found_and_nothing_else(folders, loss):
    write_wheel(folders.path / "new", version="1.1", **LOSSES[loss])
    assert kinds(folders, 1) == [[loss.split(",")[0]], []]


@pytest.mark.parametrize(("kind", "tag"), list(zip(["python", "platform", "libc"], OTHERS, strict=True)))
def test_a_wheel_that_is_gone_is_a_loss(folders, kind, tag):
    write_wheel(folders.path / "new", version="1.1")
    (folders.path / f"new/demo-1.1-{tag}.whl").unlink()
    assert kinds(folders, 1) == [[kind], []]
    assert tag in folders.run("compare", "new", "old", "--json", expect=1).out


def test_another_spelling_is_no_loss_and_new_metadata_is_only_listed(folders):
    files = {"demo.libs/libz-0123abcd.so.1.3.1": None, "demo.libs/libz-ffffffff.so.1": "", "demo/more.py": ""}
    write_wheel(
        folders.path / "new",
        "cp310-abi3-manylinux2014_x86_64",
        "1.1",
        metadata="Requires-Dist: Six (>=1)\n",
        files=files,
    )
    (folders.path / f"new/demo-1.1-{OTHERS[0]}.whl").unlink()
    assert kinds(folders, 0) == [[], []]
    write_wheel(folders.path / "new", OTHERS[1], "1.1", metadata="Requires-Dist: six>=2\n")
    assert kinds(folders, 0) == [[], ["metadata", "metadata"]]
    write_wheel(
        folders.path / "new", "cp310-abi3-manylinux2014_x86_64", "1.1", metadata="Requires-Python: >=3.13\n"
    )
    assert kinds(folders, 1)[0] == ["python"]


def test_what_cannot_be_compared_is_refused(folders):
    assert "no wheel at nothing" in folders.run("compare", "new", "nothing", expect=2).err
    write_wheel(folders.path / "new", version="1.1").write_text("cut")
    assert f"demo-1.1-{TAG}.whl" in folders.run("compare", "new", "old", expect=2).err


def test_a_build_that_loses_against_the_last_release_is_not_published(farm):
    farm.write_extension()
    farm.write("src/table.txt", "a")
    farm.recipe("python: [3.12]\nsource: {path: src}\npublish: {dir: public}")
    assert "no earlier wheel of this project" in farm.build("--compare").text
    (released,) = farm.wheels()
    farm.index.upload(released.name, released.read_bytes(), "2020-01-01")
    shutil.copytree(farm.path / "wheelhouse", farm.path / "earlier")
    assert farm.build("--compare", "--no-cache").report["differences"] == []
    assert "nothing is lost" in farm.run("compare", "wheelhouse").out

    (farm.path / "src/table.txt").unlink()
    published = (farm.path / "public/latest").resolve()
    for option in ("--compare", "--compare=earlier"):
        failed = farm.build(option, expect=1)
        assert "it lacks files: table.txt" in failed.out
        assert (
            "table.txt" in farm.read("wheelworks-report/index.html").split("Against the earlier release")[1]
        )
        assert (farm.path / "public/latest").resolve() == published
    assert "table.txt" in farm.run("compare", "wheelhouse", expect=1).out


def test_a_module_that_became_a_package_and_a_newer_library_are_no_loss(folders):
    library = compiled(folders.path, FLAGS)
    write_wheel(folders.path / "old", files={"demo/libf.so.1.2.3": library})
    files = {"demo/util.py": None, "demo/util/__init__.py": "", "demo/libf.so.1.2.4": library}
    write_wheel(folders.path / "new", version="1.1", files=files)
    for folder, version in (("old", "1.0"), ("new", "1.1")):
        write_wheel(folders.path / folder, TAG.replace("2_17", "2_28"), version, files={"demo/more.py": ""})
    assert kinds(folders, 0) == [[], []]


@pytest.mark.parametrize(
    ("old", "new", "losses"),
    [
        ("62.4.0", "8.3.2", []),
        ("8.3.2", "62.4.0", []),
        ("62", "62.4.0", []),
        ("62.4.0", "62.3.0", ["library"]),
        ("62.4.0", "8.0.2", ["library"]),
        ("8.3.2", "62.1.0", ["library"]),
        ("9.6.0", "8.4.0", ["library"]),
    ],
)
def test_libjpegs_releases_are_compared_across_its_interfaces(folders, old, new, losses):
    write_wheel(folders.path / "old", files={f"demo.libs/libjpeg-0123abcd.so.{old}": ""})
    write_wheel(folders.path / "new", version="1.1", files={f"demo.libs/libjpeg-0123abcd.so.{new}": ""})
    assert kinds(folders, len(losses)) == [losses, []]


def test_a_project_that_is_gone_is_a_loss(folders):
    wheel = write_wheel(folders.path / "new", version="1.1")
    (folders.path / "old/other-1.0-py3-none-any.whl").touch()
    assert kinds(folders, 1) == [["project"], []]
    assert "project:" not in folders.run("compare", wheel, "old", expect=1).out
    assert "--out" in folders.run("build", "--compare=new", "--out=new/.", expect=2).err


def test_the_wheel_that_an_installer_takes_is_the_one_that_counts(folders):
    write_wheel(folders.path / "new", "cp310-abi3-manylinux_2_17_x86_64", "1.1")
    wheel = write_wheel(folders.path / "new", version="1.1", files={"demo/util.py": None})
    assert kinds(folders, 1)[0] == ["module"]
    wheel.rename(wheel.with_name(f"demo-1.1-2-{TAG}.whl"))
    write_wheel(folders.path / "new", version="1.1")
    assert kinds(folders, 1)[0] == ["module"]
    next(folders.path.glob("new/*abi3*")).unlink()
    folders.run("compare", "new", "new")
