"""Between an edit and the next: -v, `log`, --only, --rerun, `shell -c`, and a cache that stays small."""

import os
import pty
import time

from support.harness import wait_until

STEPS = """
steps:
  first: {run: "echo one @SALT@; printf 'no end'"}
  second: {needs: [first], run: "echo two @SALT@"}
  other: {run: "echo three @SALT@"}
"""


def size_of(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())


def test_only_rerun_and_the_log_of_a_cached_step(project):
    project.recipe(STEPS)
    run = project.build("--only", "second", "-v")
    assert run.changed == {"demo/first", "demo/second"}
    assert f"demo/first | one {project.salt}\ndemo/first | no end\n" in run.out
    again = project.build("--rerun", "first")
    assert again.changed == {"demo/first", "demo/other"}
    assert "demo : second" not in again.out
    assert project.run("log", "second").out == f"two {project.salt}\n"
    assert project.run("shell", "second", "-c", "ls $IN; exit 7", expect=7).out == "first\n"
    for command in (["build", "--only"], ["build", "--rerun"], ["log"]):
        assert "secnod" in project.run(*command, "secnod", expect=2).text


def test_a_step_that_asks_the_backend_can_be_looked_into_after_it_has_answered(project):
    project.write_extension()
    project.recipe("python: [3.12]\nsource: {path: src}\nbuild: {before: 'true # @SALT@'}")
    project.build()
    assert project.run("shell", "ask-requirements", "-c", "ls demo.c").out == "demo.c\n"
    assert "demo/cp312/ask-requirements is cached" in project.run("why", "ask-requirements").out


def test_shown_and_kept_output_has_no_secrets(project):
    project.recipe('steps: {tell: {secrets: [TOKEN], run: "echo $TOKEN @SALT@"}}')
    env = {"TOKEN": "very-secret-value"}
    assert "very-secret" not in project.build("-v", env=env).text
    project.build(env=env)
    assert project.run("log", "tell").out.endswith(f"* {project.salt}\n")


def test_a_running_step_is_followed_and_its_last_line_shown(project):
    project.recipe('steps: {slow: {run: "echo early; echo latest @SALT@; sleep 600"}}')
    ours, theirs = pty.openpty()
    build = project.start("build", stdout=theirs, env={"TERM": "xterm"})
    try:
        screen = b""
        while b"demo/slow  latest" not in screen:
            screen += os.read(ours, 4096)
        follower = project.start("log", "slow", "-f")
        assert follower.stdout.readline() == "early\n"
        time.sleep(0.3)
        assert follower.poll() is None
    finally:
        build.terminate()
    os.set_blocking(ours, False)
    wait_until(lambda: build.poll() is not None, "the build to end")
    project.finish(follower)


def test_log_says_when_it_is_not_of_the_last_run(project):
    steps = "steps: {a: {run: 'echo %s @SALT@; sleep %d'}, b: {needs: [a], run: 'echo later @SALT@'}}"
    project.recipe(steps % ("yesterday", 0))
    project.build()
    assert project.run("log", "a").text == f"yesterday {project.salt}\n"
    project.recipe(steps % ("today", 600))
    build = project.start("build")
    try:
        project.wait_for_log("demo/a", "today")
    finally:
        build.kill()
        build.communicate()
    killed = project.run("log", "a")
    assert killed.out == f"today {project.salt}\n" and "killed" in killed.err
    unreached = project.run("log", "b")
    assert unreached.out == f"later {project.salt}\n" and "an earlier one, run 1" in unreached.err

    project.recipe(steps % ("tomorrow", 0))
    project.build()
    project.run("report", "1")
    assert project.run("log", "a").text == f"tomorrow {project.salt}\n"

    project.recipe(steps % ("elsewhere", 0))
    project.build("--report-dir", "other")
    assert project.run("log", "a").text == f"elsewhere {project.salt}\n"


def test_untested_wheels_are_delivered_and_not_published(project):
    project.write_extension()
    project.recipe("python: [3.12]\nsource: {path: src}\ntest: {run: 'false'}\npublish: {dir: public}\n")
    assert "--no-test leaves the wheels untested" in project.build("--no-test", "--python", "cp312").out
    assert len(project.wheels()) == 1
    project.write("wheelworks.yaml", project.read("wheelworks.yaml").replace("false", "true"))
    assert project.build("--no-publish").steps["demo/publish"]["status"] == "skipped"
    assert not (project.path / "public").exists()


def test_the_cache_grows_by_the_edit_and_not_by_the_source(project):
    project.use_private_cache()
    project.write_extension()
    (project.path / "src/data.bin").write_bytes(os.urandom(8 << 20))
    project.recipe("python: [3.12]\nsource: {path: src}\ntest: {run: ls $SOURCE}\n")
    project.build()
    before = size_of(project.cache)
    for edit in range(3):
        project.write("src/note.txt", str(edit))
        project.build()
    assert size_of(project.cache) - before < 1 << 20


def test_the_cache_keeps_to_its_size_but_spares_what_runs_need(project):
    project.use_private_cache()
    project.recipe("""
        vars: {night: 0}
        steps: {fill: {run: "head -c 20M /dev/urandom >$OUT/file; sleep ${{ night }}e-9 # @SALT@"}}
        """)
    project.build("--cache-limit", "1M")
    limit = size_of(project.cache) + (30 << 20)
    for night in (1, 2, 3):
        assert project.build("--set", f"night={night}", "--cache-limit", limit).changed == {"demo/fill"}
        assert size_of(project.cache) <= limit

    held = project.start("build", "--set", "night=600000000000", "--report-dir", "held")
    try:
        assert any("started  demo/fill" in line for line in held.stdout)
        before = size_of(project.cache / "v1/blobs")
        project.build("--set", "night=4", "--cache-limit", "1M")
        assert size_of(project.cache / "v1/blobs") > before
    finally:
        held.terminate()
        held.communicate()
    tight = project.build("--set", "night=4", "--cache-limit", "1M")
    assert not tight.changed
    assert "over --cache-limit" in tight.err
