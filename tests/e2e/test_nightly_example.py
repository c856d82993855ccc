"""examples/nightly, with the real Bazel."""

import hashlib
import json
import re
import runpy
import subprocess

import pytest

from support.harness import ROOT, WHEELWORKS, Run
from support.sources import Repository
from support.workshop import auditwheel_tag


def run_example(project, *options, expect=0):
    done = subprocess.run(
        [ROOT / "examples/nightly/run.py", project.path, *options],
        env=project.environment({"WHEELWORKS": str(WHEELWORKS)}),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == expect, done.stdout + done.stderr
    return Run(expect, done.stdout, done.stderr, json.loads(project.read("wheelworks-report/report.json")))


def test_the_pin_matches_the_download_that_the_example_serves(tmp_path):
    """A cache that has the old file would hide a stale pin from the slow test."""
    example = ROOT / "examples/nightly"
    runpy.run_path(str(example / "run.py"))["pack_dependency"](tmp_path / "tally.tar")
    digest = hashlib.sha256((tmp_path / "tally.tar").read_bytes()).hexdigest()
    assert digest in (example / "project/WORKSPACE").read_text()


@pytest.mark.slow
def test_the_job_publishes_nightly_wheels_and_the_next_night_compiles_nothing(project, tmp_path):
    first = run_example(project, "--date", "20300101")
    assert first.total("rescued") >= 1
    assert "/first/tally-1.0.tar" in first.text
    published = project.wheels("published/latest")
    assert [wheel.name.split("-")[1:3] for wheel in published] == [
        ["1.0.dev20300101", "cp311"],
        ["1.0.dev20300101", "cp312"],
        ["2.0.dev20300101", "cp313"],
    ]
    contents = [wheel.read_bytes() for wheel in published]
    assert all(auditwheel_tag(wheel) in wheel.name for wheel in published)

    assert not any(name.endswith("/build") for name in run_example(project, "--date", "20300102").changed)
    run_example(project, "--no-cache", "--python", "3.13")
    assert re.search(r"\d+ disk cache hit", project.log("wordcount/2.0-cp313/build"))

    project.run("mirrors", "export", tmp_path / "mirror")
    project.cache = tmp_path / "empty-cache"
    offline = ("--locked", "--offline", "--mirrors", tmp_path / "mirror")
    project.build(*offline, "--date", "20300101", "--out", "again", prefix=("unshare", "-Urn"))
    assert [wheel.read_bytes() for wheel in project.wheels("again")] == contents


@pytest.mark.slow
def test_a_failure_is_traced_to_its_commit_in_a_short_mail(project):
    run_example(project, "--python", "3.13")
    repository = Repository(project.path / "wordcount.git")
    source = repository.folder / "wordcount.c"
    for number in range(4):
        edit = "int broken = absent;" if number == 1 else f"/* {number} */"
        source.write_text(f"{source.read_text()}{edit}\n")
        repository.git("commit", "--all", "--message", f"change {number}")
    mail = run_example(project, "--python", "3.13", "--bisect", "--quiet", expect=1).out
    assert "(change 1) broke it" in mail
    assert re.search("compile: wordcount.c.*absent", mail)
    assert len(mail.splitlines()) <= 40
