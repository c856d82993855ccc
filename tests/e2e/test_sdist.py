"""`sdist: true` and --sdist."""

import json
import sys
import tarfile
import zipfile

import pytest

from support.checkouts import commit, git, write
from support.workshop import run

RECIPE = "python: [3.12]\nsource: {path: src}\n"
TEST = "test: {run: python $SOURCE/ci/check.py}\n"


def write_project(project):
    project.write_extension(setuptools=True)
    project.write("src/ci/check.py", "import demo; assert demo.answer() == 42")


def test_it_is_reproducible_and_goes_where_the_wheels_go(project):
    write_project(project)
    project.recipe(RECIPE + TEST + "sdist: true\npublish: {dir: public}\nprepare: touch made.c\n")
    project.write("src/MANIFEST.in", "include *.c")
    assert "wheelhouse/demo-1.0.tar.gz" in project.build().out
    sdist = project.path / "wheelhouse/demo-1.0.tar.gz"
    with tarfile.open(sdist) as archive:
        names = archive.getnames()
    assert "demo-1.0/demo.c" in names
    assert not {"demo-1.0/ci/check.py", "demo-1.0/made.c"} & set(names)
    assert "reproducible: demo/sdist" in project.run("verify").out
    run(sys.executable, "-m", "twine", "check", *project.path.glob("wheelhouse/[!.]*"))
    run(sys.executable, "-m", "pip", "wheel", "--no-index", "--no-build-isolation", sdist, cwd=project.state)

    assert (project.path / "public/latest" / sdist.name).read_bytes() == sdist.read_bytes()
    assert sdist.name in project.read("public/latest/simple/demo/index.html")
    assert json.loads(project.read("public/latest/provenance.json"))["sdists"][0]["file"] == sdist.name

    # Ours is replaced, and the user's is not.
    project.write("src/README", "news")
    project.build()
    sdist.write_bytes(b"mine")
    assert sdist.name in project.build(expect=2).text
    assert sdist.read_bytes() == b"mine"


def test_a_header_that_it_lacks_withholds_it_and_not_the_wheel(project):
    write_project(project)
    project.write("src/extra.h", "")
    project.write("src/demo.c", '#include "extra.h"\n' + project.read("src/demo.c"))
    project.recipe(RECIPE)
    cause = project.build("--sdist", expect=1).steps["demo/cp312/build-from-sdist"]["cause"]
    assert "extra.h" in cause["text"] and "incomplete-sdist" in cause["hint"]
    assert project.wheels() and not list(project.path.glob("wheelhouse/*.tar.gz"))
    project.build("--sdist", "--allow=incomplete-sdist")
    assert list(project.path.glob("wheelhouse/*.tar.gz"))


# It archives HEAD, as meson-python does, and its wheel has whatever .txt files there are.
ARCHIVING_BACKEND = """
import os, subprocess, zipfile

def version():
    if os.path.exists("PKG-INFO"):
        return open("PKG-INFO").read().split()[5]
    return subprocess.getoutput("git describe --dirty=+dirty")

def metadata():
    return f"Metadata-Version: 2.4\\nName: demo\\nVersion: {version()}\\n"

def build_sdist(folder, config_settings=None):
    top = "demo-" + version()
    info = f"--add-virtual-file={top}/PKG-INFO:{metadata()}License-File: LICENSE\\n"
    subprocess.check_call(["git", "archive", f"--prefix={top}/", info, f"-o{folder}/{top}.tar.gz", "HEAD"])

def build_wheel(folder, config_settings=None, metadata_directory=None):
    top = "demo-" + version()
    os.makedirs(f"/tmp/w/{top}.dist-info")
    open(f"/tmp/w/{top}.dist-info/METADATA", "w").write(metadata())
    fields = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"
    open(f"/tmp/w/{top}.dist-info/WHEEL", "w").write(fields)
    subprocess.check_call(f"cp *.txt /tmp/w; python -m wheel pack /tmp/w -d {folder}", shell=True)
"""


