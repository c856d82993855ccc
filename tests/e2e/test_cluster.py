"""--cluster slurm, on a real slurmctld and two real slurmd."""

import os
import re
import shutil
import signal
from contextlib import contextmanager

import pytest

from support.collection import sdist_of
from support.file_server import FileServer
from support.harness import wait_until
from support.nginx import start_nginx
from support.slurm import start_slurm

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="slurmd needs root")

WAITS = "steps:\n" + "".join(f"  s{n}: {{run: 'echo began @SALT@ {n}; sleep 600'}}\n" for n in range(4))


@pytest.fixture(scope="module")
def caches(tmp_path_factory):
    """The shared cache and the nodes' own, which keep the image from one test to the next."""
    folder = tmp_path_factory.mktemp("cluster")
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="module")
def slurm():
    with start_slurm(2) as cluster:
        yield cluster


@pytest.fixture
def start(project, slurm, caches):
    def start(*options, on=slurm, env=None):
        # The cluster's network has no way out, so the image is made first.
        project.run("fetch", env=env)
        folder = () if "WHEELWORKS_REMOTE_CACHE" in (env or {}) else ("--remote-cache", caches / "shared")
        shared = (*folder, "--remote-cache-write")
        cluster = ("--cluster", "slurm", "--cluster-cache", caches / "nodes")
        return project.start(
            "build", *shared, *cluster, *options, prefix=on.prefix, env=on.conf | (env or {})
        )

    return start


def nodes_of(run):
    return {name: step["cluster"]["node"] for name, step in run.steps.items() if step["cluster"]}


@needs_root
@pytest.mark.parametrize(
    "pythons", ["3.12", pytest.param("3.10, 3.11, 3.12, 3.13, 3.14, 3.14t", marks=pytest.mark.slow)]
)
def test_wheels_from_nodes_have_the_bytes_of_local_ones(project, start, caches, pythons):
    project.write_extension()
    project.recipe(f"python: [{pythons}]\nsource: {{path: src}}\ntest: {{run: python -c 'import demo'}}\n")
    project.build("--out", "local")
    run = project.finish(start("--no-cache"))

    assert [wheel.read_bytes() for wheel in project.wheels()] == [
        wheel.read_bytes() for wheel in project.wheels("local")
    ]
    targets = ["cp" + python.strip().replace(".", "") for python in pythons.split(",")]
    assert len(project.wheels()) == len(targets)
    assert set(nodes_of(run)) == {f"demo/{target}/{step}" for target in targets for step in ("build", "test")}
    assert len(set(nodes_of(run).values())) >= min(len(targets), 2)
    assert all((caches / "nodes" / node / "v1/blobs").is_dir() for node in nodes_of(run).values())
    assert re.search(r"(?m)^  demo/cp312/build: n[12] \(job \d+\), queued \d+\.\d\ds$", run.out)
    assert not nodes_of(project.finish(start()))


@needs_root
def test_a_job_has_its_steps_resources_and_its_log_comes_back(project, start, slurm):
    project.recipe(r"""
        steps:
          fails:
            cpus: 1
            memory: 300M
            timeout: 20m
            run: |
              printf 'odd bytes: %%n \0 \377\n'; seq 200000; echo "@SALT@ with $JOBS"
              echo 'demo.c:3:1: error: no such thing'; exit 1
          secret: {secrets: [TOKEN], run: echo @SALT@ $TOKEN > $OUT/f}
          after: {needs: [secret], run: cp $IN/secret/f $OUT}
        """)
    options = ("--cluster-partition", "n1", "--cluster-partition", "x86_64=n2", "--cluster-account", "wheels")
    run = project.finish(start(*options, env={"TOKEN": "hunter2"}), expect=1)

    assert nodes_of(run) == {"demo/fails": "n2"}
    assert {"demo/secret", "demo/after"} <= run.changed
    log = (project.path / "wheelworks-report/logs/demo.fails.log").read_bytes()
    assert log.startswith(b"odd bytes: %n \0 \377\n" + "".join(f"{n + 1}\n" for n in range(200000)).encode())
    assert run.steps["demo/fails"]["cause"]["text"] == "demo.c:3:1: error: no such thing"
    job = slurm.ask("scontrol", "show", "job", run.steps["demo/fails"]["cluster"]["job"]).split()
    asked = {
        "JobName=demo/fails",
        "CPUs/Task=1",
        "MinMemoryNode=300M",
        "TimeLimit=00:30:00",
        "Account=wheels",
    }
    assert asked <= set(job)


