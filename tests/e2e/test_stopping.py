"""A signal or a timeout is obeyed in every phase. The work in each test would otherwise take minutes."""

import fcntl
import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from support.harness import wait_until

HUGE = "truncate -s 400G $OUT/sparse"
# Twice what is promised, for a busy machine.
PATIENCE = 10


def has_open(process, name):
    try:
        return any(os.readlink(fd).endswith(name) for fd in Path(f"/proc/{process.pid}/fd").iterdir())
    except FileNotFoundError:
        return False


def stop_once_open(project, name, *arguments):
    process = project.start(*arguments)
    try:
        wait_until(lambda: has_open(process, name), f"wheelworks to open {name}")
        process.terminate()
        process.wait(PATIENCE)
    finally:
        process.kill()
    return project.finish(process, expect=128 + signal.SIGTERM)


def assert_wound_up(run, step):
    """The step itself stopped, and was not cut off with the process."""
    assert run.report["result"] == "cancelled"
    assert run.steps[step]["status"] == "cancelled" and run.steps[step]["key"]


def test_a_signal_stops_the_hashing_of_an_output(project):
    project.recipe(f"steps:\n  s: {{run: '{HUGE} # @SALT@'}}\n")
    assert_wound_up(stop_once_open(project, "out/sparse", "build"), "demo/s")


def test_a_timeout_stops_the_hashing_of_an_output(project):
    project.recipe(f"steps:\n  s: {{run: '{HUGE} # @SALT@', timeout: 2s}}\n")
    run = project.build(expect=1)
    assert "timed out after 2" in run.out and "while its output was being stored" in run.out
    assert run.steps["demo/s"]["failure"]["timed_out"]


def test_a_signal_stops_the_copying_of_a_source(project):
    os.truncate(project.write("src/sparse", ""), 400 << 30)
    project.recipe("steps:\n  s: {source: {path: src}, run: 'true'}\n")
    assert_wound_up(stop_once_open(project, "src/sparse", "build"), "demo/snapshot-s-source")


def test_a_signal_stops_the_wait_for_another_runs_export(project):
    project.recipe("steps:\n  s: {run: touch $OUT/f, export: true}\n")
    with project.write("wheelhouse/.wheelworks-exports/.wheelworks-turn.tmp", "").open() as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        assert_wound_up(stop_once_open(project, "exports/.wheelworks-turn.tmp", "build"), "demo/export-s")


def test_a_signal_stops_the_wait_for_the_history(project):
    project.recipe("steps:\n  s: {run: 'true'}\n")
    project.build()
    with closing(sqlite3.connect(project.state / "history.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        process = project.start("build")
        wait_until(lambda: has_open(process, "history.sqlite"), "the run to end")
        time.sleep(0.2)
        process.terminate()
        process.wait(PATIENCE)
    assert project.finish(process, expect=None).report["run"] is None


@pytest.mark.parametrize("by_timeout", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_wait_that_cannot_be_cancelled_ends_with_reports(project, by_timeout):
    """A daemon that never answers."""
    docker = project.write(
        "bin/docker", "#!/bin/sh\necho $$ > asked.new; mv asked.new asked; exec sleep 25\n", 0o755
    )
    project.recipe("steps:\n  s: {run: 'true # @SALT@'}\n")
    options = ["--engine", "docker", *["--timeout", "4s"] * by_timeout]
    process = project.start("build", *options, env={"PATH": f"{docker.parent}:{os.environ['PATH']}"})
    wait_until((project.path / "asked").exists, "the engine to be asked")
    if not by_timeout:
        process.terminate()
    process.wait(PATIENCE * (1 + by_timeout))
    os.kill(int(project.read("asked")), signal.SIGKILL)
    run = project.finish(process, expect=1 if by_timeout else 128 + signal.SIGTERM)
    assert run.report["result"] == ("failure" if by_timeout else "cancelled") and "PLAY RECAP" in run.out


def test_a_reader_that_has_stalled_does_not_keep_a_stopped_run(project):
    project.recipe("steps:\n  s: {run: 'true'}\n")
    reader, writer = os.pipe()
    os.write(writer, b"x" * fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ))
    process = project.start("build", stdout=writer)
    try:
        wait_until((project.path / "wheelworks-report/logs").exists, "the run to start")
        process.terminate()
        assert process.wait(PATIENCE) == 128 + signal.SIGTERM
    finally:
        process.kill()
        process.communicate()
        os.close(reader)
        os.close(writer)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 128 + signal.SIGTERM), (signal.SIGINT, 7)])
def test_a_shell_ends_on_any_signal_but_ctrl_c(project, number, code):
    project.recipe("steps:\n  s: {run: 'true'}\n")
    process = project.start("shell", "s", stdin=subprocess.PIPE)
    print("echo ready", file=process.stdin, flush=True)
    assert process.stdout.readline() == "ready\n"
    process.send_signal(number)
    if number == signal.SIGINT:
        print("sleep 0.3; exit 7", file=process.stdin, flush=True)
    assert process.wait(PATIENCE) == code
