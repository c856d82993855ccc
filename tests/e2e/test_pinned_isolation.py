"""`network: pinned` is no way out of the sandbox, on any engine. Every server here is the test's own."""

import contextlib
import json
import signal
import time

import pytest

from support import oci
from support.engines import ENGINES, Agent
from support.file_server import guarded, ranged, redirect, reply, stall
from support.harness import wait_until
from support.pinned import SITE
from support.sources import unique

pytest_plugins = ["support.fetching"]

# With bash alone. The function prints the whole answer.
ASK = r"""
ask() { exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf "$1" >&3; cat <&3; }
get() { ask "GET $1 HTTP/1.0\r\n\r\n"; }
"""


def status_of(url, *options):
    curl = "curl -s --noproxy '' -o /dev/null -w '%{http_code} '"
    return f"{curl} {' '.join(options)} '{url}' >>$OUT/file || true\n"


@pytest.mark.parametrize("ordinary", [False, True])
@pytest.mark.parametrize("engine", ENGINES)
def test_steps_and_image_setup_have_the_proxy_and_no_route(engine, ordinary, server):
    with contextlib.closing(Agent(engine, ordinary)) as agent:
        server.serve("/a.txt", b"for the step")
        server.serve("/b.txt", b"for the image")
        bundle = oci.layer(oci.file("etc/ssl/certs/ca-certificates.crt", "own\n"))
        image = oci.small_image(bundle).write_archive(agent.folder / "small.tar")
        trusts = "case $(</etc/ssl/certs/ca-certificates.crt) in *'BEGIN CERT'*) ;; *) exit 9; esac\n"
        setup = {"run": f"{ASK}{trusts}get http://example.org/b.txt >/fetched", "network": "pinned"}
        image = agent.write("ours.yaml", {"from": image.name, "setup": [setup]})
        mirror = {"prefix": "http://example.org/", "urls": [server.url]}
        mirrors = ("--mirrors", agent.write("mirrors.yaml", {"mirrors": [mirror], "upstream": False}))
        direct = f"(: >/dev/tcp/{server.url[7:].replace(':', '/')}) 2>&- || echo no route"
        script = f"{ASK}{trusts}get http://example.org/a.txt; cat /fetched; {direct}"

        said = agent.output_of(image, script, *mirrors, network="pinned")
        assert [part in said for part in ("for the step", "for the image", "no route")] == [True] * 3
        assert agent.output_of(image, "cat /etc/ssl/certs/ca-certificates.crt", "--locked") == "own"
        assert not agent.step("ours-setup-1")["changed"]
        assert len(server.requests) == 2


def test_only_reading_requests_pass(site):
    url = site.serve("/a.bin", b"file")
    site.recipe(
        "".join(status_of(url, "-X", method, "-d x") for method in ("POST", "PUT", "DELETE", "PATCH"))
        + status_of(f"{SITE}/r.git/info/refs?service=git-receive-pack")
        + status_of(f"{SITE}/r.git/git-receive-pack", "-d x")
        + status_of(url, "--head")
    )
    site.build()
    assert site.output() == b"405 405 405 405 403 405 200 "
    assert [request.method for request in site.server.requests] == ["GET"]


def test_loopback_is_refused_by_address_name_and_redirect_unless_a_mirror_file_names_it(site, servers):
    named, private = servers(), servers()
    private.otherwise = reply(200, b"private")
    port = private.url.rpartition(":")[2]
    hosts = ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]
    urls = [f"http://{host}:{port}/a" for host in hosts] + [
        named.serve("/away", redirect(f"{private.url}/a"))
    ]
    site.mirrors([{"prefix": named.url, "urls": [named.url]}], upstream=True)
    site.recipe(
        "".join(status_of(url, "-L") for url in [*urls, named.serve("/here", b"named")])
        + f"no_proxy= NO_PROXY= git ls-remote {private.url}/r.git || echo no clone >>$OUT/file"
    )
    site.build(env={"no_proxy": "*"})
    assert site.output() == b"403 " * len(urls) + b"200 no clone\n"
    assert "its address is not public" in site.project.log("demo/get")
    assert not private.requests


def test_the_users_proxy_is_used_but_leads_to_no_private_address(site, servers):
    proxy, private = servers(), servers()
    # The address is reserved for documentation, and only the proxy ever sees it.
    proxy.serve("http://192.0.2.1/a.bin", b"through the proxy")
    site.mirrors([], upstream=True)
    site.recipe(
        status_of("http://192.0.2.1/a.bin") + status_of(f"{private.url}/a") + status_of(f"{proxy.url}/a")
    )
    site.build(env={"http_proxy": proxy.url, "no_proxy": ""})
    assert site.output() == b"200 403 403 "
    assert (len(proxy.requests), len(private.requests)) == (1, 0)


