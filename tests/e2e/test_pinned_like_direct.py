"""Random requests go straight to a server and through the proxy. Each client ends alike, or fails."""

import base64
import gzip
import random
import re

import pytest

from support.file_server import FileServer, cut, git_backend, raw, reply, reset
from support.pinned import SITE
from support.sources import Repository

CASES = 24
CLONES = 4
LOGIN = "Basic " + base64.b64encode(b"me:sesame").decode()
FAULTS = [
    *(reply(status, b"sorry") for status in (401, 403, 429, 500, 503)),
    cut(b"half of it", 4),
    raw(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n"),
    reset,
]

URLLIB = """
import sys, urllib.error, urllib.request as r
url, *headers = sys.argv[1:]
logins = r.HTTPPasswordMgrWithDefaultRealm()
logins.add_password(None, r.urljoin(url, "/"), "me", "sesame")
request = r.Request(url, headers=dict(header.split(": ") for header in headers))
try:
    answer = r.build_opener(r.HTTPBasicAuthHandler(logins)).open(request)
except urllib.error.HTTPError as error:
    answer = error
open("body", "wb").write(answer.read())
print(answer.status, answer.url, answer.headers["Content-Type"], answer.headers.get_filename())
"""
# Each works in an empty folder. What it prints and what it saves are compared.
CLIENTS = {
    "curl": "curl -sSL --anyauth -u me:sesame -OJ -w '%{http_code} %{url_effective} %{content_type}'",
    "curl, not following": "curl -sS --anyauth -u me:sesame -o body -w '%{http_code} %{redirect_url}'",
    "wget": "wget -q --tries 1 --content-disposition --user me --password sesame",
    "urllib": "python ../get.py",
}
HEADER_OPTION = {"curl": "-H ", "wget": "--header ", "urllib": ""}
SCRIPT = f"""
export no_proxy= NO_PROXY= GIT_TERMINAL_PROMPT=0
git config --global credential.helper '!echo username=me; echo password=sesame; :'
cat >get.py <<'END'{URLLIB}END
try() {{
  mkdir case; cd case
  said=$("$@" 2>/dev/null) && ending=ok || ending=failed
  saved=$(find . -name .git -prune -o -type f -exec sha256sum {{}} + | sort)
  echo $ending $said $saved | sed "s,$BASE,,g; s,$OWN,,g" >>$OUT/file
  cd ..; rm -rf case
}}
"""


def served_file(dice):
    """Its bytes depend on the request's headers."""
    content = dice.randbytes(dice.choice([0, 1, 300, 70_000]))
    fields = {"Content-Type": dice.choice(["text/plain", "application/x-thing", "text/html; charset=utf-8"])}
    if dice.random() < 0.4:
        fields["Content-Disposition"] = f'attachment; filename="file {dice.randrange(99)}.bin"'
    if dice.random() < 0.15:
        content, fields["Content-Encoding"] = gzip.compress(content, mtime=0), "gzip"
    ranges = dice.choice(["ignored", "honoured", "offered"])
    if ranges == "offered":
        fields["Accept-Ranges"] = "bytes"
    status = dice.choice([200] * 6 + [203, 404, 410])

    def answer(handler):
        chosen = (handler.headers.get(name, "").replace("*/*", "") for name in ("Accept", "X-Flavour"))
        body = content + "".join(chosen).encode()
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", handler.headers.get("Range", ""))
        if not asked or ranges == "ignored" or status != 200:
            return reply(status, body, fields if status < 400 else {"Content-Type": "text/html"})(handler)
        first, last = int(asked[1]), min(int(asked[2] or len(body)), len(body) - 1)
        if first >= len(body):
            return reply(416, b"", fields | {"Content-Range": f"bytes */{len(body)}"})(handler)
        part = {"Content-Range": f"bytes {first}-{last}/{len(body)}"}
        return reply(206, body[first : last + 1], fields | part)(handler)

    return answer


def after_a_challenge(answer):
    challenge = reply(401, b"who?", {"WWW-Authenticate": 'Basic realm="files"'})
    return lambda handler: (answer if handler.headers["Authorization"] == LOGIN else challenge)(handler)


def make_download(dice, server, folder):
    """Serves a chain of redirects and its end. Returns the command, and the paths that it may come to."""
    client = dice.choice(list(CLIENTS))
    # Only the server itself is sent a script's login.
    base = dice.choice(["$BASE", "$OWN"])
    paths = [f"{folder}/hop{hop}.bin" for hop in range(dice.choice([1, 1, 2, 3]))]
    for path, target in zip(paths, paths[1:], strict=False):
        location = dice.choice([target, server.url + target, target.rpartition("/")[2]])
        location += dice.choice(["", f"?signature={dice.randbytes(8).hex()}", "?name=a%20b"])
        body = dice.choice([b"", b"moved"])
        server.serve(path, reply(dice.choice([301, 302, 303, 307, 308]), body, {"Location": location}))
    answer = served_file(dice)
    server.serve(paths[-1], after_a_challenge(answer) if base == "$OWN" and dice.random() < 0.5 else answer)

    headers = [f"Accept: application/x-{dice.randrange(9)}", f"X-Flavour: {dice.randrange(9)}"]
    # wget takes a range for its own resuming.
    if client != "wget":
        headers.append(f"Range: bytes={dice.choice(['0-3', '2-', '100-199'])}")
    option = HEADER_OPTION[client.partition(",")[0]]
    words = " ".join(f"{option}'{header}'" for header in headers if dice.random() < 0.4)
    url = base + paths[0]
    words = f"{url} {words}" if client == "urllib" else f"{words} {url}"
    return f"try {CLIENTS[client]} {words}\n", paths[:1] if "not following" in client else paths


def make_clone(dice, server, folder, root):
    """The same for a repository, which may have moved."""
    repository = Repository(root / folder[1:] / "new.git")
    repository.commit({"file": dice.randbytes(300)})
    repository.git("tag", "v1")
    repository.commit({"file": dice.randbytes(300)})
    base = dice.choice(["$BASE", "$OWN"])
    backend = git_backend(root)
    paths = [f"{folder}/new.git/info/refs", f"{folder}/new.git/git-upload-pack"]
    needs_login = base == "$OWN" and dice.random() < 0.5
    for path in paths:
        server.serve(path, after_a_challenge(backend) if needs_login else backend)
    name = dice.choice(["new.git", "old.git"])
    if name == "old.git":
        moved = {"Location": f"{paths[0]}?service=git-upload-pack"}
        paths.append(f"{folder}/old.git/info/refs")
        server.serve(paths[-1], reply(dice.choice([301, 302]), b"", moved))
    options = dice.choice(["", "--depth 1", "--branch v1"])
    protocol = dice.choice([0, 2])
    return f"try git -c protocol.version={protocol} clone -q {options} {base}{folder}/{name} clone\n", paths


@pytest.fixture
def server():
    made = FileServer()
    yield made
    made.stop()


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(s, marks=pytest.mark.slow) for s in range(2, 40))])
def test_clients_end_alike_or_fail_and_after_the_faults_all_is_right(site, server, tmp_path, seed):
    dice = random.Random(seed)
    folders = [f"/{site.project.salt}/{number}" for number in range(CASES)]
    cases = [make_clone(dice, server, folder, tmp_path) for folder in folders[:CLONES]]
    cases += [make_download(dice, server, folder) for folder in folders[CLONES:]]
    script = SCRIPT + "".join(command for command, _ in cases)
    site.mirrors([{"prefix": f"{url}/", "urls": [f"{server.url}/"]} for url in (SITE, server.url)])

    def endings(*options):
        site.build("--download-retries", "0", *options)
        return site.output().decode().splitlines()

    site.recipe(script, each="python", network=True, env={"OWN": server.url, "BASE": server.url})
    straight = endings()
    site.recipe(script, each="python", env={"OWN": server.url, "BASE": SITE})
    assert len(straight) == CASES
    assert all(ending.startswith("ok") for ending in straight[:CLONES])
    assert sum(ending.startswith("ok") for ending in straight) > CASES // 2

    healthy = dict(server.routes)
    faulty = dice.sample(range(CASES), CASES // 3)
    for number in faulty:
        server.serve(dice.choice(cases[number][1]), dice.choice(FAULTS))
    for number, ending in enumerate(endings()):
        command = cases[number][0]
        assert ending.startswith("failed") if number in faulty else ending == straight[number], command

    server.routes = healthy
    assert endings() == straight
    server.requests.clear()
    assert endings("--locked", "--offline", "--no-cache") == straight
    assert not server.requests
