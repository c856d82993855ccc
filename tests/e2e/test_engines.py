"""The contract that bubblewrap, docker and podman all keep, and what is said when none works."""

import contextlib
import os
import shutil
import signal
import time
import uuid

import pytest

from support import oci
from support.engines import ENGINES, Agent
from support.file_server import FileServer, reply
from support.harness import processes_mentioning, wait_until

IMAGE = "small.tar"


@contextlib.contextmanager
def agent_with_image(engine, ordinary=False):
    with contextlib.closing(Agent(engine, ordinary)) as agent:
        oci.small_image().write_archive(agent.folder / IMAGE)
        yield agent


@pytest.fixture(params=ENGINES)
def agent(request):
    with agent_with_image(request.param) as made:
        yield made


@pytest.fixture
def server():
    made = FileServer()
    made.otherwise = reply(200)
    yield made
    made.stop()


def request_to(server):
    return f"printf 'GET / HTTP/1.0\\r\\n\\r\\n' >/dev/tcp/{server.url[7:].replace(':', '/')}"


def leftovers(agent):
    if agent.engine == "bwrap":
        return []
    identity = next(agent.cache.glob("*/areas/engines/identity")).read_text()
    ours = ("--quiet", f"--filter=label=wheelworks.cache={identity}")
    listings = (("ps", "--all"), ("volume", "ls"))
    return [line for words in listings for line in agent.call(agent.engine, *words, *ours).split()]


ISOLATION = """
    refused() { ! (eval "$1") 2>/dev/null || { echo "allowed: $1" >&2; exit 1; }; }
    refused 'cat HOST_FILE'
    refused 'grep -s HOST_VARIABLE /proc/[0-9]*/environ | grep .'
    refused 'grep -s "wheelworks.buil[d]" /proc/[0-9]*/cmdline | grep .'
    refused "REQUEST"
    for path in /new /usr/bin/env /etc/hosts-new $IN/first/file $IN/first/new; do refused "echo >>$path"; done
    refused 'chmod 777 $IN/first/file'
    refused 'grep -E "^Cap(Eff|Prm|Amb):.*[1-9a-f]$" /proc/self/status'
    echo "$(id -un) $(uname -n) $(umask) $(ulimit -n) $(cat $IN/first/file) $(stat -c %Y /usr/bin/env)"
    echo "$TEXT" "${container-}${http_proxy-}"
"""


@pytest.mark.parametrize("ordinary", [False, True], ids=["as-is", "ordinary-user"])
@pytest.mark.parametrize("engine", ENGINES)
def test_a_step_sees_and_changes_nothing_of_the_host(engine, ordinary, server):
    with agent_with_image(engine, ordinary) as agent:
        script = ISOLATION.replace("HOST_FILE", str(agent.write("private", "x")))
        text = "two\nlines 'quoted' \\ é"
        steps = {
            "first": {"run": "echo input >$OUT/file"},
            "second": {
                "needs": ["first"],
                "env": {"TEXT": text},
                "run": f"{{ {script.replace('REQUEST', request_to(server))} }} >$OUT/said",
                "export": True,
            },
            "untidy": {"run": "mkdir -p a/b; touch a/b/c; chmod 0 a/b; exit 7"},
        }
        host = {"HOST_VARIABLE": "1", "http_proxy": server.url}
        output = agent.build({"image": IMAGE, "steps": steps}, env=host, status=1)

        assert "exited with status 7" in output
        said = (agent.out / "second/said").read_text()
        assert said == f"builder wheelworks 0022 4096 input 315619200\n{text} \n", output
        assert server.requests == []
        owners = {path.lstat().st_uid for path in agent.cache.rglob("*")}
        assert owners == {agent.uid}
        assert leftovers(agent) == []


