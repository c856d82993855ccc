"""The command that `report` prints gives that night's bytes, and is no night itself."""

import re
import shlex

import pytest

from support.indexes import PackageIndex
from support.quick_nightly import QUICK_NIGHTLY, news_at, notify_to, quick_source, write_quick_nightly
from support.sources import Repository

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
        folders = [project.path / "public", project.path / "wheelworks-report", project.state, wheel.parent]
        return [*map(contents, folders), project.read("wheelworks.lock"), news_at(server)]

    before = records()
    for command, out in zip(
        [commands[0], [*commands[1], "--out", "again"]],
        ["wheelworks-replay/wheelhouse", "again"],
        strict=True,
    ):
        recap = project.run(*command).out
        assert "the same bytes as in run 1" in recap and "warning" not in recap
        assert (project.path / out / wheel.name).read_bytes() == wheel.read_bytes()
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


def test_the_nights_pins_bind(project, server, tmp_path):
    project.use_private_cache()
    index = PackageIndex(server, tmp_path)
    for version in ("1.0", "2.0"):
        index.add_wheel("plumage", version)
    step = "{each: python, requires: [plumage], constraints: [pins.txt], run: 'false'}"
    project.recipe(f"python: [3.12]\nsteps: {{check: {step}}}")
    project.write("pins.txt", "# none")
    project.build(env=index.env, expect=1)
    project.write("pins.txt", "plumage<2")
    assert (
        "no longer asks for what run 1 pinned" in project.build("--replay", "1", env=index.env, expect=2).err
    )

    project.write("pins.txt", "plumage>2")
    assert project.build(env=index.env, expect=None).report["result"] == "failure"
    index.add_wheel("plumage", "3.0")
    assert "so they are today's" in project.build("--replay", "2", env=index.env, expect=1).out


def test_a_step_with_the_network_runs_only_when_it_is_named(project, server):
    upload = notify_to(server).removeprefix("notify: ").replace("$CHANGE", "upload").strip()
    project.recipe(f"steps: {{upload: {{network: true, cache: false, run: {upload}}}}}")
    project.build()
    assert "`upload` is skipped" in project.build("--replay", "1").out
    assert news_at(server) == ["upload"]
    project.build("--replay", "1", "--rerun", "upload")
    assert news_at(server) == ["upload"] * 2


def test_a_checkout_is_not_rewound_without_its_included_files(project):
    recipe = QUICK_NIGHTLY.replace("{path: src}", "{path: src, include: [made]}")
    repository = write_quick_nightly(project, recipe)
    repository.commit({".gitignore": b"made"})
    project.write("src/made", "by a tool")
    project.build()
    assert "the same bytes" in project.build("--replay", "1").out
    repository.commit(quick_source())
    assert "takes files that no commit holds" in project.build("--replay", "1", expect=2).err


def test_a_project_without_a_recipe_is_rewound_unless_its_settings_have_changed(project):
    project.write_extension()
    settings = (
        project.read("src/pyproject.toml") + '[tool.cibuildwheel]\nmanylinux-x86_64-image = "manylinux2014"\n'
    )
    repository = Repository(project.path / "src")
    repository.commit({"pyproject.toml": settings.encode()})
    project.build("src", "--python", "3.12")
    repository.commit({"later": b""})
    assert "the same bytes" in project.build("--replay", "1").out
    repository.commit({"pyproject.toml": (settings + 'before-build = "true"').encode()})
    assert "settings have changed" in project.build("--replay", "1", expect=2).err


def test_a_library_and_a_step_in_the_sources_checkout_are_rewound_with_it(project):
    parts = """
libraries: {answer: {source: {path: src/vendor}, run: "! grep fault state && touch $PREFIX/made # @SALT@"}}
steps: {check: {source: {path: src/checks}, run: "! grep fault state # @SALT@"}}
"""
    repository = write_quick_nightly(
        project, QUICK_NIGHTLY.replace("{path: src}", "{path: src/python}") + parts
    )
    repository.commit({f"python/{name}": content for name, content in quick_source().items()})
    repository.commit({"vendor/state": b"good", "checks/state": b"good"})
    project.build()
    repository.commit({"vendor/state": b"error: a fault", "checks/state": b"error: a fault"})
    culprit = repository.git("rev-parse", "HEAD")
    repository.commit({"python/later": b""})
    failed = project.build("--bisect", expect=1)
    assert f"commit {culprit[:12]}" in failed.out and "broke it" in failed.out
    assert "the same bytes" in project.build("--replay", "1").out

    repository.commit({"vendor/state": b"mended", "checks/state": b"mended"})
    steps = project.build("--replay", "2", expect=1).steps
    assert [steps[name]["status"] for name in steps if name.endswith("/answer")] == ["failed"]

    project.write("src/vendor/state", "uncommitted")
    project.build()
    assert "run 3 built uncommitted changes" in project.build("--replay", "3").out


def test_local_files_that_cannot_be_rewound_must_be_as_they_were(project):
    project.recipe(
        "steps: {check: {source: {path: ., exclude: ['*.patch'], patches: [fix.patch]}, run: 'true'}}"
    )
    patch = "--- a/state\n+++ b/state\n@@ -1 +1 @@\n-old\n+new\n"
    project.write("fix.patch", patch)
    project.write("state", "old\n")
    project.build()
    project.build("--replay", "1")
    project.write("fix.patch", patch.replace("new", "newer"))
    assert "changed since the replayed run: fix.patch" in project.build("--replay", "1", expect=2).err
    project.write("fix.patch", patch)
    project.write("later", "a file")
    assert "changed since the replayed run: check source" in project.build("--replay", "1", expect=2).err


def test_a_second_records_own_checkout_must_be_as_it_was(project):
    first, second = (Repository(project.path / name) for name in ("one", "two"))
    for repository in (first, second):
        repository.commit(quick_source())
    project.recipe(
        QUICK_NIGHTLY.replace("{path: src}", '{path: "${{ dir }}"}') + "\nmatrix: [{dir: one}, {dir: two}]"
    )
    project.run("build", expect=None)
    second.commit({"later": b""})
    assert "have changed since the replayed run" in project.build("--replay", "1", expect=2).err
