"""Builds each project with wheelworks and with `python -m build`.

Versions, file lists and behaviour must agree, or the run must name what makes them differ.
"""

import subprocess
import sys
import zipfile

import pytest

from support.checkouts import age, commit, git, members, warnings_of, write
from support.harness import DEMO_C

HOST_PYTHON = "{}.{}".format(*sys.version_info)
PACKAGE = {"pkg/__init__.py": "", "pkg/table.dat": "1"}
EXTENSION = "from setuptools import *\nsetup(ext_modules=[Extension('demo', ['demo.c'])], packages=[])\n"
FROM_HEADER = '#include "value.h"\n' + DEMO_C.replace("42", "VALUE")
CASES = {}


def case(function):
    """It fills a folder. It may return `project`, `recipe`, and the `answer` or `difference` to expect."""
    CASES[function.__name__] = function


def pyproject(*requires, backend="setuptools.build_meta", version='dynamic = ["version"]', more=""):
    system = f'[build-system]\nrequires = {list(requires)}\nbuild-backend = "{backend}"\n'
    return f'{system}[project]\nname = "demo"\n{version}\n{more}\n'


def plain(*requires, more=""):
    return pyproject("setuptools", *requires, version='version = "1.0"', more=more)


SCM = pyproject("setuptools", "setuptools-scm", more="[tool.setuptools_scm]")
DATA = plain(more='[tool.setuptools]\npackages = ["pkg"]\npackage-data = {pkg = ["*.*", "data/*"]}')


def past_a_tag(top, files):
    write(top, PACKAGE | files)
    commit(top, "v1.2.0")
    for _ in range(2):
        commit(top)


@case
def setuptools_scm_ships_only_tracked_files(top):
    past_a_tag(top, {"pyproject.toml": SCM, ".gitignore": "*.mo"})
    write(top, {"pkg/notes.txt": "private", "pkg/de.mo": "ignored"})


@case
def setuptools_scm_in_a_dirty_checkout(top):
    past_a_tag(top, {"pyproject.toml": SCM})
    write(top, {"pkg/table.dat": "2"})
    return {"difference": "uncommitted changes: pkg/table.dat", "version": "1.2.1.dev2+g"}


@case
def setuptools_scm_with_a_submodule(top):
    write(top.parent / "library", {"more.dat": "1"})
    commit(top.parent / "library")
    git(top, "init", "-q")
    git(top, "submodule", "-q", "add", top.parent / "library", "pkg/data")
    past_a_tag(top, {"pyproject.toml": SCM})


@case
def setuptools_scm_from_a_git_source(top):
    past_a_tag(top, {"pyproject.toml": SCM})
    return {"recipe": f"{{git: {top}}}"}


@case
def setuptools_scm_in_a_subfolder(top):
    past_a_tag(top, {"py/pyproject.toml": SCM + 'root = ".."', "py/pkg/__init__.py": "", "py/pkg/a.dat": ""})
    return {"project": "py"}


@case
def setuptools_scm_in_a_folder_that_is_the_whole_source(top):
    past_a_tag(top, {"py/pyproject.toml": SCM + 'root = ".."', "py/pkg/__init__.py": "", "py/pkg/a.dat": ""})
    return {"project": "py", "recipe": "{path: top/py}"}


@case
def hatch_vcs(top):
    settings = '[tool.hatch]\nversion.source = "vcs"\nbuild.targets.wheel.packages = ["pkg"]'
    past_a_tag(
        top, {"pyproject.toml": pyproject("hatchling", "hatch-vcs", backend="hatchling.build", more=settings)}
    )


@case
def versioneer(top):
    settings = (
        '[tool.versioneer]\nVCS = "git"\nstyle = "pep440"\ntag_prefix = "v"\nversionfile_source = "pkg/_v.py"'
    )
    setup = "import setuptools, versioneer as v\nsetuptools.setup(version=v.get_version(), packages=['pkg'])"
    files = {"pyproject.toml": pyproject("setuptools", "versioneer[toml]", more=settings), "setup.py": setup}
    past_a_tag(top, files | {"pkg/_v.py": ""})