@pytest.fixture
def archived(project):
    settings = 'build-system = {requires = ["wheel"], build-backend = "backend", backend-path = ["."]}'
    files = {"pyproject.toml": settings, "backend.py": ARCHIVING_BACKEND, "LICENSE": project.salt}
    files |= {".gitattributes": "ci export-ignore", "ci/ready.sh": "", ".gitignore": "__pycache__"}
    write(project.path / "src", files | dict.fromkeys(["patched.txt", "edited.txt", "gone.txt"], "old\n"))
    commit(project.path / "src", "1.0")
    project.recipe(RECIPE + "sdist: true\nbuild: {before: sh ci/ready.sh}")
    return project.path / "src"


@pytest.mark.parametrize("is_edited", [False, True])
def test_it_holds_the_patches_and_edits_of_the_wheel(project, archived, is_edited):
    change = "--- a/patched.txt\n+++ b/patched.txt\n@@ -1 +1 @@\n-old\n+new\n"
    project.write("fix.patch", change + "--- /dev/null\n+++ b/added.txt\n@@ -0,0 +1 @@\n+new\n")
    project.recipe(project.read("wheelworks.yaml").replace("path: src", "path: src, patches: [fix.patch]"))
    expected = {"patched.txt": b"new\n", "added.txt": b"new\n", "edited.txt": b"old\n", "gone.txt": b"old\n"}
    if is_edited:
        write(archived, {"edited.txt": "new\n"})
        (archived / "gone.txt").unlink()
        expected = dict.fromkeys(expected.keys() - {"gone.txt"}, b"new\n")
    project.build()
    top = "demo-1.0+dirty" if is_edited else "demo-1.0"
    with tarfile.open(project.path / f"wheelhouse/{top}.tar.gz") as sdist:
        files = {each.name.split("/")[1]: sdist.extractfile(each).read() for each in sdist if each.isfile()}
    with zipfile.ZipFile(project.path / f"wheelhouse/{top}-py3-none-any.whl") as wheel:
        assert {name: wheel.read(name) for name in wheel.namelist() if "/" not in name} == expected
    others = {"PKG-INFO", "pyproject.toml", "backend.py", "LICENSE", ".gitattributes", ".gitignore"}
    assert {name: files[name] for name in files.keys() - others} == expected


def test_what_it_lacks_is_named(project, archived):
    write(archived, {"untracked.txt": ""})
    said = project.build(expect=1).out
    assert "incomplete-sdist: a wheel that is built from the sdist lacks untracked.txt" in said
    git(archived, "rm", "-q", "LICENSE")
    assert "lacks a License-File that its PKG-INFO names: LICENSE" in project.build(expect=1).out
    assert not list(project.path.glob("wheelhouse/*.tar.gz"))


def test_a_nightly_has_a_version_for_pypi_and_no_sdist(project):
    write_project(project)
    project.write("src/setup.py", project.read("src/setup.py").replace('"1.0"', '"1.1.dev3+g0123abc"'))
    project.recipe(RECIPE + "build: {nightly: true}\n")
    assert "the sdist is not delivered" in project.build("--sdist", "--date", "20260102").out
    (wheel,) = project.path.glob("wheelhouse/[!.]*")
    assert wheel.name.startswith("demo-1.1.dev20260102-")
    run(sys.executable, "-m", "twine", "check", wheel)


def test_one_that_would_lose_a_requirement_is_withheld(project):
    write_project(project)
    listed = "install_requires=glob.glob('needs-*'), ext_modules"
    project.write(
        "src/setup.py", "import glob\n" + project.read("src/setup.py").replace("ext_modules", listed)
    )
    project.write("src/needs-nothing", "")
    project.recipe(RECIPE)
    assert "lacks the requirement needs-nothing" in project.build("--sdist", expect=1).out
