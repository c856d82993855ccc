"""The .git that a build gets, and how a checkout is recorded."""

import json
import os
import shutil

import pytest

from support.checkouts import commit, git, write
from support.harness import NOBODY
from support.locks import Lock

QUESTIONS = [
    "describe --dirty",
    "describe --tags --always --long",
    "rev-list --count HEAD",
    "rev-parse --abbrev-ref HEAD",
    "log -3 --format=%H,%ct,%s",
    "log -1 --format=%H -- a",
    "ls-files --recurse-submodules",
    "status --porcelain",
    "diff --stat HEAD",
    "tag --merged",
]


@pytest.fixture
def src(project):
    folder = project.path / "src"
    write(folder, {"a": project.salt, "b/c d": "1", "large": "x" * 200_000, ".gitignore": "*.mo"})
    return folder


def ask(project, source, questions, *options, **more):
    script = "".join(f"git {question} >> $OUT/said\n" for question in questions)
    project.recipe(f"steps: {json.dumps({'ask': {'source': source, 'run': script, 'export': True}})}")
    run = project.build(*options, **more)
    return project.read("wheelhouse/ask/said").split() if run.code == 0 else run.text


def on_host(folder, questions):
    return " ".join(git(folder, *question.split()) for question in questions).split()


@pytest.mark.parametrize(
    "state",
    [
        "clean",
        "edited",
        "deleted",
        "staged",
        "untracked",
        "detached",
        "shallow",
        "sha256",
        "crlf",
        "worktree",
    ],
)
def test_git_answers_as_on_the_host(project, src, tmp_path, state):
    git(src, "init", "-q", *(["--object-format=sha256"] if state == "sha256" else []))
    commit(src, "v1.0")
    write(src, {"a": "second\n"})
    commit(src, "v1.1")
    commit(src)
    if state in ("shallow", "crlf", "worktree"):
        origin = src.rename(tmp_path / "origin")
        copy = {
            "shallow": ["clone", "-q", "--depth=2", origin.as_uri(), src],
            "crlf": ["clone", "-q", "-c", "core.autocrlf=true", origin, src],
            "worktree": ["worktree", "add", "-q", src],
        }
        git(origin, *copy[state])
    if state in ("edited", "staged", "untracked"):
        write(src, {"a" if state == "edited" else "new": "third\n"})
    if state == "deleted":
        (src / "a").unlink()
    if state in ("staged", "detached"):
        git(src, *(["add", "new"] if state == "staged" else ["checkout", "-q", "HEAD~"]))
    write(src, {"de.mo": ""})
    assert ask(project, {"path": "src", "include": "*"}, QUESTIONS) == on_host(src, QUESTIONS)


def test_the_pack_and_the_index_are_sound(project, src):
    commit(src, "v1")
    assert "missing" not in ask(
        project, {"path": "src"}, ["fsck --full --strict", "verify-pack .git/objects/pack/*.idx"]
    )


def test_submodules_have_their_own(project, src, tmp_path):
    write(tmp_path / "library", {"t": ""})
    commit(tmp_path / "library", "v7")
    git(src, "init", "-q")
    git(src, "submodule", "-q", "add", tmp_path / "library", "lib")
    commit(src, "v1")
    questions = ["describe --dirty", "-C lib describe", "ls-files --recurse-submodules", "submodule status"]
    for source in ({"path": "src"}, {"git": "src"}):
        assert ask(project, source, questions) == on_host(src, questions)
    write(src, {"lib/t": "edited"})
    assert ask(project, {"path": "src"}, ["describe --dirty"]) == ["v1-dirty"]


def test_what_wheelworks_leaves_out_or_patches_does_not_make_it_dirty(project, src):
    commit(src, "v1")
    project.write("fix.patch", "--- a/.gitignore\n+++ b/.gitignore\n@@ -0,0 +1 @@\n+*.o\n")
    project.write("add.patch", "--- /dev/null\n+++ b/added\n@@ -0,0 +1 @@\n+new\n")
    write(src, {"mine": ""})
    source = {"path": "src", "exclude": "large", "patches": ["fix.patch", "add.patch"]}
    questions = ["describe --dirty", "diff-index --quiet HEAD", "ls-files added mine", "status --short"]
    assert ask(project, source, questions) == ["v1", "added", "??", "mine"]
    assert ask(project, source, ["--version >/dev/null; echo >> a; git describe --dirty"]) == ["v1-dirty"]


@pytest.mark.parametrize("kind", ["path", "git"])
def test_every_step_has_the_history_unless_its_source_declines(project, src, kind):
    commit(src, "v1")
    steps = {
        "without": {"source": {kind: "src", "history": False}, "run": "test ! -e .git"},
        "with": {"source": {kind: "src"}, "run": "$(echo tig | tr tg gt) describe"},
    }
    project.recipe(f"steps: {json.dumps(steps)}")
    project.build()
    assert project.log("demo/with") == "v1\n"
    commit(src)
    assert project.build("--update").changed & {"demo/with", "demo/without"} == {"demo/with"}


def test_a_pinned_history_outlives_new_tags_and_its_repository(project, src):
    commit(src, "v1")
    commit(src)
    (described,) = ask(project, {"git": "src"}, ["describe"])
    git(src, "tag", "-a", "-m", "later", "v2")
    whole = project.read("wheelworks.lock")
    project.run("mirrors", "export", "mirror")

    def ask_on_a_new_machine(*options):
        shutil.rmtree(project.path / "cache", ignore_errors=True)
        project.use_private_cache(project.path / "cache")
        return ask(project, {"git": "src"}, ["describe"], "--locked", "--mirrors", "mirror", *options)

    Lock(whole).remove(kind="history").remove(kind="image", purpose="git").save(project)
    assert "wheelworks lock" in project.build("--locked", expect=2).text
    project.run("lock")
    assert ask_on_a_new_machine() == [described]

    project.write("wheelworks.lock", whole)
    shutil.rmtree(src)
    assert ask_on_a_new_machine("--offline") == [described]


def test_a_dirty_checkout_is_not_recorded_as_its_commit(project):
    project.write_extension(".")
    project.recipe("python: [3.12]\nsource: {path: .}\npublish: {dir: public}")
    head = commit(project.path)

    def recorded():
        (recipe,) = project.build().report["recipes"]
        assert (
            json.loads(project.read("public/latest/provenance.json"))["commit"]
            == recipe["pins"]["source: commit"]
        )
        return recipe["pins"]["source: commit"]

    # The lock, the reports and the wheels are not the source.
    assert [recorded(), recorded()] == [head, head]
    project.write("new.txt", "in the wheel")
    assert recorded() == head + "-dirty"
    head = commit(project.path)
    assert recorded() == head
    project.write("new.txt", "edited")
    assert recorded() == head + "-dirty"


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a checkout away")
def test_the_filters_of_another_users_checkout_are_not_run(project, src):
    write(src, {".gitattributes": "a filter=spy"})
    commit(src, "v1")
    git(src, "config", "filter.spy.clean", f"touch {project.path}/ran; cat")
    os.utime(src / "a", (0, 0))
    os.chown(src / ".git", NOBODY, NOBODY)
    assert ask(project, {"path": "src"}, ["describe --dirty"]) == ["v1"]
    assert not (project.path / "ran").exists()


def test_a_clone_in_an_ignored_folder_answers_for_itself(project, src):
    write(src, {".gitignore": "clone\n", "a": ""})
    commit(src, "v8")
    write(src / "clone", {"b": ""})
    commit(src / "clone", "v3")
    assert ask(project, {"path": "src", "include": ["*"]}, ["-C clone describe --tags"]) == ["v3"]
