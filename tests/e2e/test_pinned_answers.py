"""`network: pinned`: a script gets what the server would have given, no fault is pinned, and a pin holds."""

import base64
import re

import pytest

from support.file_server import cut, drip, guarded, raw, redirect, reply
from support.locks import Lock
from support.pinned import SITE
from support.sources import sha256, unique


def test_redirects_names_and_types_are_the_servers(site):
    content = unique().hex().encode()
    latest = site.serve("/latest", reply(302, content + b"\n", {"Location": "/tag/v1.2.3"}))
    site.serve("/tag/v1.2.3", reply(200, content))
    query = site.serve("/query", reply(301, b"moved", {"Location": f"/get?version={site.project.salt}"}))
    fields = {
        "Content-Disposition": 'attachment; filename="dep-1.2.bin"',
        "Content-Type": "application/x-dep",
        "Link": '</named?page=2>; rel="next"',
    }
    named = site.serve("/named", reply(200, content, fields))
    site.recipe(f"""{{
        curl -fsSL -o /dev/null -w '%{{url_effective}}\\n' {latest}
        curl -sS {latest}
        curl -sSI {latest} | tr -d '\\r' | grep ^Location
        curl -sS -w ' %{{http_code}} %{{redirect_url}}\\n' {query}
        curl -sSI {SITE}/absent | head -1 | tr -d '\\r'
        curl -sSI {named} | tr -d '\\r' | grep ^Link
        curl -fsSOJ -w '%{{content_type}}\\n' {named}; cat dep-1.2.bin
    }} >$OUT/file""")
    site.build()
    assert site.output().decode().splitlines() == [
        f"{SITE}/tag/v1.2.3",
        content.decode(),
        "Location: /tag/v1.2.3",
        f"moved 301 {SITE}/get?version={site.project.salt}",
        "HTTP/1.1 404 Not Found",
        'Link: </named?page=2>; rel="next"',
        "application/x-dep",
        content.decode(),
    ]
    assert site.project.salt not in site.lock()
    assert site.replays()

    first = site.output()
    site.forget_downloads()
    site.build("--locked", "--no-cache")
    assert site.output() == first
    site.forget_downloads()
    site.serve("/query", redirect("/get?version=2"))
    assert "whose query no place has any more" in " ".join(site.build("--no-cache", expect=3).text.split())


def test_a_redirects_lost_body_fails_only_a_script_that_could_read_it(site):
    content = unique()
    target = {"Location": site.serve("/a.bin", content)}
    url = site.serve("/latest", reply(302, unique(), target))
    site.recipe(f"curl -fsSI {url}; curl -fsSL {url} >$OUT/file")
    site.build()
    site.forget_downloads()
    site.serve("/latest", reply(302, unique(), target))
    site.build("--locked", "--no-cache")
    assert site.output() == content
    site.recipe(f"curl -fsSL {url}; curl -fsS {url} >$OUT/file")
    assert "whose body no place has any more" in " ".join(site.build(expect=3).text.split())


def test_a_link_shows_no_mirror_and_its_query_stays_out_of_the_lock(site):
    content, token = unique(), unique().hex()
    link = f'<{site.server.url}/tags?key={token}&page=2>; rel="next"'
    url = site.serve("/tags", reply(200, content, {"Link": link}))
    site.recipe(f"curl -fsSI '{url}?key={token}' | tr -d '\\r' | grep ^Link >$OUT/file")
    site.build()
    assert site.output().decode() == f"Link: {link.replace(site.server.url, SITE)}\n"
    assert token not in site.lock()
    site.forget_downloads()
    site.build("--locked", "--no-cache")
    assert site.replays()

    site.forget_downloads()
    site.serve("/tags", reply(200, content, {"Link": link.replace("page=2", "cursor=new")}))
    site.build("--locked", "--no-cache")
    assert b"cursor=new" in site.output()


def test_each_poll_reaches_a_server_that_answers_202(site):
    content = unique()
    url = site.serve("/export", reply(202), reply(202), reply(202), content)
    site.recipe(f"curl -fsS {url} >$OUT/file")
    assert "went on without" in site.build().text
    assert site.pins() == {}
    site.recipe(f"for _ in 1 2 3; do curl -fsS {url} >$OUT/file; done")
    assert "went on without" not in site.build().text
    assert site.output() == content


def test_a_mirrors_202_or_204_counts_only_if_no_place_has_the_file(site):
    content = unique()
    site.server.otherwise = reply(204)
    site.server.serve("/first/a.bin", reply(202, b"wait"))
    for name in "ab":
        site.serve(f"/{name}.bin", content)
    site.mirrors([{"prefix": f"{SITE}/", "urls": [f"{site.server.url}/first/", f"{site.server.url}/"]}])
    site.recipe(f"curl -fsS -w '%{{http_code}}' {SITE}/a.bin {SITE}/b.bin {SITE}/ping >$OUT/file")
    site.build()
    assert site.output() == (content + b"200") * 2 + b"204"
    assert site.replays()


