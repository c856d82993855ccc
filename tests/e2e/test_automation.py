"""Under cron and Jenkins. The commands are those of docs/automation.md."""

import contextlib
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import junitparser
import pytest

from support.harness import ROOT, WHEELWORKS, wait_until
from support.quick_nightly import QUICK_NIGHTLY, news_at, notify_to, write_quick_nightly

pytest_plugins = ["support.nightly"]

MANUAL = (ROOT / "docs/automation.md").read_text()
SLEEPER = "sleep 600 & echo asleep; sleep 600"


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.S)[1]


# In namespaces of its own, where it finds only our crontab, and a sendmail that writes to a file.
PRIVATE_CRON = """
cp /usr/sbin/cron .
for folder in /var/spool/cron /etc/cron.d /run /usr/sbin /usr/local/bin; do mount -t tmpfs tmpfs $folder; done
touch no-crontab
mount --bind no-crontab /etc/crontab
install -D -m 600 crontab /var/spool/cron/crontabs/root
printf '#!/bin/sh\\ncat >%s/draft && mv %s/draft %s/mail\\n' "$PWD" "$PWD" "$PWD" >/usr/sbin/sendmail
chmod +x /usr/sbin/sendmail
ln -s "$1" /usr/local/bin/wheelworks
./cron -f
"""


@contextlib.contextmanager
def cron(folder, crontab):
    (folder / "crontab").write_text(crontab)
    namespaces = ["unshare", "--mount", "--net", "--pid", "--mount-proc", "--kill-child"]
    process = subprocess.Popen([*namespaces, "sh", "-ec", PRIVATE_CRON, "sh", WHEELWORKS], cwd=folder)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.mark.skipif(os.geteuid() != 0, reason="cron runs only as root")
@pytest.mark.parametrize("schedule", ["@reboot", pytest.param("* * * * *", marks=pytest.mark.slow)])
def test_the_crontab_line_builds_in_silence_and_mails_a_failure(night, schedule):
    night.commit_extension()
    night.recipe(f"""
        python: [3.12]
        source: {{git: {night.repository}, ref: main}}
        test: {{run: python -c "import night_owl", env: {{S: "@SALT@"}}}}
    """)
    night.run("fetch")
    home = night.path / "home"
    (home / ".cache").mkdir(parents=True)
    (home / ".cache/wheelworks").symlink_to(night.cache)
    (home / "demo").symlink_to(night.path)
    crontab = f"HOME={home}\nPATH=/usr/bin:/bin\n" + example("crontab").replace("30 2 * * *", schedule)
    mail = night.path / "mail"

    with cron(night.path, crontab) as daemon:
        wait_until(
            lambda: (night.reports / "report.json").exists() or mail.exists() or daemon.poll(), "the job"
        )
        wait_until(lambda: len(descendants(daemon.pid)) <= 2, "its end")
    assert not mail.exists(), mail.read_text()
    assert night.step("owl/cp312/test")["changed"] and list(night.path.glob("wheelhouse/*manylinux*.whl"))

    night.commit("Break it", {"owl.c": "#include <absent.h>\n"})
    with cron(night.path, crontab):
        wait_until(mail.exists, "a mail")
    assert "To: builds@example.org" in mail.read_text()
    assert "missing-header: owl.c:1:10" in mail.read_text() and "new: last good run 1" in mail.read_text()


@pytest.mark.parametrize(
    "command",
    [
        re.search("script: '(.*)'", example("groovy"))[1],
        example("sh"),
    ],
    ids=["pipeline", "freestyle"],
)
def test_the_commands_for_ci_systems_leave_the_files_that_they_publish(night, command):
    night.steps(check="true")
    night.run("lock")
    assert "--timeout" in command
    # A Jenkins workspace lasts from one build to the next.
    night.write("wheelhouse/owl-0.1-py3-none-any.whl", "of an earlier build")
    tools = night.path / "tools"
    tools.mkdir(parents=True)
    (tools / "wheelworks").symlink_to(WHEELWORKS)
    environment = {
        "HOME": str(night.path / "home"),
        "PATH": f"{tools}:/usr/bin:/bin",
        "JOB_NAME": "team/wheels night",
        "WHEELWORKS_CACHE": str(night.cache),
    }
    subprocess.run(["sh", "-xec", "exec <&-; " + command], cwd=night.path, env=environment, check=True)
    junit = re.search("testResults: '(.*?)'", example("groovy"))[1]
    assert junitparser.JUnitXml.fromfile(str(night.path / junit)).failures == 0
    assert night.report()["run"] == 1 and night.step("owl/check")["changed"]
    assert not night.wheels()


