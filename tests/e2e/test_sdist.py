"""`sdist: true` and --sdist."""

import json
import sys
import tarfile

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


def test_a_file_that_it_lacks_fails_the_wheel(project):
    write_project(project)
    project.write("src/extra.h", "")
    project.write("src/demo.c", '#include "extra.h"\n' + project.read("src/demo.c"))
    project.recipe(RECIPE)
    failed = project.build("--sdist", expect=1)
    assert "extra.h" in failed.steps["demo/cp312/build"]["cause"]["text"]
    assert not list(project.path.glob("wheelhouse/*.tar.gz"))
    project.build()


def test_a_nightly_has_a_version_for_pypi_and_no_sdist(project):
    write_project(project)
    project.write("src/setup.py", project.read("src/setup.py").replace('"1.0"', '"1.1.dev3+g0123abc"'))
    project.recipe(RECIPE + "build: {nightly: true}\n")
    assert "the sdist is not delivered" in project.build("--sdist", "--date", "20260102").out
    (wheel,) = project.path.glob("wheelhouse/[!.]*")
    assert wheel.name.startswith("demo-1.1.dev20260102-")
    run(sys.executable, "-m", "twine", "check", wheel)