@case
def setuptools_git_versioning_from_a_version_file(top):
    settings = """[tool.setuptools-git-versioning]
        enabled = true
        version_file = "VERSION"
        count_commits_from_version_file = true
        dev_template = "{tag}.dev{ccount}+{branch}.{sha}"
    """
    files = {"pyproject.toml": pyproject("setuptools", "setuptools-git-versioning", more=settings)}
    write(top, PACKAGE | files | {"VERSION": "3.1", ".gitignore": "*.egg-info\nbuild"})
    for _ in range(3):
        commit(top)


@case
def pdm(top):
    settings = '[tool.pdm]\nversion.source = "scm"\nbuild.includes = ["pkg"]'
    past_a_tag(top, {"pyproject.toml": pyproject("pdm-backend", backend="pdm.backend", more=settings)})


@case
def poetry_dynamic_versioning(top):
    settings = """[tool.poetry]
        version = "0.0.0"
        packages = [{include = "pkg"}]
        [tool.poetry-dynamic-versioning]
        enable = true
    """
    requires = ("poetry-core", "poetry-dynamic-versioning")
    text = pyproject(*requires, backend="poetry_dynamic_versioning.backend", more=settings)
    past_a_tag(top, {"pyproject.toml": text, ".gitignore": "*.mo"})
    write(top, {"pkg/de.mo": "ignored"})


@case
def a_helper_of_setup_py_runs_git_describe(top):
    helper = """
import subprocess
def ask(*words): return subprocess.check_output(["git", *words], text=True).strip()
subprocess.check_call("git diff-index --quiet HEAD -- || git status --short", shell=True)
VERSION = ask("describe", "--dirty")[1:].replace("-", "+", 1) + "." + ask("rev-list", "--count", "HEAD")
"""
    setup = "import runpy, setuptools\nversion = runpy.run_path('tools/v.py')['VERSION']\n"
    setup += "setuptools.setup(version=version, packages=['pkg'])"
    past_a_tag(top, {"pyproject.toml": pyproject("setuptools"), "setup.py": setup, "tools/v.py": helper})


@case
def git_is_called_in_a_way_that_no_reading_shows(top):
    setup = """
import subprocess, setuptools
version = subprocess.getoutput("tig"[::-1] + " describe --abbrev=0 2>/dev/null") or "0"
setuptools.setup(version=version, packages=["pkg"])
"""
    past_a_tag(top, {"pyproject.toml": pyproject("setuptools"), "setup.py": setup})


@case
def ignored_c_and_data_are_built(top):
    write(top, PACKAGE | {"pyproject.toml": DATA, ".gitignore": "demo.c\n*.mo\n"})
    write(top, {"setup.py": EXTENSION.replace(", packages=[]", "")})
    commit(top)
    write(top, {"demo.c": DEMO_C, "pkg/de.mo": "built", "pkg/data/new.mo": "built", "pkg/data/new.txt": ""})
    return {"answer": 42}


@case
def maturin_ships_no_ignored_file(top):
    settings = '[tool.maturin]\nbindings = "bin"\npython-source = "py"'
    text = pyproject("maturin", backend="maturin", version='version = "1.0"', more=settings)
    write(top, {"pyproject.toml": text, ".gitignore": "*.mo\n/target", "py/demo/__init__.py": ""})
    write(top, {"Cargo.toml": '[package]\nname = "demo"\nversion = "1.0.0"', "src/main.rs": "fn main() {}"})
    commit(top)
    write(top, {"py/demo/de.mo": "built"})


@case
def a_recipe_names_the_ignored_data_that_it_leaves_out(top):
    past_a_tag(top, {"pyproject.toml": DATA, ".gitignore": "*.mo"})
    write(top, {"pkg/de.mo": "built"})
    return {"recipe": "{path: top}", "difference": "git ignores them: pkg/de.mo"}


@case
def symlinks_are_followed_within_the_checkout(top):
    write(top, {"py/pyproject.toml": DATA, "py/pkg/__init__.py": "", "shared/t.txt": "1", "VERSION.txt": "1"})
    (top / "py/pkg/data").symlink_to("../../shared")
    (top / "py/pkg/version.txt").symlink_to(top / "VERSION.txt")
    (top / "shared/again.txt").symlink_to("../VERSION.txt")
    commit(top)
    return {"project": "py", "recipe": "{path: top/py}"}


@case
def a_symlink_out_of_the_checkout_is_named(top):
    write(top, PACKAGE | {"pyproject.toml": DATA, "../elsewhere/t.txt": "1"})
    (top / "pkg/data").symlink_to(top.parent / "elsewhere")
    commit(top)
    return {"difference": "pkg/data -> "}