@needs_root
def test_the_junit_file_of_a_test_that_failed_on_a_node_comes_back(project, start):
    project.write_extension()
    script = """echo '<testsuite><testcase name="@SALT@"/></testsuite>' >$OUT/own.xml; exit 1"""
    project.recipe(f"python: [3.12]\nsource: {{path: src}}\ntest:\n  run: {script}\n")
    assert "demo/cp312/test" in nodes_of(project.finish(start(), expect=1))
    assert f'name="{project.salt}"' in project.read("wheelworks-report/junit.xml")


@needs_root
def test_a_node_replays_pinned_downloads_with_no_way_to_their_server(project, start):
    server = FileServer()
    server.serve("/a.txt", project.salt.encode())
    mirror = f"{{prefix: 'https://example.org/', urls: ['{server.url}/']}}"
    project.write("mirrors.yaml", f"{{mirrors: [{mirror}], upstream: false}}")
    project.recipe("""
        python: [3.12]
        steps:
          get:
            each: python
            network: pinned
            export: true
            run: |
              cd $OUT # @SALT@
              python -c "import urllib.request as r; r.urlretrieve('https://example.org/a.txt', 'a.txt')"
        """)
    project.run("lock", "--mirrors", "mirrors.yaml")
    server.stop()
    run = project.finish(start("--locked", "--no-cache", "--mirrors", "mirrors.yaml"))
    assert list(nodes_of(run)) == ["demo/cp312/get"]
    assert project.read("wheelhouse/get/cp312/a.txt") == project.salt


@needs_root
def test_a_timeout_is_the_steps_own_failure(project, start):
    project.recipe("steps: {slow: {timeout: 1s, run: sleep 600}}")
    assert project.finish(start(), expect=1).steps["demo/slow"]["failure"]["timed_out"]


@needs_root
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_jobs_are_bounded_and_end_with_the_run(project, start, slurm, how):
    project.recipe(WAITS)
    process = start("--cluster-jobs", "3")
    wait_until(lambda: sum("began" in project.log(f"demo/s{n}") for n in range(4)) == 2, "two jobs to begin")
    wait_until(lambda: len(slurm.jobs()) > 2, "a third job")
    assert sorted(slurm.jobs("%T")) == ["PENDING", "RUNNING", "RUNNING"]
    process.send_signal(how)
    project.finish(process, expect=128 + how if how == signal.SIGTERM else -how)
    slurm.wait_for_no_jobs()


@needs_root
def test_a_job_that_someone_cancels_is_not_submitted_again(project, start, slurm):
    project.recipe("steps: {waits: {run: 'echo began; sleep 600'}}")
    process = start()
    project.wait_for_log("demo/waits", "began")
    slurm.ask("scancel", "--name=demo/waits")
    run = project.finish(process, expect=3)
    assert run.steps["demo/waits"]["failure"]["message"] == "the job was cancelled in Slurm"


@needs_root
def test_the_run_outlives_a_node(project, start):
    project.recipe("steps: {work: {run: 'echo began @SALT@; sleep 3; echo made > $OUT/f', export: true}}")
    with start_slurm(2) as doomed:
        process = start(on=doomed)
        project.wait_for_log("demo/work", "began")
        (lost,) = doomed.jobs("%N")
        doomed.kill_node(lost)
        run = project.finish(process)
    assert nodes_of(run) == {"demo/work": ({"n1", "n2"} - {lost}).pop()}
    assert [note["text"] for note in run.report["notes"]] == [
        f"its job on {lost} was lost; submitting it again"
    ]
    assert project.log("demo/work").count("began") == 2
    assert project.read("wheelhouse/work/f") == "made\n"


@needs_root
def test_an_input_that_the_shared_cache_has_damaged_is_sent_again(project, start, caches):
    steps = "steps:\n  first: {run: 'echo @SALT@ > $OUT/f'}\n"
    project.recipe(steps)
    project.finish(start("--cluster-partition", "n1"))
    (blob,) = [
        path
        for path in caches.glob("shared/cas/*")
        if path.stat().st_size == 17 and project.salt.encode() in path.read_bytes()
    ]
    blob.write_bytes(bytes(17))
    project.recipe(steps + "  second: {needs: [first], run: 'cp $IN/first/f $OUT', export: true}\n")
    project.finish(start("--cluster-partition", "n2"))
    assert project.read("wheelhouse/second/f") == project.salt + "\n"


