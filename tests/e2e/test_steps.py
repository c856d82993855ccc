"""The step language, through the real sandbox."""

import json
import re
import signal

import pytest

from support.harness import processes_mentioning, wait_until

COUNTER = "n=$(($(cat $CACHES/count/@SALT@ 2>/dev/null || echo 0) + 1)); echo $n > $CACHES/count/@SALT@"


def statuses(run):
    return {
        name.removeprefix("demo/"): step["status"]
        for name, step in run.steps.items()
        if "manylinux" not in name
    }


def test_outputs_flow_to_dependents_and_exports(project):
    project.write("docs/notes", "from the source")
    project.recipe("""
        vars: {channel: stable}
        steps:
          first: {source: {path: docs}, run: cp notes $OUT}
          second:
            needs: [first]
            env: {WHERE: $PREFIX/lib:$ORIGIN, VERSION: 1.20}
            run: echo $(cat $IN/first/notes) ${{ channel }} $WHERE $VERSION > $OUT/${{ channel }}
            export: true
        """)
    project.build()
    assert (
        project.read("wheelhouse/second/stable") == "from the source stable /build/prefix/lib:$ORIGIN 1.20\n"
    )
    project.write("wheelhouse/second/mine", "the user's own file")
    project.build("--set", "channel=nightly")
    assert sorted(path.name for path in (project.path / "wheelhouse/second").iterdir()) == ["mine", "nightly"]


def test_a_failure_blocks_only_its_dependents(project):
    project.recipe("""
        steps:
          bad: {run: echo the real cause; false | cat; echo not reached}
          after: {needs: [bad], run: "true"}
          free: {run: touch $OUT/file, export: true}
        """)
    run = project.build(expect=1)
    assert statuses(run) == {"bad": "failed", "after": "blocked", "free": "ok", "export-free": "ok"}
    assert "the real cause" in run.out
    assert "not reached" not in project.log("demo/bad")