def descendants(pid):
    """Children before their parents."""
    found = []
    with contextlib.suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in map(int, (task / "children").read_text().split()):
                found += [*descendants(child), child]
    return found


def is_running(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


@pytest.mark.parametrize("children_first", [False, True], ids=["parent-only", "children-first"])
@pytest.mark.parametrize("twice", [False, True], ids=["once", "twice"])
def test_a_jenkins_abort_is_quick_and_leaves_reports_without_a_crash_or_a_flake(night, children_first, twice):
    night.steps(
        sleeper={"run": SLEEPER, "retries": 2},
        stubborn="trap '' TERM; " + SLEEPER,
        late={"run": "true", "needs": ["sleeper"]},
    )
    process = night.start("build", "-j2")
    night.wait_for_log("owl/sleeper", "asleep")
    night.wait_for_log("owl/stubborn", "asleep")
    process.stdout.close()
    children = descendants(process.pid)
    deadline = time.monotonic() + 5
    for _ in range(1 + twice):
        for child in filter(is_running, children if children_first else []):
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, signal.SIGTERM)
        time.sleep(0.05 * children_first)
        process.terminate()
        children_first = False
    assert process.wait(deadline - time.monotonic()) == 128 + signal.SIGTERM
    wait_until(lambda: not any(map(is_running, children)), "the steps to go", deadline - time.monotonic())

    assert night.report()["result"] == "cancelled"
    for name in ("owl/sleeper", "owl/stubborn", "owl/late"):
        step = night.step(name)
        assert (step["status"], step["cause"], step["trend"]) == ("cancelled", None, None)
        assert step["attempts"] <= 1
    junit = junitparser.JUnitXml.fromfile(str(night.reports / "junit.xml"))
    assert (junit.failures, junit.errors, junit.skipped) == (0, 0, 3)


def test_a_second_run_of_a_group_waits_and_another_group_does_not(night):
    night.steps(sleeper=SLEEPER)
    first = night.start("build", "--group", "night")
    night.wait_for_log("owl/sleeper", "asleep")
    night.steps(quick="true")
    second = night.start("build", "--group", "night")
    assert second.stdout.readline() == "Waiting for another run of group night\n"
    night.run("build", "--group", "day")
    assert first.poll() is None and second.poll() is None
    first.kill()
    assert second.wait(60) == 0


def test_supersede_ends_the_running_and_the_waiting_with_one_line_each(night):
    night.steps(sleeper=SLEEPER)
    running = night.start("build", "--group", "night", "--quiet")
    night.wait_for_log("owl/sleeper", "asleep")
    waiting = night.start("build", "--group", "night")
    assert waiting.stdout.readline().startswith("Waiting")
    night.steps(quick="true")
    night.run("build", "--group", "night", "--supersede")
    for process in (running, waiting):
        assert process.wait(60) == 4
        assert process.stdout.read() == "wheelworks: this run was superseded by a newer one of its group\n"
    assert "Cancelled: owl/sleeper" in night.output("report", "1")
    assert night.report()["result"] == "superseded"
    assert "--supersede needs a group" in night.output("build", "--supersede", expect=2)


def hang(night, service):
    night.recipe(f"steps: {{sleeper: {{run: '{SLEEPER} # @SALT@'}}}}\n" + notify_to(service))


def test_a_step_that_is_superseded_twice_is_told_as_broken(night, service):
    hang(night, service)
    log = night.reports / "logs/owl.sleeper.log"
    runs = []
    for _ in range(3):
        log.unlink(missing_ok=True)
        runs.append(night.start("build", "--group", "night", "--supersede", "--quiet=changes"))
        night.wait_for_log("owl/sleeper", "asleep")
    assert [run.wait(60) for run in runs[:2]] == [4, 1]
    assert "timeout: it was superseded twice in a row" in runs[1].stdout.read()
    assert news_at(service) == ["broke"]


