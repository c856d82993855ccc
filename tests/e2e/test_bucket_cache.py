"""The shared cache in an S3 bucket, served by a real rclone that checks the signatures."""

import socket
import subprocess

import pytest

from support.conda_tools import conda_tool
from support.harness import Project, wait_until


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def keys(tmp_path):
    (tmp_path / "served/farm").mkdir(parents=True)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = ["--addr", f"127.0.0.1:{port}", "--auth-key", "nightly-job,hunter2-hunter2"]
    with subprocess.Popen([conda_tool("rclone"), "serve", "s3", *options, tmp_path / "served"]) as server:
        try:
            wait_until(lambda: is_listening(port), "rclone", seconds=30)
            yield {
                "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
                "AWS_ENDPOINT_URL_S3": None,
                "AWS_ACCESS_KEY_ID": "nightly-job",
                "AWS_SECRET_ACCESS_KEY": "hunter2-hunter2",
                "no_proxy": "127.0.0.1",
            }
        finally:
            server.terminate()


def test_a_second_machine_takes_its_wheel_from_the_bucket(project, keys, tmp_path):
    project.write_extension()
    project.recipe("python: [3.12]\nsource: {path: src}\n")
    bucket = ("--remote-cache", "s3://farm/cache")
    assert "HTTP 403" in project.build(*bucket, env=keys | {"AWS_SECRET_ACCESS_KEY": "wrong"}).text
    assert "needs keys" in project.build(*bucket, env=keys | {"AWS_ACCESS_KEY_ID": None}, expect=2).err
    assert "hunter2" not in project.build(*bucket, "--remote-cache-write", env=keys).text
    assert any((tmp_path / "served/farm/cache/ac").iterdir())

    other = Project(project.path)
    other.use_private_cache()
    assert "demo/cp312/build" not in other.build(*bucket, "--out", "other", env=keys).changed
    assert other.wheels("other")[0].read_bytes() == project.wheels()[0].read_bytes()