def test_fail_fast_stops_the_rest(project):
    project.recipe("steps:\n  bad: {run: exit 1}\n  slow: {run: sleep 600}\n")
    assert statuses(project.build("--fail-fast", "-j2", expect=1)) == {"bad": "failed", "slow": "cancelled"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_everything_and_the_recap_is_printed(project, number):
    project.recipe("""
        steps:
          slow: {run: (exec -a sleeper-@SALT@ bash -c 'sleep 600; :') & echo ready; wait}
          later: {needs: [slow], run: "true"}
        """)
    # A signal that was ignored from the start, as under nohup, stays ignored.
    process = project.start("build", prefix=["env", "--default-signal"])
    project.wait_for_log("demo/slow", "ready")
    process.send_signal(number)
    run = project.finish(process, expect=128 + number)
    assert statuses(run) == {"slow": "cancelled", "later": "cancelled"}
    assert run.total("failed") == 0
    wait_until(
        lambda: not processes_mentioning(f"sleeper-{project.salt}"), "the step's child to end", seconds=5
    )


def test_matrix_records_and_each_python(project):
    project.recipe("""
        python: [3.12]
        matrix:
          - {series: "2.9"}
          - {series: "2.10", python: [3.12, 3.13]}
        steps:
          version:
            each: python
            run: $PYTHON -c 'import sys; print("${{ series }}", *sys.version_info[:2])' > $OUT/v
          newer:
            each: python
            when: series > 2.9 and python >= 3.13
            needs: [version]
            run: cat $IN/version/v
          all: {needs: [version], run: cat $IN/version/*/v > $OUT/all, export: true}
        """)
    run = project.build()
    exported = sorted(path.read_text() for path in (project.path / "wheelhouse/all").glob("*/all"))
    assert exported == ["2.10 3 12\n2.10 3 13\n", "2.9 3 12\n"]
    assert run.total("skipped") == 2


def test_several_images_and_recipes_form_one_graph_and_share_work(project):
    step = "steps:\n  libc: {run: 'echo @SALT@ ${{ image }} > $OUT/libc', export: true}\n"
    project.write("a.yaml", "name: a\nimage: [manylinux2014, manylinux_2_28]\n" + step)
    project.write("b.yaml", "name: b\nimage: manylinux2014\n" + step)
    run = project.build("a.yaml", "b.yaml")
    assert len([name for name in run.changed if name.endswith("/libc")]) == 2
    assert project.read("wheelhouse/libc/manylinux_2_28/libc").split()[1] == "manylinux_2_28"
    assert run.steps["b/libc"]["output"] == run.steps["a/manylinux2014/libc"]["output"]


def test_timeouts(project):
    project.recipe("""
        steps:
          long: {run: while echo busy; do sleep 0.1; done, timeout: 1s}
          silent: {run: sleep 600, idle_timeout: 1s}
        """)
    run = project.build(expect=1)
    assert "timed out after 1.00s" in run.steps["demo/long"]["failure"]["message"]
    assert "no output for 1.00s" in run.steps["demo/silent"]["failure"]["message"]


def test_retries_start_afresh_but_keep_lasting_caches(project):
    project.recipe(f"""
        name: demo-@SALT@
        steps:
          flaky:
            run: "test ! -e mark; touch mark; {COUNTER}; test $n = 3 # @SALT@"
            retries: 5
            caches: [count]
            rescue: echo too early
        """)
    step = project.build().steps[f"demo-{project.salt}/flaky"]
    assert (step["attempts"], step["rescued"], step["not_hermetic"]) == (3, False, "lasting cache")


def test_rescue_always_and_ignore_errors(project):
    project.recipe("""
        steps:
          saved: {run: echo half > work; false, rescue: cp work $OUT, always: echo tidied}
          lost: {run: "false", ignore_errors: true, always: echo tidied}
          after: {needs: [saved, lost], run: cp $IN/saved/work $OUT, export: true}
          never: {when: arch == 'none', run: "false"}
          nor: {needs: [never], run: "false"}
        """)
    for _ in range(2):
        run = project.build()
        assert [run.total(column) for column in ("rescued", "ignored", "skipped", "failed")] == [1, 1, 2, 0]
        assert "tidied" in project.log("demo/saved")
        assert "tidied" in project.log("demo/lost")
    assert project.read("wheelhouse/after/work") == "half\n"


def test_cache_false_runs_every_time_and_cuts_off_early(project):
    project.recipe("""
        steps:
          poll: {run: echo @SALT@ > $OUT/state, cache: false}
          use: {needs: [poll], run: "true"}
        """)
    project.build()
    assert project.build().changed == {"demo/poll"}


def test_a_secret_reaches_one_step_and_no_key_log_or_report(project):
    project.recipe("""
        steps:
          trusted: {secrets: [TOKEN], run: "echo is $TOKEN # @SALT@"}
          other: {run: 'test -z "$TOKEN" # @SALT@'}
          failing: {secrets: [TOKEN], run: "echo error: $TOKEN; exit 1"}
        """)
    assert "TOKEN is not set" in project.build(expect=2).out
    secret = f"s3cret{project.salt[::-1]}"
    run = project.build(expect=1, env={"TOKEN": secret})
    assert project.log("demo/trusted") == "is ********\n"
    assert run.steps["demo/other"]["status"] == "ok"
    assert secret not in run.text
    for folder in (project.path, project.state):
        assert not [
            file for file in folder.rglob("*") if file.is_file() and secret.encode() in file.read_bytes()
        ]
    assert not project.build(expect=1, env={"TOKEN": "another"}).steps["demo/trusted"]["changed"]


def test_plan_shows_the_graph_and_runs_nothing(project):
    project.recipe("""
        steps:
          online: {network: true, run: echo @SALT@}
          next: {needs: [online], run: echo @SALT@}
        """)

    def states():
        return {
            step["name"]: step["state"]
            for step in json.loads(project.run("plan", "--format", "json").out)["steps"]
        }

    assert re.search(r"run +demo/online +\[not hermetic: network\]", project.run("plan").out)
    assert '"demo/online" -> "demo/next"' in project.run("plan", "--format", "dot").out
    assert (states()["demo/online"], states()["demo/next"]) == ("run", "pending")
    assert [path.name for path in project.path.iterdir()] == ["wheelworks.yaml"]
    assert project.build().steps["demo/online"]["not_hermetic"] == "network"
    assert set(states().values()) == {"cached"}


def test_budgets_jobs_and_measurements(project):
    project.recipe("""
        steps:
          alone: {run: "echo $JOBS # @SALT@"}
          two: {needs: [alone], cpus: 2, run: "echo $JOBS # @SALT@ 2"}
          big1: {needs: [two], memory: 600M, run: "x=$(head -c 50000000 /dev/zero | tr '\\\\0' x) # @SALT@ 1"}
          big2: {needs: [two], memory: 600M, run: "sleep 0.2 # @SALT@ 2"}
        """)
    run = project.build("-j", "6", "--memory", "1G")
    assert (project.log("demo/alone"), project.log("demo/two")) == ("6\n", "2\n")
    first, second = sorted((run.steps["demo/big1"], run.steps["demo/big2"]), key=lambda step: step["started"])
    assert first["finished"] <= second["started"]
    assert run.steps["demo/big1"]["peak_memory"] > 50_000_000
    assert run.steps["demo/big1"]["cpu_seconds"] > 0
    assert run.report["critical_path"] and "Critical path" not in run.out


def test_a_crlf_script_is_named(project):
    project.write("src/make.sh", "#!/bin/sh\r\necho hello\r\n", mode=0o755)
    project.recipe("steps:\n  make: {source: {path: src}, run: ./make.sh}\n")
    assert "make.sh has Windows (CRLF) line endings" in project.build(expect=1).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["biuld"], "did you mean 'build'"),
        (["build", "--no-cahce"], "did you mean '--no-cache'"),
        (["build", "-j", "0"], "give a number"),
        (["build", "--python", "3.8"], "choose among 3.12"),
        (["build", "--set", "x"], "NAME=VALUE"),
        (["build", "absent.yaml"], "absent.yaml"),
        (["why", "stpe"], "did you mean 'step'"),
        (["cache"], "cache gc"),
    ],
)
def test_a_bad_command_line_says_what_to_do(cold_project, arguments, message):
    cold_project.recipe("python: [3.12]\nsteps:\n  step: {each: python, run: 'true'}\n")
    assert message in cold_project.run(*arguments, expect=2).err
