"""What an earlier release wrote still opens, and what scripts used of it is still there."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
import yaml

from support.harness import ROOT
from support.interface import interface
from support.locks import Lock

RELEASES = sorted(path for path in (ROOT / "tests/data/releases").iterdir() if path.is_dir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, project):
    shutil.copytree(request.param, project.path, symlinks=True, dirs_exist_ok=True)
    project.state.mkdir()
    with closing(sqlite3.connect(project.state / "history.sqlite")) as history:
        history.executescript(project.read("history.sql"))
    return request.param


def holds(new, old):
    """Fields may have been added."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def files_of_format_1(entries):
    return sorted(file for entry in entries.values() for file in entry.get("files", []))


def test_its_history_gives_the_whole_report_again(project, release):
    report = project.run("report", "1").report
    old = json.loads((release / "report.json").read_text())
    # The logs are gone, and the report lies elsewhere.
    for step in old["steps"]:
        del step["log"]
    del old["report_dir"]
    assert holds(report, old)
    assert (
        project.read("wheelworks-report/" + old["recipes"][0]["lock"])
        == (release / "wheelworks.lock").read_text()
    )


def test_a_build_goes_on_from_its_lock_history_and_published_folder(project, release):
    old_set = (project.path / "public/latest").resolve()
    old = yaml.load(project.read("wheelworks.lock"), yaml.BaseLoader)["entries"]
    # The first release had no compiler cache to pin.
    lacks_ccache = "image manylinux2014 x86_64 ccache" not in old
    project.run("plan", "--locked", expect=2 if lacks_ccache else 0)
    assert project.read("wheelworks.lock") == (release / "wheelworks.lock").read_text()
    project.run("lock")
    if lacks_ccache:
        lock = Lock.of(project).remove(purpose="ccache")
        assert sorted(lock.files()) == files_of_format_1(old)
    else:
        assert project.read("wheelworks.lock") == (release / "wheelworks.lock").read_text()

    run = project.build("--locked", "--no-cache")
    assert run.report["run"] == 2
    assert (project.path / "public/latest").resolve() != old_set
    assert files_in(old_set) == files_in(release / "public/latest")
    assert set((release / "interface.txt").read_text().splitlines()) - interface(project) == set()

    # It is known as this recipe's own set, so it can expire.
    project.write("wheelworks.yaml", project.read("wheelworks.yaml").replace("keep: 2", "keep: 1"))
    project.build("--locked")
    assert not old_set.exists()


@pytest.mark.parametrize("sample", ["5aea4fd/locks/sources"])
def test_its_lock_answers_the_recipe_and_is_upgraded_only_when_it_changes(cold_project, sample):
    project = cold_project
    shutil.copytree(ROOT / "tests/data/releases" / sample, project.path, dirs_exist_ok=True)
    text = project.read("wheelworks.lock")
    old = yaml.load(text, yaml.BaseLoader)["entries"]
    # A git source's .git has become the default, and is one more pin. Without it, git is not needed either.
    assert "old clone source history" in project.run("plan", "--locked", "--offline", expect=2).err
    recipe = project.read("wheelworks.yaml")
    project.write("wheelworks.yaml", recipe.replace('ref: "$', 'history: false, ref: "$'))
    del old["image manylinux2014 x86_64 git"]
    project.run("plan", "--locked", "--offline")
    assert project.read("wheelworks.lock") == text

    # The entries of its two libraries become one, with no question to the world.
    project.run("lock", "--offline")
    assert set(map(tuple, Lock.of(project).files())) == set(map(tuple, files_of_format_1(old)))
    project.run("plan", "--locked", "--offline")
