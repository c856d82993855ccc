"""What makes a step run again, what does not, and how a developer finds out."""

import os
import subprocess
import time

import pytest

from support.harness import Project

RECIPE = """
    vars: {word: one}
    steps:
      first: {run: echo first > $OUT/file}
      step:
        needs: [first]
        source: {path: src, patches: [fix.patch]}
        env: {SETTING: a}
        run: echo ${{ word }} @SALT@
    """
PATCH = "--- a/patched\n+++ b/patched\n@@ -1 +1 @@\n-old\n+new\n"


@pytest.fixture
def built(project):
    project.recipe(RECIPE)
    project.write("src/file", "content")
    project.write("src/patched", "old\n")
    project.write("fix.patch", PATCH)
    assert "demo/step" in project.build().changed
    return project


def replace(name, old, new):
    return lambda project: project.write(name, project.read(name).replace(old, new))


def in_recipe(old, new):
    return replace("wheelworks.yaml", old, new)


CHANGES = {
    "script": (in_recipe("run: echo $", "run: echo more $"), "script changed"),
    "variable": (in_recipe("word: one", "word: two"), "+ echo two"),
    "environment": (in_recipe("SETTING: a", "SETTING: b"), "variable SETTING changed"),
    "network": (in_recipe("    env:", "    network: true\n    env:"), "network changed"),
    "image": (in_recipe("manylinux2014", "manylinux_2_28"), "input 'image'"),
    "tools": (in_recipe("steps:", "tools: [ccache]\nsteps:"), "input 'tools' was added"),
    "need": (in_recipe("echo first", "echo other"), "+ echo other"),
    "content": (replace("src/file", "content", "CONTENT"), "file: changed"),
    "new file": (lambda project: project.write("src/deep/new", ""), "deep/new: added"),
    "removed file": (lambda project: (project.path / "src/file").unlink(), "file: removed"),
    "exec bit": (lambda project: (project.path / "src/file").chmod(0o755), "file: made executable"),
    "symlink": (lambda project: (project.path / "src/link").symlink_to("file"), "link: added"),
    "patch": (replace("fix.patch", "+new", "+newer"), "patched: changed"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_each_input_alone_makes_a_miss_that_why_names(built, change):
    edit, explanation = CHANGES[change]
    edit(built)
    assert "demo/step" in built.build().changed
    assert explanation in built.run("why", "step").out


def test_what_a_step_cannot_see_leaves_a_hit(built, tmp_path):
    os.utime(built.path / "src/file", (0, 0))
    (built.path / "src/patched").chmod(0o600)
    in_recipe("    env:", "    timeout: 1h\n    retries: 2\n    cpus: 2\n    env:")(built)
    assert built.build("-j", "7", env={"BUILD_NUMBER": "1234", "CFLAGS": "-O0"}).total("changed") == 0
    moved = Project(built.path.rename(tmp_path / "moved"))
    assert moved.build("--out", "elsewhere").total("changed") == 0


def test_why_also_answers_before_the_run(built):
    assert "is cached" in built.run("why", "demo/step").out
    built.write("src/file", "edited")
    assert "file: changed" in built.run("why", "step").out


def test_an_edit_that_keeps_size_and_time_is_seen(built):
    # Until a file is this old, it is read again anyway.
    time.sleep(3.1)
    built.build()
    file = built.path / "src/file"
    before = file.stat()
    file.write_text("CONTENT")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "demo/step" in built.build().changed


def test_an_edit_during_a_step_does_not_reach_it(project):
    project.write("src/file", "A")
    project.recipe("""
        name: demo-@SALT@
        steps:
          copy:
            source: {path: src}
            caches: [gate]
            run: echo paused @SALT@; until test -e $CACHES/gate/open; do sleep 0.02; done; cp file $OUT
            export: true
        """)
    process = project.start("build")
    project.wait_for_log(f"demo-{project.salt}/copy", "paused")
    project.write("src/file", "B")
    next(project.cache.glob(f"v1/areas/caches/demo-{project.salt}@gate@*")).joinpath("open").touch()
    project.finish(process)
    project.write("src/file", "A")
    assert project.build().total("changed") == 0
    assert project.read("wheelhouse/copy/file") == "A"


def test_a_snapshot_leaves_out_what_git_ignores_and_what_wheelworks_writes(project):
    for name in ("tracked", "untracked", "debris.o", "forced.o", "nested/inner", "pkg/__pycache__/x.pyc"):
        project.write(name, "@SALT@")
    project.write(".gitignore", "*.o\n")
    for command in ("init -q", "add -f tracked forced.o", "init -q nested"):
        subprocess.run(["git", *command.split()], cwd=project.path, check=True)
    script = "find . -name .git -prune -o -type f -print | sort > $OUT/files"
    project.recipe(f"steps:\n  list: {{source: {{path: .}}, run: {script}, export: true}}\n")
    project.build()
    expected = ["./.gitignore", "./forced.o", "./nested/inner", "./tracked", "./untracked"]
    assert project.read("wheelhouse/list/files").split() == expected
    assert project.build().total("changed") == 0


def test_shell_finds_a_failed_steps_work(project, tmp_path):
    project.write(
        "other.yaml",
        """
        name: demo-@SALT@
        image: manylinux2014
        steps:
          first: {run: echo input > $OUT/file}
          broken: {needs: [first], run: echo half done > work; false}
        """,
    )
    name = f"demo-{project.salt}/broken"
    assert f"wheelworks shell {name}" in project.build("other.yaml", expect=1).out
    shell = project.run("shell", name, stdin="cat work $IN/first/file; exit 7", expect=7, cwd=tmp_path)
    assert shell.out == "half done\ninput\n"
    assert project.run("shell", "first", stdin="ls -A; echo $OUT").out == "/build/out\n"


@pytest.mark.parametrize(("script", "code"), [("echo new > work; false", 1), ("'true'", 0)])
def test_a_later_run_leaves_an_open_shell_its_files(project, script, code):
    project.use_private_cache()
    project.recipe("steps:\n  s: {run: echo old > work; false}\n")
    project.build(expect=1)
    shell = project.start("shell", "s", stdin=subprocess.PIPE)
    print("echo edited >> work; echo ready", file=shell.stdin, flush=True)
    assert shell.stdout.readline() == "ready\n"
    project.recipe(f"steps:\n  s: {{run: {script}}}\n")
    project.build(expect=code)
    assert shell.communicate("cat work\n")[0] == "old\nedited\n"
    assert project.run("shell", "s", stdin="cat work; true").out == ("new\n" if code else "")