def test_doubtful_bytes_that_failed_the_step_are_asked_for_again(site):
    content = unique(2_000_000)
    error = site.serve("/info", b'{"error": "rate limit exceeded"}', content)
    unended = site.serve("/a.bin", raw(b"HTTP/1.1 200 OK\r\n\r\n" + content[:-1]), content)
    site.recipe(f"curl -fsS {error} {unended} >$OUT/file; test $(wc -c <$OUT/file) = {2 * len(content)}")
    site.build(expect=1)
    site.build()
    assert site.output() == content * 2


def test_a_pinned_token_is_named_when_a_new_download_is_refused(site):
    token = site.serve("/token", reply(200, unique(), {"Cache-Control": "no-store"}))
    site.recipe(f"curl -fsS {token} >$OUT/file")
    site.build()
    site.recipe(f"curl -fsS {token}; curl -fsS {site.serve('/a.bin', reply(401))}")
    assert "a token which has expired" in " ".join(site.build(expect=1).text.split())


def test_a_changing_header_takes_no_other_bytes(site):
    url = site.serve("/a.bin", unique())
    site.recipe(f'curl -fsS -H "X-Time: $(date +%N)" {url} >$OUT/file')
    site.build()
    site.build("--no-cache")
    large = unique(2_000_000)
    site.serve("/a.bin", large)
    assert "got another answer" in " ".join(site.build("--no-cache", expect=3).text.split())
    assert sha256(large) not in site.lock()


def test_a_cookie_opens_a_download_also_in_a_later_session(site):
    content, sessions = unique(), []

    def gate(handler):
        if sessions and f"session={sessions[-1]}" in handler.headers.get("Cookie", ""):
            return reply(200, content)(handler)
        sessions.append(unique().hex())
        handler.send_response(302)
        handler.send_header("Set-Cookie", "other=1; Expires=Fri, 01 Jan 2100 00:00:00 GMT")
        handler.send_header("Set-Cookie", f"session={sessions[-1]}; Path=/")
        handler.send_header("Location", "/a.bin")
        handler.send_header("Content-Length", "0")
        return handler.end_headers()

    url = site.server.serve("/a.bin", gate)
    site.open_own_url()
    site.recipe(f"export no_proxy= NO_PROXY=; curl -fsSL -c jar {url} >$OUT/file")
    site.build()
    assert site.output() == content
    assert sessions[0] not in site.lock()
    assert site.replays()
    site.forget_downloads()
    site.build("--locked", "--no-cache")
    assert (site.output(), len(sessions)) == (content, 2)
    site.forget_downloads()
    site.run("fetch", "--locked")
    assert site.replays()


def test_a_signed_redirect_is_pinned_once_and_outlasts_its_signature(site, tmp_path):
    content, signatures = unique(), []

    def sign(handler):
        signatures.append(unique().hex())
        redirect(f"/blobs/7?signature={signatures[-1]}")(handler)

    def check(handler):
        reply(*((200, content) if handler.path.endswith(signatures[-1]) else (403,)))(handler)

    url = site.serve("/dep-1.0.bin", sign)
    site.serve("/blobs/7", check)
    site.steps({name: {"run": f"curl -fsSL {url} -o $OUT/file # {name}"} for name in ("get", "other")})
    site.build()
    assert (len(site.server.requests), len(site.pins())) == (2, 2)
    assert signatures[0] not in site.lock()
    pinned = site.lock()

    site.forget_downloads()
    site.run("fetch", "--locked")
    site.forget_downloads()
    assert site.build("--no-cache").total("rescued") == 0
    assert (site.output(), site.lock()) == (content, pinned)

    site.forget_downloads()
    (tmp_path / "mirror").mkdir()
    (tmp_path / "mirror/dep-1.0.bin").write_bytes(content)
    assert site.replays("--mirrors", tmp_path / "mirror")


def test_a_login_after_a_challenge_replays_and_an_unmet_challenge_is_a_fault(site):
    content, password = unique(), unique().hex()
    login = "Basic " + base64.b64encode(f"me:{password}".encode()).decode()
    challenge = reply(401, b"who are you?", {"WWW-Authenticate": 'Basic realm="files"'})
    url = site.server.serve(
        "/a.bin", lambda h: (reply(200, content) if h.headers["Authorization"] == login else challenge)(h)
    )
    site.open_own_url()
    script = f"export no_proxy= NO_PROXY=; curl -fsS --anyauth -u me:$WORD {url} >$OUT/file || true"
    site.recipe(f"{script}; wget -qO- --user me --password $WORD {url} >>$OUT/file || true", secrets=["WORD"])
    assert "went on without" in site.build(env={"WORD": "wrong"}).text
    assert site.pins() == {}

    site.build(env={"WORD": password})
    assert site.output() == content * 2
    assert password not in site.lock()
    assert login not in site.lock()
    site.build("--locked", "--offline", "--no-cache", env={"WORD": "rotated"})
    assert site.output() == content * 2