@case
def a_subfolder_sees_its_sibling(top):
    write(top, {"py/pyproject.toml": plain(), "py/setup.py": EXTENSION, "core/value.h": "#define VALUE 7"})
    write(top, {"py/demo.c": FROM_HEADER.replace("value.h", "../core/value.h")})
    commit(top)
    return {"project": "py", "answer": 7}


def cython_project(top):
    setup = "import setuptools as s, Cython.Build as c\ns.setup(ext_modules=c.cythonize('demo.pyx'))"
    write(top, {"pyproject.toml": plain("cython"), "setup.py": setup, "demo.pyx": "def answer(): return 1"})
    subprocess.run([sys.executable, "-m", "cython", "-3", "demo.pyx"], cwd=top, check=True)
    age(top, "demo.pyx", "demo.c")


@case
def an_edit_of_cython_beats_ignored_c(top):
    cython_project(top)
    write(top, {".gitignore": "*.c"})
    commit(top)
    write(top, {"demo.pyx": "def answer(): return 2"})
    commit(top)
    return {"answer": 2}


@case
def a_committed_edit_of_cython_beats_committed_c(top):
    cython_project(top)
    commit(top)
    write(top, {"demo.pyx": "def answer(): return 2"})
    commit(top)
    return {"answer": 2}


def make_project(top):
    rule = 'value.h: value.txt\n\techo "#define VALUE $$(cat value.txt)" > value.h\n'
    write(top, {"pyproject.toml": plain(), "setup.py": "import os; os.system('make')\n" + EXTENSION})
    write(top, {"demo.c": FROM_HEADER, "Makefile": rule, "value.txt": "2", "value.h": "#define VALUE 1"})


@case
def an_edit_beats_makes_product(top):
    make_project(top)
    age(top, "value.h")
    return {"answer": 2}


@case
def a_product_that_is_newer_is_kept(top):
    make_project(top)
    age(top, "value.txt")
    return {"answer": 1}


@case
def an_edit_beats_a_left_over_build_folder(top):
    write(top, {"pyproject.toml": plain(), "demo.py": "def answer(): return 2"})
    write(top, {"build/lib/demo.py": "def answer(): return 1"})
    age(top, "build/lib/demo.py")
    return {"answer": 2}


@case
def modules_with_the_names_of_leftovers(top):
    names = ["__init__.py", "build/__init__.py", "build/bdist.py", "build/lib/__init__.py", "build/lib/a.py"]
    write(top, {"pyproject.toml": plain()} | {f"src/pkg/{name}": "" for name in names})


def observe(wheel, folder, has_answer):
    zipfile.ZipFile(wheel).extractall(folder)
    ask = [sys.executable, "-c", "import demo; print(demo.answer())"]
    answer = int(subprocess.check_output(ask, cwd=folder)) if has_answer else None
    return {"version": wheel.name.split("-")[1], "files": members(wheel), "answer": answer}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.slow) if "maturin" in name else name for name in CASES]
)
def test_the_wheel_is_the_hosts_or_the_run_says_why(project, tmp_path, name):
    top = project.path / "top"
    top.mkdir()
    expected = CASES[name](top) or {}
    folder = expected.get("project", ".")
    # Outside the checkout, so that the host finds it as it was.
    places = ["--out", project.path / "wheelhouse", "--report-dir", project.path / "wheelworks-report"]
    places += ["--lock", project.path / "demo.lock", "--python", HOST_PYTHON]
    if "recipe" in expected:
        project.recipe(f"source: {expected['recipe']}")
        run = project.build(*places)
    else:
        run = project.build(folder, *places, cwd=top)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "-o", tmp_path / "dist", folder], cwd=top, check=True
    )

    (ours,), (hosts,) = project.wheels(), (tmp_path / "dist").glob("*.whl")
    seen = observe(ours, tmp_path / "ours", "answer" in expected)
    on_host = observe(hosts, tmp_path / "hosts", "answer" in expected)
    assert seen["answer"] == expected.get("answer")
    assert seen["version"].startswith(expected.get("version", ""))
    if "difference" in expected:
        assert seen != on_host and expected["difference"] in warnings_of(run)
    else:
        assert seen == on_host and not warnings_of(run)