@needs_root
def test_jobs_pass_their_work_through_an_http_cache_and_fail_without_it(project, start, slurm, tmp_path):
    steps = """
        steps:
          first: {run: 'echo @SALT@ > $OUT/f'}
          second: {needs: [first], run: 'cat $IN/first/f{,} > $OUT/g', export: true}
    """
    project.recipe(steps)
    with start_nginx(tmp_path / "nginx", slurm.prefix) as nginx:
        run = project.finish(start(env=nginx.login))
    assert set(nodes_of(run)) == {"demo/first", "demo/second"}
    assert project.read("wheelhouse/second/g") == f"{project.salt}\n" * 2
    assert "hunter2" not in run.text + str(run.report)

    project.recipe(steps.replace("echo", "echo other"))
    run = project.finish(start(env=nginx.login), expect=3)
    assert "cache" in run.steps["demo/first"]["failure"]["message"]
    assert "hunter2" not in run.text + str(run.report)


@needs_root
@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--cluster-partition=none", "invalid partition"),
        ("--cluster-program=/nowhere/wheelworks", "--cluster-program"),
    ],
)
def test_a_job_that_cannot_run_says_why(project, start, option, words):
    project.recipe("steps: {work: {run: echo @SALT@}}")
    run = project.finish(start(option), expect=3)
    assert run.total("unreachable") == 1
    assert words in run.out


@contextmanager
def partition(slurm, *settings):
    slurm.ask("scontrol", "create", "PartitionName=odd", "Nodes=n1", *settings)
    try:
        yield "--cluster-partition=odd"
    finally:
        slurm.ask("scancel", "--partition=odd")
        slurm.wait_for_no_jobs()
        slurm.ask("scontrol", "delete", "PartitionName=odd")


@needs_root
@pytest.mark.parametrize(
    ("asked", "reason", "hint"),
    [
        ("timeout: 20m", "PartitionTimeLimit", "asks for 30m"),
        pytest.param("cpus: 2", "PartitionConfig", "`cpus`", marks=pytest.mark.slow),
    ],
)
def test_a_job_that_can_never_start_fails_with_slurms_reason(project, start, slurm, asked, reason, hint):
    project.recipe(f"steps: {{work: {{{asked}, retries: 2, run: echo @SALT@}}}}")
    with partition(slurm, "MaxTime=5") as option:
        step = project.finish(start(option, env={"SQUEUE_PARTITION": "n2"}), expect=3).steps["demo/work"]
        assert not slurm.jobs()
    assert step["failure"]["message"] == f"Slurm can never start the job in partition odd: {reason}"
    assert hint in step["failure"]["hint"]
    assert step["attempts"] == 1


@needs_root
def test_a_long_wait_is_shown_with_its_reason_and_the_job_then_runs(project, start, slurm):
    project.recipe("steps: {work: {run: echo @SALT@}}")
    with partition(slurm, "State=DOWN") as option:
        process = start(option)
        shown = next(line for line in process.stdout if line.startswith("note"))
        slurm.ask("scontrol", "update", "PartitionName=odd", "State=UP")
        run = project.finish(process)
    assert re.search(r"demo/work: job \d+ has waited \S+ in partition odd: PartitionDown$", shown)
    assert nodes_of(run) == {"demo/work": "n1"}
    assert len(run.report["notes"]) == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--cluster slurm", "add --remote-cache"),
        ("--cluster slurm --remote-cache share", "and --remote-cache-write"),
        ("--cluster-partition big", "--cluster-partition needs --cluster"),
        ("--cluster slurm --remote-cache share --remote-cache-write --cluster-jobs 0", "from 1 to"),
        ("--cluster slurm --remote-cache share --remote-cache-write --cluster-account arm=a", "'arm' is not"),
    ],
)
def test_bad_options_are_refused(project, options, words):
    project.recipe("steps: {work: {run: 'true'}}")
    assert words in project.build(*options.split(), expect=2).err


@needs_root
def test_a_collections_packages_are_built_on_nodes(project, start):
    project.use_private_cache()
    links = project.path / "links"
    links.mkdir()
    (links / "owl-1.0.tar.gz").write_bytes(sdist_of("owl", "1.0", code=f"# {project.salt}"))
    project.recipe("python: [3.12]\ncollection: {requires: [owl]}\n")
    run = project.finish(start(env={"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(links)}))
    assert "demo/owl-cp312/build" in nodes_of(run) and "demo/test-cp312" in run.changed
