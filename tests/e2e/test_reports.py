"""The progress lines and the report folder, as other programs read them."""

import contextlib
import functools
import html.parser
import http.server
import json
import os
import pty
import re
import subprocess
import threading

import junitparser
import pytest

pytest_plugins = ["support.nightly"]

HOSTILE = (
    r"for byte in $(seq 0 255); do printf \\$(printf %o $byte); done; echo; "
    r"printf 'a.c:1:1: error: <script>]]></failure>\0\033[31m\357\277\276\377 & \"end\"\n'; false"
)
SHOWN = "a.c:1:1: error: <script>]]></failure>" + "\ufffd" * 5 + ' & "end"'


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_a_log_full_of_control_bytes_stays_text_in_every_report(night):
    night.steps(good="sleep 0.1", bad=HOSTILE, late={"run": "true", "needs": ["bad"]})
    recap = night.output("build", expect=1)
    assert f"compile: {SHOWN}" in recap and not re.search("[\0-\x08\x0b-\x1f]", recap)
    assert night.step("owl/bad")["cause"]["text"] == SHOWN
    assert b"\0\x01\x02" in (night.reports / "logs/owl.bad.log").read_bytes()

    (suite,) = junitparser.JUnitXml.fromfile(str(night.reports / "junit.xml"))
    cases = {case.name: case for case in suite}
    assert (suite.tests, suite.failures, suite.skipped) == (len(cases), 1, 1)
    assert cases["owl/good"].is_passed and cases["owl/good"].time >= 0.1 and cases["owl/late"].is_skipped
    assert (cases["owl/bad"].result[0].type, cases["owl/bad"].result[0].message) == ("compile", SHOWN)

    page = Page(night.reports / "index.html")
    assert SHOWN in page.text and "svg" in page.tags and not page.tags & {"script", "style"}
    assert "style" not in dict(page.attributes)
    links = {value for name, value in page.attributes if name == "href"}
    assert {"logs/owl.bad.log", "report.css", "owl.used.lock"} <= links
    assert all((night.reports / link).is_file() for link in links)


def test_report_json_and_the_trace_say_what_each_step_cost(night):
    hungry = "text=$(head -c 30000000 /dev/zero | tr '\\0' x)"
    night.steps(first=hungry, second={"run": "sleep 0.2", "needs": ["first"], "network": True})
    night.run("build")
    first, second = night.step("owl/first"), night.step("owl/second")
    assert first["cpu_seconds"] > 0.01 and first["peak_memory"] > 30e6 > second["peak_memory"]
    assert first["not_hermetic"] is None and "network" in second["not_hermetic"]
    assert night.report()["critical_path"][-2:] == ["owl/first", "owl/second"]
    slices = {
        event["name"]: event
        for event in json.loads((night.reports / "trace.json").read_text())["traceEvents"]
    }
    assert slices["owl/first"]["ts"] + slices["owl/first"]["dur"] <= slices["owl/second"]["ts"]
    assert slices["owl/second"]["dur"] >= 200_000


def test_the_manual_names_every_field_of_report_json(night, pytestconfig):
    night.steps(bad="echo error: x; false")
    night.run("build", expect=1)
    step = night.step("owl/bad")
    manual = (pytestconfig.rootpath / "docs/reports.md").read_text()
    for fields in (
        night.report(),
        night.report()["recipes"][0],
        step,
        step["failure"],
        step["cause"],
        step["trend"],
    ):
        assert [field for field in fields if f"`{field}`" not in manual] == []


def test_plain_progress_is_flushed_and_silent_about_cache_hits(night):
    night.steps(quick="true")
    night.run("build")
    night.steps(quick="true", slow="sleep 600")
    process = night.start("build")
    while (line := process.stdout.readline()) != "started  owl/slow\n":
        assert line and "owl/quick" not in line


def test_a_terminal_gets_live_lines_that_leave_no_trace(night):
    night.steps(slow="sleep 0.6")
    ours, theirs = pty.openpty()
    process = night.start("build", stdout=theirs, env={"TERM": "xterm", "NO_COLOR": "1"})
    os.close(theirs)
    output = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while piece := terminal.read(4096):
            output += piece
    assert process.wait() == 0 and re.search(rb"\d\.\ds owl/slow", output)
    screen = []
    for up, line in re.findall(r"(?:\r\x1b\[(\d+)A\x1b\[J)?(.*?)\r\n", output.decode()):
        screen = [*screen[: len(screen) - int(up or 0)], line]
    assert not any("running" in line or "\x1b" in line for line in screen)
    assert sum(line.startswith("changed  owl/slow") for line in screen) == 1


