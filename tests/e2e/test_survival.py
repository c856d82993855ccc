"""Kills, crowds, damage, full disks and floods."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support.harness import WHEELWORKS, Project, processes_mentioning, wait_until

WHEEL_RECIPE = """
    python: [3.12]
    source: {path: src}
    steps:
      many: {run: for i in $(seq 200); do echo $i @SALT@ > $OUT/$i; done}
      sum: {needs: [many, wheels], run: cat $IN/many/* $IN/wheels/* | sha256sum > $OUT/sum, export: true}
    """


def delivered(project):
    files = [path for path in (project.path / "wheelhouse").rglob("*") if "/.wheelworks-" not in str(path)]
    return {path.name: path.read_bytes() for path in files if path.is_file()}


def files_in(project, part):
    return set((project.cache / "v1" / part).glob("*/*"))


@pytest.fixture
def private(project):
    """A project whose wheel is built, in a cache of its own. `fresh` lists what that build added."""
    project.use_private_cache()
    project.write_extension()
    project.recipe(WHEEL_RECIPE)
    before = files_in(project, "blobs") | files_in(project, "results")
    project.build()
    project.fresh = sorted((files_in(project, "blobs") | files_in(project, "results")) - before)
    return project


def forget_build(project):
    for path in project.fresh:
        path.unlink(missing_ok=True)
    shutil.rmtree(project.path / "wheelhouse")


def processes_using(cache):
    """A sandbox's command line does not name the cache, but its mounts do."""
    found = processes_mentioning(str(cache))
    for mounts in Path("/proc").glob("[0-9]*/mountinfo"):
        with suppress(OSError):
            if f"/{cache.parent.name}/{cache.name}/v1/" in mounts.read_text():
                found.append(int(mounts.parent.name))
    return found


def test_a_sandbox_that_starts_after_its_run_was_killed_runs_nothing(project):
    late = project.write(
        "bin/bwrap",
        f"""\
        #!/bin/sh
        PATH=/usr/bin:/bin
        case "$*" in */wheelworks/script)
          touch {project.path}/waiting
          while kill -0 $PPID 2>&-; do sleep 0.01; done
          {shutil.which("bwrap")} "$@"
          echo $? > {project.path}/ended
          exit
        esac
        exec {shutil.which("bwrap")} "$@"
        """,
        mode=0o755,
    )
    project.recipe("steps:\n  s: {run: 'exit 42 # @SALT@'}\n")
    process = project.start("build", env={"PATH": f"{late.parent}:{os.environ['PATH']}"})
    wait_until((project.path / "waiting").exists, "the step to start")
    process.kill()
    process.communicate()
    wait_until(lambda: (project.path / "ended").exists() and project.read("ended"), "the sandbox to end")
    assert project.read("ended") == "1\n"


@pytest.mark.parametrize("kills", [6, pytest.param(200, marks=pytest.mark.slow)])
def test_a_killed_run_is_followed_by_a_right_one(private, kills):
    right = delivered(private)
    moments = random.Random(20261225)
    forget_build(private)
    seconds = private.build().report["seconds"]
    while kills > 0:
        forget_build(private)
        process = private.start("build", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        time.sleep(moments.uniform(0, seconds))
        process.kill()
        # A run that had already ended does not count.
        kills -= process.wait() == -signal.SIGKILL
        wait_until(lambda: not processes_using(private.cache), "its sandboxes to end", seconds=10)
        assert delivered(private).items() <= right.items()
        private.build()
        assert delivered(private) == right
        assert not list((private.cache / "v1/scratch").iterdir())
    private.run("cache", "verify")


def test_a_damaged_entry_is_rebuilt_and_never_delivered(private):
    right = delivered(private)
    wheel = private.wheels()[0].read_bytes()
    damages = {
        "the wheel": lambda data: data[::-1] if data == wheel else data,
        "every file, cut": lambda data: data[: len(data) // 2],
        "every file, same size": lambda data: data[::-1],
    }
    for name, damage in damages.items():
        for path in filter(os.path.exists, private.fresh):
            path.write_bytes(damage(path.read_bytes()))
        private.wheels()[0].unlink()
        private.build()
        assert delivered(private) == right, name

    blob = next(path for path in private.fresh if path.exists() and path.read_bytes() == wheel)
    blob.write_bytes(wheel[::-1])
    assert blob.name in private.run("cache", "verify", expect=1).out
    assert "the cache is sound" in private.run("cache", "verify").out


def crowd(project, tmp_path):
    """Eight projects with one recipe, whose steps count their runs in a lasting cache."""
    steps = "".join(
        f"  s{n}: {{needs: [{f's{n // 2}' if n > 1 else ''}], caches: [runs], export: true,"
        f" run: echo s{n} {project.salt} | tee -a $CACHES/runs/list > $OUT/file}}\n"
        for n in range(1, 8)
    )
    projects = [Project(tmp_path / f"run{n}", project.cache) for n in range(8)]
    for each in projects:
        each.recipe("steps:\n" + steps)
    return projects


def run_together(projects, *arguments):
    processes = [each.start("build", *arguments) for each in projects]
    runs = [each.finish(process) for each, process in zip(projects, processes, strict=True)]
    assert len({each.read("wheelhouse/s7/file") for each in projects}) == 1
    return runs


@pytest.fixture
def cold_with_mirror(project, tmp_path):
    """Gives the project an empty cache, and returns the options that let it fill from a folder."""
    project.recipe("steps:\n  s: {run: 'true'}\n")
    project.run("mirrors", "export", tmp_path / "mirror")
    project.cache = tmp_path / "cold"
    return [
        "--offline",
        "--mirrors",
        project.write("mirrors.yaml", f"mirrors:\n  - dir: {tmp_path / 'mirror'}\n"),
    ]


def test_eight_runs_on_one_cold_cache_run_each_step_once(project, cold_with_mirror, tmp_path):
    runs = run_together(crowd(project, tmp_path), *cold_with_mirror)
    counted = [
        line
        for file in project.cache.glob("v1/areas/caches/demo@runs@*/list")
        for line in file.read_text().splitlines()
    ]
    assert len(counted) == len(set(counted)) == 7
    changed = [name for run in runs for name in run.changed]
    assert len(changed) == len(set(changed))


def test_eight_runs_on_one_cold_cache_succeed_while_it_is_trimmed(project, cold_with_mirror, tmp_path):
    loop = (
        f'while test ! -e stop; do "{WHEELWORKS}" cache gc --max-size 0 --quiet || exit 1; sleep 0.01; done'
    )
    with subprocess.Popen(["bash", "-c", loop], cwd=tmp_path, env=project.environment()) as trimming:
        try:
            run_together(crowd(project, tmp_path), *cold_with_mirror)
        finally:
            (tmp_path / "stop").touch()
    assert trimming.returncode == 0
    project.run("cache", "gc", "--max-size", "0")
    assert ": 0 B in 0 results" in project.run("cache", "info").out


def test_a_full_disk_gives_exit_3_and_leaves_the_cache_sound(project, cold_with_mirror):
    project.recipe("""
        vars: {size: "1"}
        steps:
          fill: {run: "head -c ${{ size }} /dev/zero > $OUT/file"}
        """)
    project.cache.mkdir()
    script = """
        mount -t tmpfs -o size=40m tmpfs "$WHEELWORKS_CACHE"
        try() { "$ww" "$@" >> output 2>&1; echo -n "$? "; }
        ww=$1; shift
        try build "$@"; try cache verify
        mount -o remount,size=1500m "$WHEELWORKS_CACHE"
        try build "$@" --set size=2G; try cache verify; try build "$@"
    """
    run = project.run(*cold_with_mirror, prefix=["unshare", "-Urm", "bash", "-c", script, "bash"])
    assert run.out.split() == ["3", "0", "3", "0", "0"], project.read("output")
    assert "No space left on device" in project.read("output")


@pytest.mark.parametrize("size", ["300M", pytest.param("5G", marks=pytest.mark.slow)])
def test_a_flood_of_output_is_cut_and_takes_little_memory(project, size):
    project.recipe(
        f"steps:\n  flood: {{run: (yes a line of output || :) | head -c {size}; echo; echo the end; false}}\n"
    )
    # A small parent, because a child's peak starts from its parent's size.
    measure = (
        "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    )
    run = project.run("build", prefix=[sys.executable, "-c", measure])
    assert int(run.out.split()[-1]) < 100_000
    assert "the end" in run.out
    log = project.path / "wheelworks-report/logs/demo.flood.log"
    assert log.stat().st_size < 70 << 20
    log.unlink()