def test_a_run_that_is_superseded_while_it_bisects_tells_first(night, service):
    recipe = QUICK_NIGHTLY.replace("cat state;", "grep -q error state || sleep 600; cat state;")
    repository = write_quick_nightly(night, recipe + notify_to(service))
    night.build()
    for state in (b"slow", b"error: broken"):
        repository.commit({"state": state})
    bisecting = night.start("build", "--bisect", "--group", "night")
    wait_until(lambda: night.report()["result"] == "failure", "the failure")
    night.write("next.yaml", "name: next\nsteps: {one: {run: 'true', when: false}}")
    night.build("next.yaml", "--group", "night", "--supersede")
    assert bisecting.wait(60) == 1
    assert news_at(service) == ["broke"]


def test_a_run_that_passes_its_timeout_fails_with_reports_and_is_told(night, service):
    hang(night, service)
    holder = night.start("build", "--group", "night")
    night.wait_for_log("owl/sleeper", "asleep")
    waiting = night.run("build", "--group", "night", "--timeout", "100ms", expect=1)
    assert "waiting for another run" in waiting.text and waiting.report["failure"]["timed_out"]
    holder.kill()

    # A busy machine may need longer to come to the step.
    for limit in ("1s", "4s", "16s", "64s"):
        mail = night.output("build", "--timeout", limit, "--quiet=changes", expect=1)
        if "asleep" in mail:
            break
    assert "FAILED owl/sleeper\n  timeout: the run timed out" in mail and "asleep" in mail
    assert junitparser.JUnitXml.fromfile(str(night.reports / "junit.xml")).failures >= 1
    assert news_at(service)[:2] == ["broke", "changed"]

    night.write("good.yaml", "name: good\nsteps: {one: {run: 'true'}}")
    night.build("good.yaml")
    # The good recipe too must come to its end within the limit.
    limit = f"{int(limit[:-1]) + 5}s"
    both = night.build("good.yaml", "wheelworks.yaml", "--timeout", limit, expect=1)
    assert not both.report["recipes"][0]["change"]


def test_a_fault_before_the_run_starts_is_told_and_replaces_the_reports(night, service):
    good = "steps: {one: {run: 'echo a good night # @SALT@'}}\n" + notify_to(service)
    night.recipe(good)
    night.build()
    lock = night.read("wheelworks.lock")
    night.write("wheelworks.lock", lock + "<<<<<<< HEAD\n=======\n>>>>>>> theirs\n")
    assert night.build(expect=2).report["result"] == "failure"
    junit = junitparser.JUnitXml.fromfile(str(night.reports / "junit.xml"))
    assert junit.failures + junit.errors == 1
    assert "this is from an earlier one" in night.output("log", "one")
    night.write("wheelworks.lock", lock)

    night.recipe(good + "source: {path: ., patches: [lost.patch]}")
    assert "`lost.patch` does not exist" in night.output("build", expect=2)
    (night.path / "share").symlink_to("unmounted")
    night.recipe(good + "publish: {dir: share/owl}\nsource: {pypi: owl}")
    night.build(expect=3)
    night.recipe(good + "tset: pytest")
    night.build(expect=2)
    night.recipe(good + "python: ['3.99']\nsource: {path: .}")
    night.build(expect=2)
    night.recipe(good)
    assert night.build("--mirrors", "lost.yaml", expect=2).report["result"] == "failure"
    night.build()
    assert news_at(service) == ["broke", *["changed"] * 5, "fixed"]

    night.write("wheelworks.yaml", "{")
    run = night.build("--quiet=changes", expect=2)
    assert run.report["result"] == "failure"
    assert "wheelworks.yaml:1" in run.text


def test_a_superseded_run_that_is_next_in_line_does_not_begin(night):
    night.steps(sleeper=SLEEPER)
    running = night.start("build", "--group", "night")
    night.wait_for_log("owl/sleeper", "asleep")
    running.send_signal(signal.SIGSTOP)
    queue = [night.start("build", "--group", "night") for _ in range(8)]
    for waiting in queue:
        assert waiting.stdout.readline().startswith("Waiting")
    night.steps(quick="true")
    newest = night.start("build", "--group", "night", "--supersede")
    assert newest.stdout.readline().startswith("Superseding")
    # The group falls free at once, and only the superseded can take it.
    newest.send_signal(signal.SIGSTOP)
    running.kill()
    for waiting in queue:
        assert waiting.wait(60) == 4
        assert waiting.stdout.read() == "wheelworks: this run was superseded by a newer one of its group\n"
    newest.send_signal(signal.SIGCONT)
    assert newest.wait(60) == 0
    assert night.report()["run"] == 1