def test_old_logs_go_and_other_files_stay(night):
    night.steps(old="echo old")
    night.run("build")
    (night.reports / "notes.txt").write_text("mine")
    night.steps(new="echo new")
    before = night.report()
    night.run("lock")
    assert night.report() == before and (night.reports / "logs/owl.old.log").exists()
    night.run("build")
    assert [log.name for log in night.reports.glob("logs/*.log")] == ["owl.new.log"]
    assert (night.reports / "notes.txt").exists() and night.report()["run"] == 2


def test_runs_that_share_a_report_folder_keep_their_own_logs_and_numbers(night):
    night.steps(bad="sleep 0.3; echo 'a.c:1:1: error: x'; false")
    night.run("lock")
    processes = [night.start("build", "--quiet") for _ in range(4)]
    mails = [process.communicate()[0] for process in processes]
    assert sorted(mail.split()[1] for mail in mails) == ["1", "2", "3", "4"]
    assert all("compile: a.c:1:1: error: x" in mail for mail in mails)
    assert night.report()["result"] == "failure"


def test_reports_that_cannot_be_written_fail_the_run_after_its_recap(night):
    night.steps(good="true")
    (night.reports / "junit.xml").mkdir(parents=True)
    output = night.output("build", expect=3)
    assert "PLAY RECAP" in output and "the reports were not written" in output


class JenkinsHandler(http.server.SimpleHTTPRequestHandler):
    def end_headers(self):
        policy = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';"
        self.send_header("Content-Security-Policy", policy)
        super().end_headers()

    def log_request(self, code="-", size="-"):
        self.server.served.append((self.path, code))


@pytest.mark.slow
def test_chromium_blocks_nothing_of_the_page_under_jenkins_policy(night):
    night.steps(good="true", bad=HOSTILE)
    night.run("build", expect=1)
    handler = functools.partial(JenkinsHandler, directory=night.reports)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.served = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = ["--headless", "--no-sandbox", "--enable-logging=stderr", "--dump-dom", "--no-proxy-server"]
        flags += [
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            f"--user-data-dir={night.path}/browser",
        ]
        url = f"http://127.0.0.1:{server.server_port}/index.html"
        browser = subprocess.run(["chromium", *flags, url], capture_output=True, text=True, timeout=120)
        server.shutdown()
    assert "&lt;script&gt;" in browser.stdout and ("/report.css", 200) in server.served
    assert "Content Security Policy" not in browser.stderr


def test_a_test_that_the_runs_deadline_cuts_keeps_its_cases(project):
    project.write_extension()
    script = """echo '<testsuite><testcase name="@SALT@"/></testsuite>' >$OUT/r.xml; echo asleep; sleep 600"""
    project.recipe(f"python: [3.12]\nsource: {{path: src}}\ntest:\n  run: {script}\n")
    project.build("--no-test")
    # A busy machine may need longer to come to the script.
    for limit in ("3s", "12s", "48s"):
        if "asleep" in project.build("--timeout", limit, expect=1).text:
            break
    assert f'name="{project.salt}"' in project.read("wheelworks-report/junit.xml")


def test_a_tests_own_cases_join_junit_xml_when_it_fails_and_when_it_is_cached(project):
    def own_cases(folder="wheelworks-report"):
        suites = junitparser.JUnitXml.fromfile(str(project.path / folder / "junit.xml"))
        (suite,) = (suite for suite in suites if suite.name == "demo/cp312/test cases")
        return {f"{case.classname}.{case.name}": case.is_passed for case in suite}

    project.write_extension()
    project.recipe("""
        python: [3.12]
        source: {path: src}
        vars: {fault: ''}
        test:
          run: |
            echo '<testsuite><testcase classname="t" name="a">${{ fault }}</testcase></testsuite>' >$OUT/r.xml
            ! grep -q failure $OUT/r.xml
    """)
    project.build("--set", "fault=<failure/>", expect=1)
    assert own_cases() == {"demo.cp312.t.a": False}
    project.run("report")
    assert own_cases() == {"demo.cp312.t.a": False}
    project.run("report", "wheelworks-report", "--report-dir", "merged")
    assert own_cases("merged") == {"demo.cp312.t.a": False}

    project.build()
    assert not project.build().changed
    assert own_cases() == {"demo.cp312.t.a": True}
