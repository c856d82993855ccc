"""Pinned conda packages outlive changes to their channel's index, and follow the user's settings."""

import base64
import json

import pytest

from support.file_server import guarded, make_certificate, reply
from support.indexes import CondaChannel, without_settings

pytest_plugins = ["support.fetching"]

LOGIN = "Basic " + base64.b64encode(b"user:hunter2").decode()
HELLO = "/conda-forge/noarch/hello-1-0.tar.bz2"


@pytest.fixture
def channel(server):
    made = CondaChannel(server)
    made.add("helper", "1")
    made.add("hello", "1", "helper")
    return made


@pytest.fixture
def run(project):
    """Runs a command with these micromamba settings, on a cache that holds only the image."""
    project.use_private_cache()
    project.recipe(
        "tools: [hello]\nsteps:\n  greet: {run: 'echo $(hello) $(helper) >$OUT/said', export: true}\n"
    )

    def run(settings, *arguments, env=None, **options):
        home = project.write("home/.condarc", json.dumps(settings)).parent
        return project.run(*arguments, env=without_settings(home) | (env or {}), **options)

    return run


def delist(channel):
    del channel.records["hello-1-0.tar.bz2"]


def patch_dependencies(channel):
    channel.records["hello-1-0.tar.bz2"]["depends"] = ["helper >=2", "absent"]


@pytest.mark.parametrize("change", [delist, patch_dependencies])
def test_a_locked_build_on_a_cold_cache_outlives_a_changed_index(project, run, channel, tmp_path, change):
    settings = {"channel_alias": channel.server.url}
    run(settings, "lock")
    change(channel)
    channel.publish()
    channel.server.requests.clear()

    project.use_private_cache(tmp_path / "cold")
    run(settings, "build", "--locked")
    assert project.read("wheelhouse/greet/said") == "hello 1 helper 1\n"
    assert {request.path for request in channel.server.requests} == {HELLO, HELLO.replace("hello", "helper")}


def test_a_login_may_come_from_netrc(project, run, channel):
    channel.server.serve(HELLO, guarded("Authorization", LOGIN, *channel.server.routes[HELLO]))
    project.write("home/.netrc", "machine 127.0.0.1 login user password hunter2\n", 0o600)
    run({"channel_alias": channel.server.url}, "fetch")


SETTINGS = {
    "channel_alias": lambda *urls: urls[0].removesuffix("/conda-forge"),
    "custom_channels": lambda *urls: {"conda-forge": urls[0].removesuffix("/conda-forge")},
    "mirrored_channels": lambda *urls: {"conda-forge": urls},
    "custom_multichannels": lambda *urls: {"conda-forge": urls},
}


@pytest.mark.parametrize("name", SETTINGS)
def test_files_come_through_each_kind_of_setting_with_its_login(run, channel, name):
    run({"channel_alias": channel.server.url}, "lock")
    channel.server.serve(HELLO, guarded("Authorization", LOGIN, *channel.server.routes[HELLO]))
    refused = run({name: SETTINGS[name](channel.url.replace("//", "//user:outdated@"))}, "fetch", expect=3)
    assert "401" in refused.text
    assert "outdated" not in refused.text
    run({name: SETTINGS[name](channel.url.replace("//", "//user:hunter2@"))}, "fetch", "--locked")


@pytest.mark.parametrize("name", ["mirrored_channels", "custom_multichannels"])
def test_a_file_that_the_first_place_lacks_comes_from_the_next(run, channel, name):
    run({"channel_alias": channel.server.url}, "lock")
    run({name: SETTINGS[name](f"{channel.server.url}/empty", channel.url)}, "fetch", "--locked")
    assert channel.server.requests_for(HELLO)


@pytest.mark.parametrize("name", SETTINGS)
def test_a_changed_setting_is_not_answered_from_the_old_index(project, run, channel, name):
    other = CondaChannel(channel.server, "/other/conda-forge")
    other.add("hello", "2")
    for place, file in [(channel, "hello-1-0"), (other, "hello-2-0")]:
        run({name: SETTINGS[name](place.url)}, "lock")
        assert file in project.read("wheelworks.lock")
        (project.path / "wheelworks.lock").unlink()


def test_a_file_that_is_gone_or_replaced_is_named(run, channel):
    settings = {"channel_alias": channel.server.url}
    run(settings, "lock")
    channel.add("hello", "1")
    assert "hello-1-0.tar.bz2 does not have the locked SHA-256" in run(settings, "fetch", expect=3).text
    channel.server.serve(HELLO, reply(404))
    said = run(settings, "fetch", expect=3).text
    assert "no mirror has noarch/hello-1-0.tar.bz2" in said
    assert "status: 404" in said


@pytest.mark.parametrize("status", [401, 403, 429])
def test_a_refusing_channel_is_reported_as_that(run, server, status):
    server.otherwise = reply(status)
    settings = {"channel_alias": server.url, "remote_max_retries": 0}
    assert f"status: {status}" in run(settings, "lock", expect=3).text


@pytest.mark.parametrize(
    "way", ["SSL_CERT_FILE", "--ca-file", "ssl_verify", pytest.param("none", marks=pytest.mark.slow)]
)
def test_a_channel_may_have_a_private_authority(run, servers, tmp_path, way):
    certificate = str(make_certificate(tmp_path))
    channel = CondaChannel(servers(certificate))
    channel.add("hello", "1")
    settings = {"channel_alias": channel.server.url, "remote_max_retries": 0}
    if way == "none":
        assert "certificate" in run(settings, "fetch", expect=3).text
        return
    if way == "--ca-file":
        run(settings, "fetch", way, certificate)
    elif way == "ssl_verify":
        run(settings | {way: certificate}, "fetch")
    else:
        run(settings, "fetch", env={way: certificate})
    assert channel.server.requests_for(HELLO)