def test_the_network_and_secrets_are_there_when_declared(agent, server):
    secret, marker = uuid.uuid4().hex, f"600.{os.getpid()}1"
    script = (
        f'{request_to(server)}; grep -q CERTIFICATE "$SSL_CERT_FILE"; [[ ${{#TOKEN}} == 32 ]]; sleep {marker}'
    )
    step = {"run": script, "network": True, "secrets": ["TOKEN"]}
    run = agent.start(*agent.build_command({"image": IMAGE, "steps": {"probe": step}}), env={"TOKEN": secret})
    try:
        wait_until(lambda: processes_mentioning(marker) or run.poll() is not None, "the step")
        assert run.poll() is None, run.stdout.read()
        wait_until(lambda: server.requests, "its request", seconds=20)
        assert processes_mentioning(secret) == []
        for container in leftovers(agent):
            assert secret not in agent.call(agent.engine, "inspect", container)
    finally:
        run.terminate()
        asked = time.monotonic()
        run.communicate()
    assert run.returncode == 128 + signal.SIGTERM
    assert time.monotonic() - asked < 5
    assert processes_mentioning(marker) == []
    assert leftovers(agent) == []


def test_how_a_step_ended_is_told_and_nothing_outlives_it(agent):
    marker = f"600.{os.getpid()}2"
    steps = {
        "crash": {"run": "kill -SEGV $$"},
        "like-an-engine": {"run": "exit 125"},
        "slow": {"run": f"sleep {marker}", "timeout": "1s"},
        "orphan": {"run": f"sleep {marker} & echo done"},
    }
    output = agent.build({"image": IMAGE, "steps": steps}, status=1)
    assert agent.step("crash")["failure"]["signal"] == signal.SIGSEGV
    assert "exited with status 125" in output
    assert "timed out" in output
    assert agent.step("orphan")["status"] == "ok"
    assert processes_mentioning(marker) == []


def test_a_killed_run_leaves_no_process_and_the_next_removes_its_containers(agent):
    marker = f"600.{os.getpid()}3"
    run = agent.start(
        *agent.build_command({"image": IMAGE, "steps": {"wait": {"run": f"sleep {marker} & wait"}}})
    )
    try:
        wait_until(lambda: processes_mentioning(marker), "the step")
        agent.wheelworks("doctor", "--engine", agent.engine)
        assert processes_mentioning(marker), "a live run's container was removed"
    finally:
        run.kill()
        run.communicate()
    wait_until(lambda: not processes_mentioning(marker), "its end", 5)
    assert agent.output_of(IMAGE, "echo next") == "next"
    assert leftovers(agent) == []


def test_setup_runs_as_root_and_is_cached_as_a_new_root(agent, server):
    first = "id -u >/who; chown 123:456 /who; rm /usr/bin/touch; ln -s who /link; touch=/tmp/x; : >$touch"
    setup = [first, {"run": request_to(server), "network": True}]
    image = agent.write("image.yaml", {"from": IMAGE, "setup": setup})
    script = "cat /link; ls /tmp; [[ ! -e /usr/bin/touch ]]"
    assert agent.output_of(image, script) == "0"
    assert agent.output_of(image, script, "--no-cache") == "0"
    assert len(server.requests) == 1

    agent.write("image.yaml", {"from": IMAGE, "setup": [request_to(server)]})
    output = agent.build({"image": "image.yaml", "steps": {"a": {"run": "true"}}}, status=1)
    assert "Connection refused" in output
    assert len(server.requests) == 1


def test_the_secrets_of_a_setup_are_masked_and_never_shared(agent):
    setup = {"run": 'echo "said $TOKEN"; echo "$TOKEN" >/kept', "secrets": ["TOKEN"]}
    image = agent.write("image.yaml", {"from": IMAGE, "setup": [setup]})
    shared = agent.folder / "shared"
    sharing = ("--remote-cache", str(shared), "--remote-cache-write")
    assert agent.output_of(image, "cat /kept", *sharing, env={"TOKEN": "open-sesame"}) == "open-sesame"
    logs = "".join(path.read_text() for path in agent.folder.glob("wheelworks-report/logs/*"))
    assert "said " in logs
    assert "open-sesame" not in logs
    uploads = [path.read_bytes() for path in shared.glob("*/*") if path.is_file()]
    assert not any(b"open-sesame" in upload for upload in uploads)


