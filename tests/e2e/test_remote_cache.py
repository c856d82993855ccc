"""The shared cache, behind a real nginx and in a folder."""

import os
import shutil
import time

import pytest

from support.file_server import drip, reply, silence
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
MANY_FILES = """
    steps:
      many: {run: "for n in $(seq 300); do (echo @SALT@ $n; head -c 1000 /dev/zero) > $OUT/$n; done"}
      count: {needs: [many], run: "cat $IN/many/* | wc -l > $OUT/lines # VERSION", export: true}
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


@pytest.fixture(scope="module")
def shared_image(tmp_path_factory):
    """A folder cache that holds the image."""
    folder = tmp_path_factory.mktemp("shared-image")
    project = Project(folder / "project")
    project.recipe("steps: {nothing: {run: 'true'}}")
    project.build("--remote-cache", folder / "cache", WRITE)
    yield folder / "cache"
    shutil.rmtree(folder)


@pytest.fixture
def share(shared_image, tmp_path):
    return shutil.copytree(shared_image, tmp_path / "share", copy_function=os.link)


def entry_holding(folder, text):
    small = (path for path in folder.glob("*/*") if path.stat().st_size < 2 << 20)
    (entry,) = (path for path in small if text.encode() in path.read_bytes())
    return entry


def notes(run):
    return [note["text"] for note in run.report["notes"]]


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


def test_results_are_shared_lazily_and_secrets_never(project, nginx, shared_image):
    shutil.copytree(shared_image, nginx.data, copy_function=os.link)
    project.recipe(STEPS)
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
def test_a_damaged_entry_is_one_warning_and_is_replaced(project, share, damage):
    project.recipe(STEPS)
    second = machine(project, "second")
    options = ("--remote-cache", share, WRITE)
    project.build(*options, env={"TOKEN": "a-token"})
    blob = share / large_blob(project)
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


def test_an_image_travels_in_tens_of_requests(project, nginx, tmp_path):
    project.recipe("python: [3.12]\nsteps: {a: {each: python, run: 'python -V # @SALT@'}}")
    project.build(WRITE, env=nginx.login)
    assert len(nginx.log.read_text().splitlines()) < 100
    # Some servers insist on it.
    assert all(sha256(path.read_bytes()) == path.name for path in nginx.data.glob("cas/*"))

    nginx.log.write_text("")
    project.recipe("python: [3.12]\nsteps: {b: {each: python, run: 'python -V # other @SALT@'}}")
    run = Project(project.path, tmp_path / "empty").build("--remote-cache", nginx.url)
    assert run.changed == {"demo/cp312/b"}
    assert len(nginx.log.read_text().splitlines()) < 50


@pytest.mark.parametrize("lost", ["pack", "listing", "result"])
def test_a_writer_puts_back_what_has_expired(project, share, lost):
    project.recipe(MANY_FILES)
    step = project.build("--remote-cache", share, WRITE).steps["demo/many"]
    entry = {
        "pack": entry_holding(share, f"{project.salt} 300\n"),
        "listing": share / "cas" / step["output"],
        "result": share / "ac" / step["key"],
    }[lost]
    sound = entry.read_bytes()
    entry.unlink()
    run = project.build("--remote-cache", share, WRITE)
    assert (run.changed, notes(run)) == (set(), [])
    assert entry.read_bytes() == sound


def test_a_writer_without_the_files_makes_them_again_and_another_replaces_its_broken_result(project, share):
    project.recipe("steps: {a: {run: '(echo made @SALT@; head -c 1M /dev/urandom) > $OUT/f'}}")
    options = ("--remote-cache", share, WRITE)
    first = project.build(*options).steps["demo/a"]
    record = share / "ac" / first["key"]
    entry_holding(share, f"made {project.salt}\n").unlink()
    second = machine(project, "second").build(*options).steps["demo/a"]
    assert second["changed"]
    project.build(*options)
    assert second["output"] in record.read_text()

    entry_holding(share, f"made {project.salt}\n").unlink()
    project.build(*options)
    assert first["output"] in record.read_text()
    assert entry_holding(share, f"made {project.salt}\n")


@pytest.mark.parametrize("damage", ["other bytes", "stored file by file"])
def test_a_pack_that_cannot_be_had_is_a_miss_and_is_replaced(project, share, damage):
    project.recipe(MANY_FILES)
    reader, writer = machine(project, "reader"), machine(project, "writer")
    project.build("--remote-cache", share, WRITE)
    pack = entry_holding(share, f"{project.salt} 300\n")
    sound = pack.read_bytes()
    pack.write_bytes(sound[:-1] + b"!")
    if damage == "stored file by file":
        # As release 1b4f52f did.
        pack.unlink()
        for number in range(1, 301):
            content = f"{project.salt} {number}\n".encode() + bytes(1000)
            (share / "cas" / sha256(content)).write_bytes(content)
    project.recipe(MANY_FILES.replace("VERSION", "edited"))
    for each, options in ((reader, ()), (writer, (WRITE,))):
        run = each.build("--remote-cache", share, *options)
        assert (run.changed, len(notes(run))) == ({"demo/many", "demo/count"}, 1)
        assert project.read("wheelhouse/count/lines") == "300\n"
    assert pack.read_bytes() == sound


def test_a_blob_that_drips_counts_as_slow(project, share, server):
    project.recipe(STEPS)
    second = machine(project, "second")
    step = project.build("--remote-cache", share, WRITE, env={"TOKEN": "a-token"}).steps["demo/large"]
    for name in (f"ac/{step['key']}", f"cas/{step['output']}"):
        server.serve(f"/{name}", (share / name).read_bytes())
    server.serve(f"/{large_blob(project)}", drip((share / large_blob(project)).read_bytes(), 2000, 0.1))
    run = second.build("--remote-cache", server.url, "--remote-cache-timeout", "1s", env={"TOKEN": "a-token"})
    assert "demo/large" in run.changed
    assert ["slower than 16.0 KiB/s" in note for note in notes(run)] == [True]


def dripping_miss(handler):
    handler.begin(404, {"Content-Length": 10_000})
    for _ in range(1000):
        handler.wfile.write(b"not found\n")
        time.sleep(0.1)


@pytest.mark.parametrize("fault", [silence, dripping_miss, reply(500), reply(200, b"<html>Log in</html>")])
def test_a_cache_that_is_down_or_slow_is_one_warning_and_a_miss(project, server, fault):
    server.otherwise = fault
    project.recipe(STEPS)
    env = {"TOKEN": "a-token", "WHEELWORKS_REMOTE_CACHE_TOKEN": "hunter2"}
    run = project.build("--remote-cache", server.url, "--remote-cache-timeout", "1s", env=env)
    assert {"demo/large", "demo/small"} <= run.changed
    assert len(run.report["notes"]) == 1
    assert server.requests[0].headers["authorization"] == "Bearer hunter2"
