"""A job that looks after itself: `notify`, --quiet=changes, upgrades, the history, and kills."""

import json
import os
import random
import re
import signal
import subprocess
import time
import zipfile
from datetime import date, timedelta

import pytest

from support.file_server import reply
from support.quick_nightly import QUICK_NIGHTLY, news_at, notify_to, quick_source, write_quick_nightly
from support.sources import Repository

pytest_plugins = ["support.fetching"]

NOTIFY = """
vars: {fault: ""}
python: [3.12]
steps:
  work: {run: "[ -z '${{ fault }}' ] || { echo 'error: ${{ fault }}'; false; } # @SALT@"}
notify:
  secrets: [HOOK]
  run: |
    python - <<'END'
    import json, os, urllib.request
    run = json.load(open(os.environ["REPORT"]))["run"]
    has_cause = "error: " in open(os.environ["SUMMARY"]).read()
    urllib.request.urlopen(f"{os.environ['HOOK']}?{run}-{os.environ['CHANGE']}-{has_cause}")
    END
"""
FROM_GIT = QUICK_NIGHTLY.replace("{path: src}", "{git: src, ref: main}")


def test_notify_and_quiet_speak_only_of_changes(project, server):
    project.recipe(NOTIFY)
    told = ["2-broke-True", "4-changed-True", "5-fixed-False", "7-broke-True"]
    for query in told:
        server.serve(f"/hook?{query}", reply(200, b""))
    server.serve("/hook", reply(200, b""))

    def night(fault, hook=f"{server.url}/hook"):
        options = ["--set", f"fault={fault}", "--quiet=changes"]
        return project.build(*options, env={"HOOK": hook, "no_proxy": "127.0.0.1"}, expect=int(bool(fault)))

    mails = [night(fault).text for fault in ["", "one", "one", "two", ""]]
    assert [bool(mail) for mail in mails] == [False, True, False, True, True]
    assert "fixed" in mails[4]

    # Its own failure hides nothing, and the news is not lost.
    both = night("three", hook=f"{server.url}/gone")
    assert "error: three" in both.out
    assert "`notify` failed" in both.err
    night("three")
    assert [each.path.partition("?")[2] for each in server.requests if "/hook" in each.path] == told


def test_news_that_nobody_got_is_repeated(project):
    project.recipe("steps: {work: {run: 'echo error: lost; false'}}")
    with open("/dev/full", "w") as full:
        project.build("--quiet=changes", stdout=full, expect=1)
    assert "error: lost" in project.build("--quiet=changes", expect=1).out
    assert not project.build("--quiet=changes", expect=1).text


def test_a_break_is_notified_although_the_history_is_damaged(project, server):
    project.recipe("steps: {work: {run: 'false'}}\n" + notify_to(server))
    project.state.mkdir()
    (project.state / "history.sqlite").write_text("damaged")
    project.build(expect=1)
    assert news_at(server) == ["broke"]


def test_a_failed_upgrade_leaves_the_lock_and_its_shell_has_the_tried_pins(project):
    # A cache keeps one failed workspace for each step's name, and other tests have the same names.
    project.use_private_cache()
    repository = write_quick_nightly(project, FROM_GIT)
    project.build()
    lock = project.read("wheelworks.lock")
    repository.commit({"state": b"error: too new"})
    trial = project.build("--upgrade", "--no-publish", expect=1)
    assert project.read("wheelworks.lock") == lock
    shell = re.search("shell: wheelworks (.*)", trial.out)[1].split()
    assert project.run(*shell, "-c", "cat state").out == "error: too new"
    project.build()

    mended = repository.commit(quick_source())
    project.build("--upgrade")
    assert mended in project.read("wheelworks.lock")


def test_a_flake_is_a_flake_although_the_wheels_have_new_dates(project):
    # No key holds $JOBS. The test also installs another recipe's nightly.
    flaky = "{requires: [core], run: 'test $JOBS -gt 1'}"
    later = "steps: {later: {needs: [wheels], run: 'test $JOBS -gt 2 # @SALT@'}}"
    write_quick_nightly(project, QUICK_NIGHTLY.replace('{run: "true", when: false}', flaky) + later)
    Repository(project.path / "core").commit(quick_source("core"))
    core = QUICK_NIGHTLY.replace("src", "core").replace("public", "other")
    project.write("core.yaml", "name: core\nimage: manylinux2014" + core)
    project.build("wheelworks.yaml", "core.yaml", "--date", "20300101", "-j1", expect=1)
    night = project.build("wheelworks.yaml", "core.yaml", "--date", "20300102", "-j2", expect=1)
    assert night.steps["demo/cp312/test"]["trend"]["state"] == "flaky"
    night = project.build("wheelworks.yaml", "core.yaml", "--date", "20300103", "-j64")
    assert night.steps["demo/later"]["trend"]["state"] == "flaky"


