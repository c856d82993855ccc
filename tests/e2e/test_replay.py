"""The command that `report` prints gives that night's bytes, and is no night itself."""

import re
import shlex

import pytest

from support.quick_nightly import QUICK_NIGHTLY, news_at, notify_to, quick_source, write_quick_nightly

pytest_plugins = ["support.fetching"]


def replay_command(project, *arguments):
    return shlex.split(re.search("Replay: +wheelworks (.*)", project.run("report", *arguments).out)[1])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("source", ["{git: src, ref: main}", "{path: src}"])
def test_an_old_night_gives_its_bytes_and_changes_nothing(project, server, source):
    recipe = QUICK_NIGHTLY.replace("{path: src}", source).replace("@SALT@", "@SALT@ ${{ word }}")
    recipe = recipe.replace("cp *.whl", "test ${{ word }} = right; cp *.whl")
    repository = write_quick_nightly(project, recipe + "vars: {word: wrong}\n" + notify_to(server))
    project.build("--update", "--date", "20300101", "--set", "word=right")
    (wheel,) = project.wheels()
    repository.commit(quick_source())
    project.build("--update", "--date", "20300102", "--set", "word=right")
    project.build("--update", expect=1)
    commands = [replay_command(project, "1", "--report-dir", "night 1"), replay_command(project, "1")]

    def records():
        folders = [project.path / "public", project.path / "wheelworks-report", project.state]
        return [*map(contents, folders), project.read("wheelworks.lock"), news_at(server)]

    before = records()
    for number, command in enumerate(commands):
        assert "the same bytes as in run 1" in project.run(*command, "--out", f"again-{number}").out
        assert (project.path / f"again-{number}" / wheel.name).read_bytes() == wheel.read_bytes()
    assert records() == before


def test_a_replay_that_cannot_give_those_bytes_fails(project):
    write_quick_nightly(project)
    for expect in (0, 1):
        for name, content in quick_source().items():
            (project.path / "src" / name).write_bytes(content)
        run = project.build(*["--replay", "1"] * expect, expect=expect)
    assert "run 1 built uncommitted changes" in run.out
    assert "the wheels are not those of run 1" in run.err and "has other bytes" in run.err

    assert "cannot take --update" in project.build("--replay", "1", "--update", expect=2).err
    assert "itself a replay" in project.build("--replay", "wheelworks-replay", expect=2).err
    project.recipe("name: other" + QUICK_NIGHTLY)
    assert "run 1 built demo, and not other" in project.build("--replay", "1", expect=2).err
