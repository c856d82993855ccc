"""Downloads from loopback servers that fail in every way that real ones do."""

import base64
import gzip
import os
import time

import pytest

from support.file_server import (
    cut,
    drip,
    guarded,
    make_certificate,
    ranged,
    raw,
    redirect,
    reply,
    reset,
    silence,
    stall,
)
from support.sources import sha256, tar_of, unique

pytest_plugins = ["support.fetching"]

PAGE = reply(200, b"<!DOCTYPE html>\n<html>Your download will start</html>", {"Content-Type": "text/html"})
GZIP_HEADER = {"Content-Encoding": "gzip"}
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
NO_RETRY = ("--download-retries", "0")


@pytest.fixture
def data():
    return unique(1000)


@pytest.fixture
def certificate(tmp_path):
    return make_certificate(tmp_path)


def pinned(data, *urls):
    return {"url": list(urls), "sha256": sha256(data)}


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (reply(404), "HTTP 404"),
        (reply(403), "HTTP 403"),
        (reply(200, b"other bytes"), "wrong sha256: got " + sha256(b"other bytes")),
        (PAGE, "got a web page, not the file (53 B, text/html, from http://127.0.0.1"),
        (redirect("/bad/f"), "a redirect loop"),
        (redirect("file:///no/such/file"), "which is not http or https"),
        (reply(429, headers={"Retry-After": 86400}), "HTTP 429"),
        (reply(503), "HTTP 503"),
        (reset, "reset by peer"),
        (stall, "stalled for 1"),
    ],
)
def test_a_failing_url_is_rescued_by_the_next_without_a_second_try(job, server, data, fault, reason):
    bad, good = server.serve("/bad/f", fault), server.serve("/good/f", data)
    run = job.build(pinned(data, bad, good), "--stall-timeout", "1s")
    assert job.files() == {"f": data}
    assert (run.total("rescued"), run.total("failed"), run.total("unreachable")) == (1, 0, 0)
    assert any(bad in line and reason in line for line in run.text.splitlines()), run.text
    assert len(server.requests_for("/bad/f")) == (16 if "loop" in reason else 1)


def test_no_other_2xx_is_taken_for_a_file_that_has_no_digest(job, server, data):
    urls = [server.serve(f"/{status}/f", reply(status, b"not yet")) for status in (201, 202)]
    run = job.build({"url": [*urls, server.serve("/f", reply(203, data))]})
    assert job.files() == {"f": data}
    assert "HTTP 202" in run.text


def test_when_all_fail_each_url_has_its_own_reason(job, servers, data, certificate):
    plain, untrusted = servers(), servers(certificate)
    urls = [plain.url + "/f", untrusted.serve("/f", data), plain.serve("/busy/f", reply(500))]
    run = job.build(pinned(data, *urls), "--download-retries", "1", expect=3)
    assert (run.total("unreachable"), run.total("failed")) == (1, 0)
    assert f"{urls[0]}: HTTP 404" in run.text
    assert f"{urls[1]}: SSL certificate problem" in run.text
    assert f"{urls[2]}: HTTP 500 (tried 2 times)" in run.text
    assert len(plain.requests_for("/f")) == 1


def test_a_rescue_is_not_blamed_for_a_later_failure(job, server, data):
    source = pinned(data, server.url + "/gone/f", server.serve("/f", data))
    run = job.build(source, run="echo 'x.c:1:1: error: the real cause'; exit 1", expect=1)
    assert (run.total("rescued"), run.total("failed"), run.total("unreachable")) == (1, 1, 0)
    assert "the real cause" in run.steps["demo/copy"]["cause"]["text"]
    assert [name for name, step in run.steps.items() if step["failure"]] == ["demo/copy"]


def test_a_local_fault_stops_at_once(job, server):
    data = unique(3_000_000)
    source = pinned(data, server.serve("/a/f", data), server.serve("/b/f", data))
    run = job.build(source, prefix=["prlimit", "--fsize=2000000"], expect=3)
    assert "File too large" in run.text
    assert not server.requests_for("/b/f")
    job.build(source)
    assert job.files() == {"f": data}


def test_a_redirector_that_gives_a_web_page_is_asked_once_more(job, server, data):
    url = server.serve("/f", redirect(server.serve("/page", PAGE)), redirect(server.serve("/real", data)))
    job.build(pinned(data, url))
    assert job.files() == {"f": data}