def test_the_history_is_filtered_and_drawn(project):
    commit = write_quick_nightly(project).git("rev-parse", "HEAD")
    project.build()
    project.write("src/state", "error: <script>alert(1)</script>")
    project.build(expect=1)
    project.write("other.yaml", "name: other\nimage: manylinux2014\nsteps: {one: {run: 'true'}}\n")
    project.build("other.yaml")

    def listed(*options):
        return [json.loads(line) for line in project.run("history", "--json", *options).out.splitlines()]

    failed, passed = listed("--recipe", "demo")
    assert (passed["commit"], failed["commit"]) == (commit, commit + "-dirty")
    assert passed["wheels"] == [
        {"file": wheel.name, "size": wheel.stat().st_size} for wheel in project.wheels()
    ]
    assert [run["result"] for run in listed("--step", "repair")] == ["blocked", "ok"]
    assert commit[:12] in project.run("history").out

    project.run("history", "--html", "--recipe", "demo")
    page = project.read("wheelworks-report/history.html")
    assert re.findall(r'<g class="(\w+)">', page.partition("demo/cp312</text>")[2])[:2] == ["ok", "failed"]
    assert "&lt;script&gt;" in page
    assert not re.search("<script|<style| style=", page)


class KilledJob:
    """A nightly with every option that removes or rewrites something, whose people are told over HTTP."""

    LASTING_FILES = 300

    def __init__(self, project, server):
        self.project, self.server = project, server
        project.use_private_cache()
        self.repository = write_quick_nightly(project, FROM_GIT + notify_to(server))
        self.lasting = project.cache / "v1/areas/caches/other@deps@0"
        self.day = date(2030, 1, 1)
        self.is_broken = False
        self.options = ["--update"]
        self.finish_night()

    def arguments(self):
        return ["build", *self.options, "--date", f"{self.day:%Y%m%d}", "--prune", "--quiet=changes"]

    def begin_night(self, is_broken, following):
        self.expected_news = {(False, True): {"broke"}, (True, False): {"fixed"}}.get(
            (self.is_broken, is_broken), set()
        )
        self.is_broken = is_broken
        self.day += timedelta(1)
        self.repository.commit(quick_source(state="error: bad state" * is_broken))
        self.options = [following, "--bisect", "--cache-limit", "1M"]
        self.heard = len(news_at(self.server))
        if not self.lasting.exists():
            self.lasting.mkdir(parents=True)
            for number in range(self.LASTING_FILES):
                (self.lasting / str(number)).write_text("x")
            os.utime(self.lasting, (0, 0))

    def check_after_kill(self):
        wheels = self.project.wheels()
        assert self.good_wheel in wheels or (wheels and not self.is_broken)
        (published,) = self.project.path.glob("public/latest/*.whl")
        assert all(zipfile.ZipFile(wheel).testzip() is None for wheel in [*wheels, published])
        if self.is_broken and "--upgrade" in self.options:
            assert self.project.read("wheelworks.lock") == self.lock
        assert not self.lasting.exists() or len(os.listdir(self.lasting)) == self.LASTING_FILES

    def finish_night(self):
        self.options = ["--update"]
        self.project.run(*self.arguments(), expect=int(self.is_broken))
        (self.good_wheel,) = self.project.wheels()
        assert self.is_broken or f"{self.day:%Y%m%d}" in self.good_wheel.name
        self.lock = self.project.read("wheelworks.lock")

    def news(self):
        return set(news_at(self.server)[self.heard :])


@pytest.mark.parametrize("kills", [4, pytest.param(200, marks=pytest.mark.slow)])
def test_kills_lose_nothing_and_leave_no_break_untold(project, server, kills):
    job = KilledJob(project, server)
    chance = random.Random(20270101)
    # How long each kind of night takes is learned on the way, so that the kills reach its last moments too.
    lengths = {}
    while kills > 0:
        kind = (job.is_broken, job.is_broken != (chance.random() < 0.8))
        job.begin_night(kind[1], chance.choice(["--update", "--upgrade"]))
        began = time.monotonic()
        process = project.start(*job.arguments(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            process.wait(chance.random() * lengths.setdefault(kind, 2.0))
            lengths[kind] = time.monotonic() - began
        except subprocess.TimeoutExpired:
            process.kill()
            lengths[kind] *= 1.05
        assert process.wait() in (-signal.SIGKILL, int(job.is_broken))
        kills -= process.returncode == -signal.SIGKILL
        job.check_after_kill()
        job.finish_night()
        assert job.news() == job.expected_news
    project.run("cache", "verify")


@pytest.mark.slow
def test_a_year_of_nights_keeps_within_its_limits(project):
    def size_of(folder):
        return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())

    project.use_private_cache()
    write_quick_nightly(project)
    project.build("--cache-limit", "1M")
    limit = size_of(project.cache) * 5 // 4 + (20 << 20)
    for night in range(365):
        (project.path / "src/data").write_bytes(night.to_bytes(2, "big") * (1 << 20))
        day = f"{date(2030, 1, 1) + timedelta(night):%Y%m%d}"
        assert "demo/cp312/build" in project.build("--date", day, "--prune", "--cache-limit", limit).changed
        assert night % 20 != 4 or size_of(project.cache) <= limit
    assert len(project.wheels()) == 1
    assert len(list(project.path.glob("public/2*"))) == 3
    assert size_of(project.state) < 10 << 20
