"""A job that looks after itself: `notify`, --quiet=changes, old wheels, and the history."""

import json
import re
from datetime import date, timedelta

import pytest

from support.file_server import reply
from support.indexes import PackageIndex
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
NIGHTLY = """
python: [3.12]
source: {path: src}
build: {nightly: true, run: "[ ! -s state ] || { cat state; false; }; cp *.whl $OUT # @SALT@"}
test: {run: "true", when: false}
publish: {dir: public, keep: 3}
"""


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


def write_nightly(project):
    project.recipe(NIGHTLY)
    project.write("src/state", "")
    (project.path / "src/demo-1.0-py3-none-any.whl").write_bytes(PackageIndex.wheel_of("demo", "1.0"))


def test_old_wheels_are_named_and_pruned_and_the_date_names_the_set(project):
    write_nightly(project)
    project.build("--date", "20300101")
    assert (project.path / "public/latest").resolve().name == "2030-01-01"
    assert (
        "older wheels, which --prune removes: demo-1.0.dev20300101" in project.build("--date", "20300102").out
    )
    project.write("wheelhouse/demo-0.9-py3-none-any.whl", "the user's")
    project.build("--date", "20300103", "--prune")
    assert [wheel.name.split("-")[1] for wheel in project.wheels()] == ["0.9", "1.0.dev20300103"]


def test_the_history_is_filtered_and_drawn(project):
    write_nightly(project)
    commit = Repository(project.path / "src").commit({})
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


@pytest.mark.slow
def test_a_year_of_nights_keeps_within_its_limits(project):
    def size_of(folder):
        return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())

    project.use_private_cache()
    write_nightly(project)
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