def test_upgrade_takes_other_bytes_only_for_another_url(job, server, data):
    source = {"url": server.serve("/1.1/f", data)}
    job.build(source)
    server.serve("/1.1/f", b"replaced")
    job.run("lock", source, "--upgrade")
    job.build(source, "--upgrade")
    job.build({"url": [source["url"], server.url + "/spare/f"]}, "--upgrade")
    assert job.files() == {"f": data}
    assert "no such package" in job.build(source, "--upgrade=f", expect=2).err
    job.build({"url": server.serve("/1.2/f", b"newer")}, "--upgrade")
    assert job.files() == {"f": b"newer"}


def test_a_web_page_is_never_pinned(job, server):
    run = job.run("lock", {"url": server.serve("/f.tar.gz", PAGE)}, expect=3)
    assert "got a web page" in run.text
    assert "f.tar.gz" not in job.lock_text()


@pytest.mark.parametrize("has_pin", [True, False])
@pytest.mark.parametrize("layers", [0, 1])
def test_content_encoding_does_not_change_the_digest(job, server, data, layers, has_pin):
    archive = tar_of({"p/f": data})
    url = server.serve("/p.tar.gz", reply(200, gzip.compress(archive) if layers else archive, GZIP_HEADER))
    job.build(pinned(archive, url) if has_pin else {"url": url})
    assert job.files() == {"f": data}
    assert sha256(archive) in job.lock_text()
    assert [request.headers["accept-encoding"] for request in server.requests] == ["identity"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (cut(bytes(1000), 400), "truncated, 400 of 1000 bytes"),
        (raw(CHUNKED + b"3\r\nabc\r\n"), "truncated, 3 bytes"),
        (reply(200), "truncated, 0 bytes"),
    ],
)
def test_a_cut_download_is_called_truncated_and_retried(job, server, data, fault, reason):
    source = pinned(data, server.serve("/f", fault, fault, data))
    run = job.build(source, *NO_RETRY, expect=3)
    assert reason in run.text
    assert "wrong sha256" not in run.text
    job.build(source)
    assert job.files() == {"f": data}


def test_a_slow_but_steady_server_is_waited_for(job, server, data):
    job.build(pinned(data, server.serve("/f", drip(data, 12, 0.2))), "--stall-timeout", "2s", *NO_RETRY)
    assert job.files() == {"f": data}


@pytest.mark.parametrize("has_pin", [True, False])
def test_a_transfer_that_keeps_being_cut_resumes_until_it_is_whole(job, server, data, has_pin):
    url = server.serve("/f", ranged(data, most=150, headers={"ETag": '"v1"'}))
    job.build(pinned(data, url) if has_pin else {"url": url}, "--download-retries", "1")
    assert job.files() == {"f": data}
    ranges = [request.headers.get("range") for request in server.requests]
    assert ranges == [None] + [f"bytes={start}-" for start in range(150, 1000, 150)]
    assert server.requests[-1].headers.get("if-range") == (None if has_pin else '"v1"')


def test_without_a_pin_or_a_validator_nothing_is_resumed(job, server, data):
    job.build({"url": server.serve("/f", cut(unique(1000), 500), data)})
    assert job.files() == {"f": data}


@pytest.mark.parametrize("answer", ["everything", "416", "another part", "other bytes"])
def test_a_resume_that_goes_wrong_starts_again(job, server, data, answer):
    second = {
        "everything": reply(200, data),
        "416": reply(416),
        "another part": reply(206, data[100:], {"Content-Range": "bytes 100-999/1000"}),
        "other bytes": ranged(unique(1000)),
    }[answer]
    job.build(pinned(data, server.serve("/a/f", cut(data, 500)), server.serve("/b/f", second, data)))
    assert job.files() == {"f": data}
    ranges = [request.headers.get("range") for request in server.requests_for("/b/f")]
    assert ranges == (["bytes=500-"] if answer == "everything" else ["bytes=500-", None])


def test_retry_after_is_obeyed(job, server, data):
    url = server.serve("/f", reply(408), reply(429, headers={"Retry-After": 2}), data)
    run = job.build(pinned(data, url))
    assert job.files() == {"f": data}
    assert server.requests[2].time - server.requests[1].time >= 2
    assert run.total("rescued") == 0


def test_a_silent_host_costs_one_timeout_for_all_files(job, servers):
    silent, good = servers(), servers()
    silent.otherwise = silence
    contents = {name: unique() for name in "abcdef"}
    sources = {
        name: pinned(data, f"{silent.url}/{name}", good.serve(f"/{name}", data))
        for name, data in contents.items()
    }
    run = job.build_many(sources, "--stall-timeout", "1s")
    assert run.total("rescued") == 6
    assert len(silent.requests) == 1