def test_a_sandbox_that_does_not_start_is_not_a_failed_step(agent):
    broken = oci.layer(oci.file("usr/bin/sh", "not executable"))
    oci.small_image(broken).write_archive(agent.folder / "broken.tar")
    output = agent.build({"image": "broken.tar", "steps": {"a": {"run": "true"}}}, status=3)
    assert f"{agent.engine} did not start a sandbox" in output
    assert "unreachable=1" in output


@pytest.mark.parametrize(
    ("engine", "options"),
    [("bwrap", ["--hostname", "other"]), ("docker", ["--hostname=other"]), ("podman", ["--hostname=other"])],
)
def test_engine_options_are_passed_on(engine, options):
    with agent_with_image(engine) as agent:
        assert agent.output_of(IMAGE, "uname -n", *(f"--engine-option={word}" for word in options)) == "other"


def test_bubblewrap_measures_the_processes_of_a_step():
    with agent_with_image("bwrap") as agent:
        spin = "until read -ra stat </proc/$BASHPID/stat; ((stat[13] >= 30)); do :; done"
        agent.output_of(IMAGE, f"(printf -v big %150000000s ''; {spin})")
        assert agent.step("probe")["cpu_seconds"] >= 0.3
        assert agent.step("probe")["peak_memory"] >= 150_000_000


def test_folders_are_copied_when_the_daemon_cannot_see_the_cache():
    with agent_with_image("docker") as agent:
        steps = {
            "first": {"run": "echo one >$OUT/file; ln -s file $OUT/link; ln -s ../tmp $OUT/outwards"},
            "second": {
                "needs": ["first"],
                "run": "cat $IN/first/link >$OUT/said; if echo 2>&- >$IN/first/file; then exit 1; fi",
                "export": True,
            },
        }
        agent.cache.mkdir()
        hide = 'mount -t tmpfs none cache && "$@" && cat cache/*/areas/engines/identity'
        command = agent.build_command({"image": IMAGE, "steps": steps})
        identity = agent.call("unshare", "-Urm", "sh", "-c", hide, "sh", *command).split()[-1]
        assert (agent.out / "second/said").read_text() == "one\n"
        assert agent.call("docker", "volume", "ls", "-q", f"--filter=label=wheelworks.cache={identity}") == ""

        command = agent.build_command(
            {"image": IMAGE, "steps": {"get": {"run": "true", "network": "pinned"}}}
        )
        said = agent.call("unshare", "-Urm", "sh", "-c", hide, "sh", *command, status=3)
        assert "`network: pinned` needs docker to see the cache" in said


def fake_engines(agent, **complaints):
    for name, complaint in complaints.items():
        agent.write(f"bin/{name}", f"#!/bin/sh\necho '{complaint}' >&2\nexit 1\n").chmod(0o755)
    return {"PATH": str(agent.folder / "bin")}


@pytest.mark.parametrize(
    "complaint",
    [
        "bwrap: setting up uid map: Permission denied",
        "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted",
    ],
)
def test_with_no_working_sandbox_nothing_runs_and_each_engine_is_explained(complaint):
    with agent_with_image("auto") as agent:
        env = fake_engines(
            agent, bwrap=complaint, docker="permission denied while trying to connect to the daemon"
        )
        recipe = {"image": IMAGE, "steps": {"a": {"run": f"touch {agent.folder}/ran"}}}
        for output in (agent.build(recipe, env=env, status=3), agent.wheelworks("doctor", env=env, status=3)):
            for expected in (complaint, "user namespaces", "group `docker`", "podman is not on PATH"):
                assert expected in output
        assert not (agent.folder / "ran").exists()


def test_auto_goes_on_to_an_engine_that_works():
    with agent_with_image("auto") as agent:
        env = fake_engines(agent, bwrap="bwrap: setting up uid map: Permission denied")
        (agent.folder / "bin/docker").symlink_to(shutil.which("docker"))
        assert agent.output_of(IMAGE, "ls /.dockerenv", env=env) == "/.dockerenv"


def test_doctor_runs_the_other_architecture_for_an_ordinary_user():
    with agent_with_image("bwrap", ordinary=True) as agent:
        output = agent.wheelworks("doctor", "--engine", "bwrap")
        assert "runs under emulation" in output
        assert "Ready to build, with bwrap." in output