def test_every_fault_is_a_failure_even_without_curls_fail_and_none_is_kept(site):
    content = unique()
    faults = [cut(content, 4), guarded("X", "y", None), *(reply(s, b"sorry") for s in (400, 403, 429, 503))]
    urls = [site.serve(f"/{number}.bin", fault) for number, fault in enumerate(faults)]
    urls += [site.serve("/away.bin", redirect(urls[-1])), "https://unknown.example.org/a.bin"]
    site.recipe(
        "".join(f"curl -sSL -w '%{{http_code}}' {url} >>$OUT/file || echo ! >>$OUT/file\n" for url in urls)
    )
    assert "went on without" in site.build("--download-retries", "0").text
    assert site.output() == b"502!\n401!\n400!\n403!\n429!\n503!\n503!\n502!\n"
    assert site.pins() == {}

    site.server.routes.clear()
    site.server.otherwise = reply(200, content)
    site.mirrors([{"prefix": "https://", "urls": [f"{site.server.url}/"]}])
    site.build()
    assert site.output() == (content + b"200") * len(urls)
    assert "demo/get" not in site.build().changed


def test_not_found_is_definite_only_if_no_other_place_failed(site):
    site.recipe(f"curl -s -w '%{{http_code}}' {SITE}/a.bin >$OUT/file || true")
    # A bucket answers 403 for what it lacks, but with a login that may be a refusal.
    for status, login, answer in ((503, "", b"502"), (403, "me:pw@", b"502"), (403, "", b"404")):
        site.server.serve("/first/a.bin", reply(status))
        first = site.server.url.replace("://", f"://{login}") + "/first/"
        site.mirrors([{"prefix": f"{SITE}/", "urls": [first, f"{site.server.url}/second/"]}])
        site.build("--download-retries", "0")
        assert (site.output(), bool(site.pins())) == (answer, answer == b"404")
    assert site.replays()


@pytest.mark.parametrize("ask", ["curl -sS -d x", "curl -sS -X PUT", "curl -sS --max-time 0.5"])
def test_a_result_is_not_kept_after_our_own_refusal_or_a_clients_impatience(site, ask):
    url = site.serve("/a.bin", drip(unique(), 1, 1))
    # The second request waits for the download that the first began.
    site.recipe(f"{ask} {url} >$OUT/file || echo failed >>$OUT/file; curl -sS {url} >/dev/null")
    site.build()
    assert site.output() == b"failed\n"
    assert "demo/get" in site.build().changed


def test_a_full_disk_fails_the_step_whatever_its_script_does(site):
    content = unique(3_000_000)
    site.recipe(f"curl -sS {site.serve('/a.bin', content)} | sha256sum >$OUT/file || true")
    assert "File too large" in site.build(prefix=["prlimit", "--fsize=2000000"], expect=3).text
    site.build()
    assert sha256(content) in site.output().decode()


def test_an_older_locks_pins_hold_and_its_faults_are_asked_again(site):
    content, token = unique(), unique().hex()
    file, down = site.serve("/a.bin", content), site.serve("/down.bin", b"back")
    script = f'curl -fsS -H "Accept: a/b" "{file}?key=$TOKEN" >$OUT/file'
    site.recipe("true")
    site.run("lock")
    site.recipe(script, secrets=["TOKEN"])
    name = f"download {file}?{sha256(f'key={token}'.encode())[:12]}"
    entries = {
        name: {"asked": [], "files": [["a.bin", "", "a.bin", sha256(content)]]},
        f"download {down}": {"asked": [], "facts": {"status": "no answer"}},
        "downloads of get": {"asked": [name, f"download {down}"]},
    }
    Lock.of(site.project).save_in_format_1(site.project, entries)
    site.build("--locked", env={"TOKEN": token})
    assert site.output() == content

    site.serve("/a.bin", b"other bytes")
    site.recipe(f"{script}; curl -fsS {down} >>$OUT/file", secrets=["TOKEN"])
    for value in (token, "rotated"):
        site.build("--no-cache", env={"TOKEN": value})
        assert site.output() == content + b"back"