def test_a_download_runs_beside_a_build(job, server):
    early, late = unique(), unique()

    def after_the_first_step(handler):
        deadline = time.monotonic() + 60
        while not (job.out / "early").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        (ranged(late) if (job.out / "early").exists() else reply(404))(handler)

    server.serve("/late", after_the_first_step)
    sources = {
        "early": pinned(early, server.serve("/early", early)),
        "late": pinned(late, server.url + "/late"),
    }
    job.build_many(sources, "-j", "1")
    assert job.files("late") == {"late": late}


def test_a_login_follows_no_redirect_to_another_origin(job, servers, data, tmp_path):
    first, second = servers(), servers()
    second.serve("/f", guarded("Authorization", None, ranged(data)))
    first.serve("/inner", guarded("Authorization", basic("ci:hunter2"), redirect(second.url + "/f")))
    url = first.serve("/f", guarded("Authorization", basic("ci:hunter2"), redirect("/inner")))
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login ci password hunter2\n")
    job.build(pinned(data, url), env={"NETRC": tmp_path / "netrc"})
    assert job.files() == {"f": data}


@pytest.mark.parametrize(
    ("entry", "header", "value"),
    [
        ({"token_env": "SECRET"}, "Authorization", "Bearer hunter2"),
        ({"token_env": "SECRET", "header": "PRIVATE-TOKEN"}, "Private-Token", "hunter2"),
        ({"user": "ci", "password_env": "SECRET"}, "Authorization", basic("ci:hunter2")),
    ],
)
def test_a_mirrors_token_goes_only_to_that_mirror(job, servers, data, entry, header, value):
    upstream, mirror, storage = servers(), servers(), servers()
    storage.serve("/blob", guarded(header, None, ranged(data)))
    mirror.serve("/f", guarded(header, value, redirect(storage.url + "/blob")))
    mirrors = job.mirror_file(
        [{"prefix": upstream.url, "urls": [mirror.url]}], credentials=[{"origin": mirror.url, **entry}]
    )
    source = pinned(data, upstream.url + "/f")
    assert "HTTP 401 (SECRET is not set)" in job.build(source, *mirrors, expect=3).text
    job.build(source, *mirrors, env={"SECRET": "hunter2"})
    assert job.files() == {"f": data}
    assert not any(header.lower() in request.headers for request in upstream.requests)


def test_no_secret_of_a_url_reaches_a_log_lock_or_report(job, server, data):
    server.serve("/gone/f", redirect("/signed?signature=hunter2"))
    server.serve("/f", guarded("Authorization", basic("ci:hunter2"), ranged(data)))
    with_login = server.url.replace("//", "//ci:hunter2@")
    run = job.build({"url": [with_login + "/gone/f?token=hunter2", with_login + "/f"]})
    assert f"{server.url}/gone/f" in run.text
    assert "hunter2" not in run.text + job.lock_text()
    written = [path for path in job.report_dir.rglob("*") if path.is_file()]
    assert any(path.suffix == ".log" for path in written)
    assert not [path for path in written if b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize("way", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "--ca-file"])
def test_a_private_authority_can_be_trusted(job, servers, data, certificate, way):
    source = pinned(data, servers(certificate).serve("/f", data))
    other = make_certificate(job.folder)
    assert f"(trusting {other})" in job.build(source, env={"SSL_CERT_FILE": other}, expect=3).text
    if way == "--ca-file":
        job.build(source, way, certificate, env={"SSL_CERT_FILE": other})
    else:
        job.build(source, env={"SSL_CERT_FILE": "", way: certificate})
    assert job.files() == {"f": data}


def test_only_a_pinned_file_may_leave_tls(job, servers, data, certificate):
    url = servers(certificate).serve("/f", redirect(servers().serve("/f", data)))
    assert "redirected from https to http" in job.build({"url": url}, "--ca-file", certificate, expect=3).text
    job.build(pinned(data, url), "--ca-file", certificate)
    assert job.files() == {"f": data}


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_refusing_proxy_is_named_and_no_proxy_avoids_it(job, servers, data, certificate, scheme):
    proxy = servers()
    proxy.otherwise = reply(403)
    source = pinned(data, servers(certificate if scheme == "https" else None).serve("/f", data))
    env = {f"{scheme}_proxy": proxy.url, "no_proxy": "", "NO_PROXY": "", "SSL_CERT_FILE": certificate}
    run = job.build(source, env=env, expect=3)
    assert "HTTP 403" in run.text
    assert f"(with {scheme}_proxy set)" in run.text
    job.build(source, env={**env, "no_proxy": "intranet.example, 127.0.0.1"})
    assert job.files() == {"f": data}
    assert len(proxy.requests) == 1


