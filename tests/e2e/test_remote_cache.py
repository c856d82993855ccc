"""The shared cache, behind a real nginx and in a folder."""

import pytest

from support.file_server import reply, silence
from support.harness import Project
from support.nginx import start_nginx
from support.sources import sha256, unique

pytest_plugins = ["support.fetching"]

WRITE = "--remote-cache-write"
STEPS = """
    steps:
      large: {run: "(echo @SALT@; head -c 1M /dev/zero) > $OUT/f"}
      small: {needs: [large], run: "wc -c < $IN/large/f > $OUT/size # VERSION", export: true}
      secret: {secrets: [TOKEN], run: "echo @SALT@ $TOKEN > $OUT/f"}
      after: {needs: [secret], run: "cp $IN/secret/f $OUT/g", export: true}
    """


@pytest.fixture
def nginx(tmp_path):
    with start_nginx(tmp_path / "nginx") as server:
        yield server


def machine(project, name):
    """The same recipe with a cache that has the image and nothing else that the test has made since."""
    other = Project(project.path)
    other.use_private_cache(project.path.parent / name)
    return other


def pretend_the_image_is_shared(project, folder):
    """Uploading it would take long, and these tests do not need it."""
    project.recipe("steps: {nothing: {run: 'true'}}")
    (folder / "ac").mkdir(parents=True)
    for step in project.build().steps.values():
        (folder / "ac" / step["key"]).write_text(
            f"wheelworks result 1\nkey {step['key']}\noutput {step['output']}\n"
        )
    project.recipe(STEPS)


def large_blob(project):
    return "cas/" + sha256(f"{project.salt}\n".encode() + bytes(1 << 20))


def test_an_empty_machine_gets_the_same_wheel_and_runs_no_build_step(project, nginx, tmp_path):
    project.write_extension()
    project.recipe("python: [3.12]\nsource: {path: src}\n")
    project.build(WRITE, env=nginx.login)
    nginx.log.write_text("")
    run = Project(project.path, tmp_path / "empty").build(
        "--remote-cache", nginx.url, "--out", "wheelhouse/again"
    )
    assert run.changed == {"demo/snapshot-source"}
    assert [wheel.read_bytes() for wheel in project.wheels("wheelhouse/again")] == [
        project.wheels()[0].read_bytes()
    ]
    assert sum(int(line.split()[9]) for line in nginx.log.read_text().splitlines()) < 20_000_000


def test_results_are_shared_lazily_and_secrets_never(project, nginx):
    pretend_the_image_is_shared(project, nginx.data)
    second = machine(project, "second")
    secret = unique().hex()
    run = project.build(WRITE, env={**nginx.login, "TOKEN": secret})
    assert "hunter2" not in run.text + str(run.report)
    assert not any(secret.encode() in path.read_bytes() for path in nginx.data.glob("*/*"))
    uploads = [line.split()[6] for line in nginx.log.read_text().splitlines() if '"PUT ' in line]
    assert uploads.index("/wheels/" + large_blob(project)) < uploads.index(
        "/wheels/ac/" + run.steps["demo/large"]["key"]
    )

    nginx.log.write_text("")
    reading = ("--remote-cache", nginx.url)
    assert second.build(*reading, env={"TOKEN": secret}).changed == {"demo/secret", "demo/after"}
    assert large_blob(project) not in nginx.log.read_text()
    project.recipe(STEPS.replace("VERSION", "edited"))
    assert second.build(*reading, env={"TOKEN": secret}).changed == {"demo/small"}
    assert large_blob(project) in nginx.log.read_text()
    assert "PUT" not in nginx.log.read_text()

    refused = second.build(*reading, WRITE, env={"TOKEN": secret})
    assert [note["text"].split(": ", 1)[1] for note in refused.report["notes"]] == [
        "HTTP 401; nothing more is uploaded in this run"
    ]


@pytest.mark.parametrize("damage", ["other bytes", "gone"])
def test_a_damaged_entry_is_one_warning_and_is_replaced(project, tmp_path, damage):
    folder = tmp_path / "share"
    pretend_the_image_is_shared(project, folder)
    second = machine(project, "second")
    options = ("--remote-cache", folder, WRITE)
    project.build(*options, env={"TOKEN": "a-token"})
    blob = folder / large_blob(project)
    sound = blob.read_bytes()
    blob.unlink()
    if damage == "other bytes":
        blob.write_bytes(bytes(len(sound)))
    project.recipe(STEPS.replace("VERSION", "edited"))
    run = second.build(*options, env={"TOKEN": "a-token"})
    assert {"demo/large", "demo/small"} <= run.changed
    assert [note["text"].startswith("remote cache") for note in run.report["notes"]] == [True]
    assert int(project.read("wheelhouse/small/size")) == len(sound)
    assert blob.read_bytes() == sound


@pytest.mark.parametrize("fault", [silence, reply(500), reply(200, b"<html>Log in</html>")])
def test_a_cache_that_is_down_or_slow_is_one_warning_and_a_miss(project, server, fault):
    server.otherwise = fault
    project.recipe(STEPS)
    env = {"TOKEN": "a-token", "WHEELWORKS_REMOTE_CACHE_TOKEN": "hunter2"}
    run = project.build("--remote-cache", server.url, "--remote-cache-timeout", "1s", env=env)
    assert {"demo/large", "demo/small"} <= run.changed
    assert len(run.report["notes"]) == 1
    assert server.requests[0].headers["authorization"] == "Bearer hunter2"