def test_a_rotated_secret_in_a_query_keeps_its_pin(site):
    content = unique()
    site.recipe(f'curl -fsS "{site.serve("/a.bin", content)}?key=$TOKEN" -o $OUT/file', secrets=["TOKEN"])
    site.build(env={"TOKEN": "first-token"})
    site.forget_downloads()
    site.serve("/a.bin", b"other bytes")
    assert (
        "other bytes than the lock pins" in site.build("--no-cache", env={"TOKEN": "second"}, expect=3).text
    )
    site.serve("/a.bin", content)
    site.build("--no-cache", "--locked", env={"TOKEN": "second"})
    assert site.server.requests[-1].path == "/a.bin?key=second"


def test_a_pinned_page_may_link_with_a_secret_that_has_been_rotated(site):
    content, old = unique(), unique().hex()
    page = site.serve("/list", site.serve(f"/{old}/a.bin", content).encode())
    site.recipe(f'curl -fsS -o $OUT/file "$(curl -fsS {page}?key=$TOKEN)"', secrets=["TOKEN"])
    site.build(env={"TOKEN": old})
    site.serve(f"/{old}/a.bin", b"other bytes")
    site.build("--no-cache", env={"TOKEN": "rotated"})
    assert site.output() == content
    assert old not in site.lock()


def test_a_url_that_becomes_a_secret_keeps_its_pin_and_leaves_the_lock(site):
    content, key = unique(), unique().hex()
    url = site.serve(f"/{key}/a.bin", content)
    site.recipe(f"curl -fsS {url} -o $OUT/file")
    site.build()
    site.serve(f"/{key}/a.bin", b"other bytes")
    site.serve(f"/{key}/latest", redirect(f"/{key}/a.bin"))
    site.recipe("curl -fsSL $URL -o $OUT/file", secrets=["URL"])
    env = {"URL": f"{SITE}:443/{key}/latest"}
    site.run("lock", env=env)
    site.build("--locked", env=env)
    assert site.output() == content
    assert key not in site.lock()


def test_a_sign_in_page_that_fails_the_step_is_not_pinned(site):
    page = reply(200, b"<html>Sign in</html>", {"Content-Type": "text/html"})
    paths = ("/redirected.sh", "/direct.sh")
    urls = site.serve(paths[0], redirect(site.serve("/sign_in", page))), site.serve(paths[1], page)
    site.recipe(f"curl -fsSL {' '.join(urls)} >script; sh script >$OUT/file")
    site.build(expect=1)
    for path in paths:
        site.serve(path, b"echo ok\n")
    site.build()
    assert site.output() == b"ok\nok\n"


def test_a_fault_is_made_up_for_by_a_later_try_but_not_by_a_namesake(site):
    site.serve("/words-1.txt", unique())
    site.server.serve("/de/words-1.txt", reply(503))
    english, german = f"{SITE}/words-1.txt", "https://de.example.org/words-1.txt"
    places = {f"{SITE}/": "", "https://de.example.org/": "de/"}
    site.mirrors([{"prefix": url, "urls": [f"{site.server.url}/{path}"]} for url, path in places.items()])
    moved = site.serve("/moved", redirect(site.serve("/blob", reply(503), unique())))
    site.recipe(f"for url in {german} {english} {moved} {moved}; do curl -fsL $url || true; done >$OUT/file")
    assert f"without {german}, which" in " ".join(site.build("--download-retries", "0").text.split())


@pytest.mark.parametrize(
    ("index", "kind", "is_cached"), [("APKINDEX.tar.gz", "apk", False), ("repodata/repomd.xml", "rpm", True)]
)
def test_learn_pins_a_step_afresh_whose_index_was_replaced_in_place(site, index, kind, is_cached):
    def publish():
        package = f"tool-{unique().hex()}.{kind}"
        site.server.routes.clear()
        site.serve(f"/main/{index}", package.encode())
        site.serve(f"/main/{package}", package.encode() * 2)
        site.serve("/main/other.bin", unique())
        return package

    old = publish()
    get = f"curl -fsS {SITE}/main"
    script = f"{get}/other.bin -O; {get}/$({get}/{index}) >$OUT/file"
    site.recipe(script)
    site.build()
    other = site.pins()[f"{SITE}/main/other.bin"]
    new = publish()
    for name in [old] if is_cached else [old, index]:
        digest = site.pins()[f"{SITE}/main/{name}"]["files"][0][3]
        (site.project.cache / "v1/blobs" / digest[:2] / digest).unlink()
    assert re.search(r"with\s+--learn", site.build("--no-cache", expect=3).text)

    pinned = site.pins()
    site.recipe(f"{script}; false")
    site.build("--learn", expect=1)
    assert site.pins() == pinned

    site.recipe(script)
    site.build("--learn", "--no-cache")
    assert site.output() == new.encode() * 2
    assert site.pins()[f"{SITE}/main/other.bin"] == other
    assert "demo/get" not in site.build("--locked").changed
    site.run("fetch", "--locked")