def test_a_recompressed_archive_is_explained_and_the_pinned_copy_still_serves(job, server, data):
    plain = tar_of({"p/f": data * 50}, "")
    before, after = gzip.compress(plain, 1), gzip.compress(plain, 9)
    source = pinned(before, server.serve("/v1.tar.gz", after, before, after))
    run = job.build(source, expect=3)
    assert sha256(before) in run.text
    assert sha256(after) in run.text
    assert "prefer a release file or an sdist" in run.text
    job.build(source)
    job.build(source, "--no-cache")
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("old", "new"), [("/p-1.0.tgz", "/p-1.1.tgz"), ("/1.0/p.tgz", "/1.1/p.tgz"), ("/p?v=1.0", "/p?v=1.1")]
)
@pytest.mark.parametrize("keeps_lock", [True, False])
def test_a_new_url_with_the_old_digest_is_not_served_from_the_cache(job, server, old, new, keeps_lock):
    first, second = tar_of({"p/f": unique()}), tar_of({"p/f": unique()})
    server.otherwise = lambda handler: reply(200, first if handler.path == old else second)(handler)
    job.build(pinned(first, server.url + old))
    if not keeps_lock:
        job.lock.unlink()
    assert (
        "If the version changed, change `sha256` too"
        in job.build(pinned(first, server.url + new), expect=3).text
    )
    job.build(pinned(second, server.url + new))


def test_the_lock_catches_a_forgotten_digest_that_a_mirror_would_serve(job, server, data):
    job.run("lock", pinned(data, server.url + "/p-1.0"))
    mirrors = job.mirror_file([{"url": server.url + "/{sha256}"}])
    server.serve("/" + sha256(data), data)
    run = job.build(pinned(data, server.serve("/p-1.1", unique())), *mirrors, expect=3)
    assert f"this sha256 belongs to {server.url}/p-1.0" in run.text


def test_a_file_that_only_moved_is_confirmed_and_rebuilds_nothing(job, server, data):
    old, new = server.serve("/old/f", data), server.serve("/new/f", data)
    job.build(pinned(data, old))
    assert job.build(pinned(data, server.url + "/spare/f", old)).total("changed") == 0
    run = job.build(pinned(data, new))
    assert [request.path for request in server.requests] == ["/old/f", "/new/f"]
    assert "demo/copy" not in run.changed


def test_lock_fills_in_a_missing_digest_which_then_holds(job, server, data):
    source = {"url": server.serve("/f", data, unique())}
    job.build(source, "--locked", expect=2)
    job.run("lock", source)
    assert sha256(data) in job.lock_text()
    job.build(source, "--locked", "--offline")
    assert job.files() == {"f": data}


def test_mirrors_are_tried_in_order_before_the_recipes_url(job, server, data):
    (job.folder / "downloads").mkdir()
    mirrors = job.mirror_file(
        [
            {"dir": "downloads"},
            {"url": server.url + "/cas/{sha256}/{filename}"},
            {"prefix": server.url + "/up/", "urls": [server.url + "/one/", server.url + "/two"]},
        ]
    )
    job.build(pinned(data, server.serve("/up/f", data)), *mirrors)
    assert [request.path for request in server.requests] == [
        f"/cas/{sha256(data)}/f",
        "/one/f",
        "/two/f",
        "/up/f",
    ]


@pytest.mark.parametrize("name", ["f", "{}", "sha256/{}"])
def test_offline_reads_folder_mirrors_and_no_server(job, server, data, name):
    source = pinned(data, server.serve("/f", data))
    (job.folder / "downloads/sha256").mkdir(parents=True)
    env = {"WHEELWORKS_MIRRORS": os.pathsep.join(["gnu", str(job.folder / "downloads")])}
    assert "not asked, because of --offline" in job.build(source, "--offline", env=env, expect=3).text
    (job.folder / "downloads" / name.format(sha256(data))).write_bytes(data)
    assert job.build(source, "--offline", env=env).total("rescued") == 0
    assert job.files() == {"f": data}
    assert not server.requests


def test_a_wrong_file_in_a_folder_is_passed_over_and_upstream_can_be_forbidden(job, server, data):
    (job.folder / "f").write_bytes(b"stale")
    source = pinned(data, server.serve("/f", data))
    run = job.build(source, *job.mirror_file([{"dir": "."}], upstream=False), expect=3)
    assert "wrong sha256" in run.text
    assert not server.requests
    assert job.build(source, *job.mirror_file([{"dir": "."}])).total("rescued") == 1


def test_fetch_prepares_an_offline_build(job, server, data):
    source = pinned(data, server.serve("/f", data))
    job.run("fetch", source)
    assert not job.out.exists()
    job.build(source, "--offline")
    assert job.files() == {"f": data}