def test_a_path_cannot_climb_out_of_a_folder_mirror(site, tmp_path):
    (tmp_path / "mirror").mkdir()
    (tmp_path / "mirror/inside.txt").write_text("inside")
    (tmp_path / "mirror.old").mkdir()
    for name in ("outside.txt", "mirror.old/outside.txt"):
        (tmp_path / name).write_text("outside")
    site.mirrors([{"prefix": "http://example.org", "urls": [str(tmp_path / "mirror")]}])
    paths = [
        "/../outside.txt",
        "/%%2e%%2E/outside.txt",
        "/?/../../outside.txt",
        ".old/outside.txt",
        "/inside.txt",
    ]
    site.recipe(ASK + "".join(f"get 'http://example.org{path}' >>$OUT/file\n" for path in paths))
    site.build()
    assert b"outside" not in site.output()
    assert site.output().endswith(b"inside")


def test_the_users_login_is_sent_but_never_seen_or_stored(site):
    token = unique().hex()
    url = site.serve("/a.bin", guarded("Authorization", f"Bearer {token}", ranged(b"private")))
    site.mirrors(
        [{"prefix": SITE, "urls": [site.server.url]}],
        credentials=[{"origin": site.server.url, "token_env": "TOKEN"}],
    )
    site.recipe(f"{{ curl -fv {url}; env; cat /build/.proxy/*.* $WGETRC; }} >$OUT/file 2>&1")
    run = site.build(env={"TOKEN": token})
    assert b"private" in site.output()
    assert b"PRIVATE KEY" not in site.output()
    assert token not in site.output().decode(errors="replace") + site.lock() + run.text


def test_a_steps_own_secret_reaches_its_url_and_not_the_lock(site, server):
    token = unique().hex()
    server.serve(f"/{token}/a.bin", guarded("Authorization", f"Bearer {token}", ranged(b"private")))
    site.mirrors([{"prefix": server.url, "urls": [f"{site.server.url}/"]}], upstream=True)
    curl = f'curl -f --noproxy "" -H "Authorization: Bearer $TOKEN" "{server.url}/$TOKEN/a.bin?key=$TOKEN"'
    site.recipe(f"{curl} -o $OUT/file", secrets=["TOKEN"])
    run = site.build(env={"TOKEN": token, "no_proxy": "*"})
    assert site.output() == b"private"
    assert token not in site.lock() + run.text + json.dumps(run.report) + site.project.log("demo/get")
    assert "authorization" not in site.server.requests[0].headers


@pytest.mark.parametrize("option", [("--download-count", "2"), ("--download-limit", "2500")])
def test_count_and_size_are_limited_but_pins_do_not_count(site, option):
    urls = [site.serve(f"/{number}.bin", unique(1000)) for number in range(3)]
    site.recipe("".join(map(status_of, urls)))
    assert option[0] in site.build(*option, expect=1).text
    for count in (2, 3):
        site.recipe("".join(map(status_of, urls[:count])))
        site.build(*option)
        assert site.output() == b"200 " * count


def test_malformed_requests_get_an_error_and_harm_nothing(site):
    bad = [
        r"\x00\xff garbage\r\n\r\n",
        r"GET no-host HTTP/1.0\r\n\r\n",
        r"GET file:///etc/passwd HTTP/1.0\r\n\r\n",
        r"CONNECT a,DNS:b:443 HTTP/1.0\r\n\r\n",
        r"POST http://example.org/ HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n",
        r"POST http://example.org/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
    ]
    asks = "".join(f"ask '{request}' | sed -n 1p >>$OUT/said\n" for request in bad)
    site.recipe(ASK + asks + status_of(site.serve("/a.bin", b"file")))
    site.build()
    assert [line.split()[1] for line in site.output("said").splitlines()] == [b"400"] * len(bad)
    assert site.output() == b"200 "


def test_idle_connections_stall_nobody_even_if_there_are_more_than_descriptors(site):
    url = site.serve("/a.bin", b"file")
    script = f"""python <<'END'
import http.client, os, resource, socket
resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
port = int(os.environ["http_proxy"].rpartition(":")[2])
silent = [socket.create_connection(("127.0.0.1", port)) for _ in range(300)]
pool = [http.client.HTTPConnection("127.0.0.1", port, timeout=30) for _ in range(100)]
with open(os.environ["OUT"] + "/file", "wb") as out:
    for connection in pool * 2:
        connection.request("GET", "{url}")
        out.write(connection.getresponse().read())
END"""
    site.recipe(script, each="python")
    site.build(prefix=["prlimit", "--nofile=256:1024"])
    assert site.output() == b"file" * 200


def test_a_scripts_own_server_is_still_reached_directly(site):
    serve = "echo own >file; python -m http.server --bind 127.0.0.1 8000 &"
    site.recipe(
        f"{serve} curl -s --retry 20 --retry-delay 1 --retry-connrefused localhost:8000/file -o $OUT/file",
        each="python",
    )
    site.build()
    assert (site.output(), site.pins()) == (b"own\n", {})


def test_a_signal_ends_a_download_that_hangs(site):
    site.recipe(f"curl {site.serve('/a.bin', stall)}")
    process = site.project.start("build", "--mirrors", "mirrors.yaml", "--ca-file", site.certificate)
    wait_until(lambda: site.server.requests, "the request")
    process.send_signal(signal.SIGTERM)
    sent = time.monotonic()
    site.project.finish(process, expect=128 + signal.SIGTERM)
    assert time.monotonic() - sent < 30
    assert site.pins() == {}
