"""What a nightly job's reader is told: what broke, whether it is new, and how to get at it."""

import json
import shutil
import sqlite3

import pytest

from support.file_server import git_backend, reply

pytest_plugins = ["support.nightly"]


def test_five_nights(night, service):
    good = night.commit_extension()
    service.otherwise = git_backend(night.path)
    url = service.serve("/service", b"up")
    night.recipe(f"""
        python: [3.12, 3.13]
        source: {{git: [{service.url}/repository, {night.repository}], ref: main}}
        test:
          network: true
          retries: 1
          run: python -c "import night_owl, urllib.request as r; r.urlopen('{url}')"
    """)
    assert night.output("build", "--update", "--quiet") == ""

    bad = night.commit("Tidy the includes", {"owl.c": night.module.replace("#include <stdbool.h>\n", "")})
    service.otherwise = reply(404)
    mail = night.output("build", "--update", "--quiet", expect=1)
    lines = mail.splitlines()
    assert lines[0] == "Run 2 of owl failed in 2 steps."
    assert lines[2] == "FAILED owl/cp312/build, owl/cp313/build"
    assert lines[3] == "  compile: owl.c:4:3: error: unknown type name 'bool'"
    assert lines[4] == "  new: last good run 1. Changed since:"
    assert lines[5] == f"    source: commit {good[:12]} -> {bad[:12]} (Tidy the includes)"
    assert "  shell: wheelworks shell owl/cp312/build" in lines
    assert (
        mail.index(f"{service.url}/repository") > mail.index("Mirrors that failed") > mail.index("PLAY RECAP")
    )
    assert len(lines) < 50

    assert "  still failing since run 2;" in night.output("build", "--update", "--quiet", expect=1)

    night.commit("Mend the includes", {"owl.c": night.module + "// mended\n"})
    recap = night.output("build", "--update")
    assert "owl/cp312/build, owl/cp313/build: fixed: it had failed since run 2" in recap
    assert f"{service.url} keeps failing: in 3 runs since run 2" in recap

    service.serve("/service", reply(503), b"up")
    recap = night.output("build", "--update", "--no-cache", "--python", "3.12")
    assert "RETRIED owl/cp312/test\n" in recap and "503" in recap and "  flaky: " in recap

    runs = [json.loads(line) for line in night.output("history", "--json").splitlines()][::-1]
    assert [run["result"] for run in runs] == ["success", "failure", "failure", "success", "success"]
    assert [run["summary"].split(":")[0] for run in runs] == ["", "new", "still failing", "fixed", "flaky"]

    # The second night again, from its saved lock, though the branch has moved on.
    again = night.output("report", "2", "--report-dir", "night-2")
    assert "\n".join(lines[2:6]) in again and "  log: " not in again
    assert json.loads((night.path / "night-2/report.json").read_text())["run"] == 2
    assert lines[3] in night.output("build", "--replay", "night-2", "--python", "3.12", expect=1)


def test_a_crashed_test_shows_its_native_and_python_stacks(night):
    crash = """
namespace grid {
struct Cell { int* place; __attribute__((noinline)) int value(int at) { return place[at]; } };
__attribute__((noinline)) static int sum(Cell& cell) { return cell.value(1) + 1; }
Cell empty;
}
"""
    code = night.module.replace("#include <stdbool.h>\n", crash).replace("? 42", "? grid::sum(grid::empty)")
    night.commit_extension(source="owl.cpp", code=code)
    night.commit("Test", {"test_owl.py": "import night_owl\ndef test_answer():\n    night_owl.answer()\n"})
    night.recipe("""
        python: [3.12]
        source: {path: repository}
        test: {requires: [pytest], run: pytest $SOURCE/test_owl.py}
    """)
    recap = night.output("build", expect=1)
    assert "  crash: " in recap
    assert "#0 grid::Cell::value(int)" in recap and "#1 grid::sum(grid::Cell&)" in recap
    assert 'test_owl.py", line 3 in test_answer' in recap


def test_a_quarantined_step_fails_only_the_other_targets(night):
    quarantine = {"reason": "races on 3.13", "when": "python == 3.13"}
    night.steps(
        check={
            "run": "echo 'FAIL: test_x (t.T)'; false",
            "each": "python",
            "python": ["3.12", "3.13"],
            "quarantine": quarantine,
        }
    )
    recap = night.output("build", "--python", "3.13")
    assert "QUARANTINED owl/cp313/check\n  test: FAIL: test_x (t.T)\n  quarantined: races on 3.13\n" in recap
    assert "FAILED owl/cp312/check\n" in night.output("build", expect=1)


def test_history_is_apart_from_the_cache_and_says_that_the_recipe_changed(night):
    night.steps(check="true")
    night.run("build")
    night.steps(check="false")
    assert "new: last good run 1. Changed since:\n    the recipe was edited\n" in night.output(
        "build", expect=1
    )
    night.cache = night.path / "empty"
    shutil.rmtree(night.reports)
    assert "the recipe was edited" in night.output("report")
    assert night.report()["run"] == 2
    assert "no run 9" in night.output("report", "9", expect=2)


@pytest.mark.parametrize("fault", ["damaged", "later schema"])
def test_an_unusable_history_is_left_alone_and_stops_no_build(night, fault):
    night.steps(check="true")
    night.state.mkdir()
    file = night.state / "history.sqlite"
    if fault == "damaged":
        file.write_bytes(b"not a database" * 100)
    else:
        sqlite3.connect(file).execute("PRAGMA user_version = 99").connection.close()
    before = file.read_bytes()
    assert f"this run is not in the history: {file}" in night.output("build", "--quiet")
    assert night.report()["result"] == "success" and night.report()["run"] is None
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("keys", "kind"),
    [
        ("test: {run: 'echo error: x; sleep 600', timeout: 200ms}", "timeout"),
        ("build: {max_size: 100}", "policy"),
        ("build: {env: {LDFLAGS: -z execstack}}", "policy"),
    ],
)
def test_a_fault_that_wheelworks_finds_itself_gets_its_kind(night, keys, kind):
    night.write_extension()
    night.recipe("python: [3.12]\nsource: {path: src}\n" + keys)
    assert f"\n  {kind}: " in night.output("build", "--quiet", expect=1)
