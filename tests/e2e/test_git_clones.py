"""A script's git, in a step with `network: pinned`. Every server here is the test's own, on loopback."""

import base64
import os
import shutil
import subprocess

import pytest

from support.file_server import cut, git_backend, guarded, redirect, reply
from support.locks import Lock
from support.pinned import SITE
from support.sources import Repository, sha256, unique

pytest_plugins = ["support.fetching"]

# So that git sends loopback URLs to the proxy too.
DIRECT = "export no_proxy= NO_PROXY=\n"
ONCE = ("--download-retries", "0")


class Forge:
    """Repositories behind SITE. Their URLs are new, since the cache keeps a repository by its URL."""

    def __init__(self, site, folder):
        self.site, self.folder = site, folder
        self.url = f"{SITE}/{site.project.salt}"
        self.backend = site.server.otherwise = git_backend(folder)
        site.mirrors([{"prefix": f"{self.url}/", "urls": [f"{site.server.url}/"]}])

    def add(self, name):
        repository = Repository(self.folder / name, f"{self.url}/{name}")
        repository.commit({"file": b"main\n", "salt": unique()})
        return repository

    def forget(self, *urls):
        """Leaves the shared cache as another machine's would be, for these repositories."""
        cache = self.site.project.cache / "v1"
        for url in urls:
            shutil.rmtree(cache / "areas/git" / sha256(f"git {url}".encode()), ignore_errors=True)
        for name, entry in self.site.pins().items():
            ids = sorted({fact for fact in entry.get("facts", {}).values() if len(fact) == 40})
            repository = name.split()[1].rpartition("/")[2].removesuffix(".git")
            digest = sha256("".join(f"{each}\n" for each in ids).encode())
            for kind in ("git ", "git, a part of "):
                key = sha256(f"{kind}{repository}-{digest[:32]}.pack".encode())
                (cache / "results" / key[:2] / key).unlink(missing_ok=True)


@pytest.fixture
def forge(site, tmp_path):
    return Forge(site, tmp_path / "forge")


def aside(repository, ref, text):
    """Points `ref` at a new commit that no other ref leads to."""
    commit = repository.commit({"file": text})
    repository.git("update-ref", ref, commit)
    repository.git("reset", "--hard", "HEAD~")
    return commit


def prune(repository):
    repository.git("reflog", "expire", "--expire=now", "--all")
    (repository.folder / ".git/ORIG_HEAD").unlink(missing_ok=True)
    repository.git("gc", "--prune=now")


def replay(site, **options):
    """What the step gives with no network."""
    site.build("--locked", "--offline", "--no-cache", **options)
    return site.output()


@pytest.mark.parametrize("protocol", [0, 2])
def test_a_pull_requests_ref_is_fetched_and_pinned_alone(site, forge, protocol):
    lib = forge.add("lib.git")
    fix = aside(lib, "refs/pull/7/head", b"fix\n")
    aside(lib, "refs/pull/8/head", b"unrelated\n")
    site.recipe(f"""
        git config --global protocol.version {protocol}
        git clone {lib.url} lib; cd lib
        git fetch origin pull/7/head; git show FETCH_HEAD:file >$OUT/file
    """)
    site.build()
    assert site.output() == b"fix\n"
    assert site.pins()[f"git {lib.url} refs/pull/7/head"]["facts"] == {"refs/pull/7/head": fix}
    assert "pull/8" not in site.lock()

    aside(lib, "refs/pull/7/head", b"better fix\n")
    forge.forget(lib.url)
    site.run("fetch", "--locked")
    assert replay(site) == b"fix\n"
    site.build("--update")
    assert site.output() == b"better fix\n"


def test_listings_are_the_servers_own_and_replay(site, forge):
    old, new = forge.add("old.git"), forge.add("new.git")
    for each in (old, new):
        each.git("tag", "-a", "v1", "-m", "v1")
        each.git("update-ref", os.fsdecode(b"refs/heads/caf\xe9"), "HEAD")
        aside(each, "refs/pull/7/head", b"fix\n")
    site.recipe(f"""
        {{ git -c protocol.version=0 ls-remote {old.url}; git ls-remote {new.url}; }} >$OUT/file
        git init a; git -C a fetch {new.url} pull/9/head || echo none >>$OUT/file
    """)
    site.build()
    listed = b"".join(subprocess.check_output(["git", "ls-remote", each.folder]) for each in (old, new))
    assert site.output() == listed + b"none\n"
    assert replay(site) == listed + b"none\n"


@pytest.mark.parametrize("protocol", [0, 2])
def test_a_replay_needs_only_what_the_script_fetched(site, forge, protocol):
    lib = forge.add("lib.git")
    lib.git("tag", "v1")
    lib.git("tag", "-a", "nightly", "-m", "first")
    aside(lib, "refs/tags/preview", b"preview\n")
    lib.commit({"file": b"later\n"})
    site.recipe(f"""
        git config --global protocol.version {protocol}
        git clone --depth 1 -b v1 {lib.url} lib
        {{ git -C lib show-ref; git ls-remote --tags {lib.url}; }} >$OUT/file
    """)
    site.build()
    first = site.output()
    assert first.count(b"refs/tags/nightly\n") == 2

    lib.git("reset", "--hard", "v1")
    lib.git("tag", "-fa", "nightly", "-m", "second")
    lib.git("tag", "-d", "preview")
    prune(lib)
    forge.forget(lib.url)
    site.build("--locked", "--no-cache")
    assert site.output() == first

    site.recipe(f"git clone --depth 1 -b preview {lib.url} lib || true")
    assert "no place has refs/tags/preview at" in site.build("--locked", expect=3).text


@pytest.mark.parametrize("used", ["refs/tags/v1", "refs/heads/topic"])
def test_a_replay_never_goes_on_without_what_the_script_got(site, forge, used):
    lib = forge.add("lib.git")
    aside(lib, "refs/heads/topic", b"topic\n")
    # It comes along unasked.
    lib.git("tag", "-a", "v1", "topic", "-m", "too long for the lock " * 200)
    site.recipe(f"git clone --depth 1 -b topic {lib.url} lib || true")
    site.build()
    for ref in {used, "refs/tags/v1"}:
        lib.git("update-ref", "-d", ref)
    prune(lib)
    forge.forget(lib.url)
    assert f"no place has {used} at" in site.build("--locked", "--no-cache", expect=3).text


@pytest.mark.parametrize("protocol", [0, 2])
def test_a_listing_never_lacks_a_branch_that_is_gone(site, forge, protocol):
    lib = forge.add("lib.git")
    aside(lib, "refs/heads/topic", b"topic\n")
    site.recipe(f"git -c protocol.version={protocol} ls-remote --heads {lib.url} >$OUT/file")
    site.build()
    lib.git("update-ref", "-d", "refs/heads/topic")
    prune(lib)
    forge.forget(lib.url)
    site.build("--locked", "--no-cache")
    assert b"refs/heads/topic" in site.output()


@pytest.mark.parametrize("gone", ["refs/heads/topic", "refs/tags/topic"])
def test_a_full_clone_goes_without_a_ref_only_if_that_is_accepted(site, forge, gone):
    lib = forge.add("lib.git")
    aside(lib, gone, b"topic\n")
    site.recipe(f"git clone {lib.url} lib; git -C lib show-ref >$OUT/file")
    site.build()
    first = site.output().splitlines()
    lib.git("update-ref", "-d", gone)
    prune(lib)
    forge.forget(lib.url)
    assert "--allow missing-refs" in " ".join(site.build("--locked", "--no-cache", expect=3).text.split())
    site.build("--locked", "--no-cache", "--allow", "missing-refs")
    assert site.output().splitlines() == [line for line in first if not line.endswith(b"/topic")] != first


def test_a_shallow_place_is_passed_over(site, forge):
    lib = forge.add("lib.git")
    lib.commit({"file": b"later\n"})
    lib.git("clone", "--bare", "--depth=1", lib.folder.as_uri(), str(forge.folder / "shallow/lib.git"))
    site.recipe(f"git clone {lib.url} lib; git -C lib rev-list --count HEAD >$OUT/file")
    places = [f"{site.server.url}/shallow/", f"{site.server.url}/"]
    site.mirrors([{"prefix": f"{forge.url}/", "urls": places[:1]}])
    site.build(expect=1)
    assert "it is shallow" in site.project.log("demo/get")
    assert not site.pins()
    site.mirrors([{"prefix": f"{forge.url}/", "urls": places}])
    site.build()
    assert site.output() == b"2\n"


def test_a_lock_with_branches_and_tags_alone_still_replays(site, forge):
    lib = forge.add("lib.git")
    site.recipe(f"git ls-remote {lib.url} >$OUT/file")
    site.build()
    first = site.output()
    lock = Lock.of(site.project).remove(kind="git-refs", detail="refs/*")
    del lock.one(kind="git-refs")["asked"]
    lock.save(site.project)
    assert replay(site) == first


def test_a_scripts_login_goes_to_its_url_alone_and_is_not_kept(site, forge, servers):
    own, mirror = servers(), servers()
    word = unique().hex()
    login = "Basic " + base64.b64encode(f"me:{word}".encode()).decode()
    own.otherwise = guarded("Authorization", login, forge.backend)
    lib = forge.add(f"{site.project.salt}.git")
    aside(lib, "refs/pull/7/head", b"fix\n")
    url = f"{own.url}/{lib.folder.name}"
    site.mirrors([{"prefix": own.url, "urls": [mirror.url]}], upstream=True)
    clone = f"{DIRECT}git clone {url.replace('://', '://me:$WORD@')} lib; cd lib\n"
    site.recipe(clone + "cp file $OUT", secrets=["WORD"])

    site.build(env={"WORD": "wrong-word", "no_proxy": "*"}, expect=1)
    assert not site.pins()
    env = {"WORD": word, "no_proxy": "*"}
    site.build(env=env)
    assert site.output() == b"main\n"

    # The clone is now served from the cache, so the challenge comes in mid-conversation.
    site.recipe(clone + "git fetch origin pull/7/head; git show FETCH_HEAD:file >$OUT/file", secrets=["WORD"])
    site.build(env=env)
    forge.forget(url)
    run = site.build("--locked", "--no-cache", env=env)
    assert site.output() == b"fix\n"
    forge.forget(url)
    site.run("fetch", "--locked", "--no-cache", env=env)
    assert replay(site, env=env) == b"fix\n"
    assert word not in site.lock() + run.text
    assert mirror.requests
    assert not any("authorization" in request.headers for request in mirror.requests)


def test_the_cache_keeps_no_token_of_a_clones_path(site, forge):
    token = unique().hex()
    lib = forge.add(f"{token}/lib.git")
    site.recipe(f"git clone {forge.url}/$TOKEN/lib.git; cp lib/file $OUT", secrets=["TOKEN"])
    site.build(env={"TOKEN": token})
    kept = site.project.cache / "v1/areas/git" / sha256(f"git {lib.url}".encode())
    files = [path for path in kept.rglob("*") if path.is_file()]
    assert files
    assert not [path for path in files if token.encode() in path.read_bytes()]


def test_a_fault_is_never_pinned_but_not_found_is(site, forge):
    faults = {str(status): ("info/refs", reply(status)) for status in (401, 403, 429, 503)}
    faults["cut"] = ("git-upload-pack", cut(b"0" * 1000, 2))
    for name, (path, fault) in faults.items():
        forge.add(name)
        site.server.serve(f"/{name}/{path}", fault)
    site.recipe(f"""
        for name in {" ".join(faults)} missing; do
          git clone {forge.url}/$name && cat $name/file || echo without
        done >$OUT/file
    """)
    site.build(*ONCE)
    assert site.output() == b"without\n" * (len(faults) + 1)
    assert set(site.pins()) <= {f"git {forge.url}/missing"}

    site.server.routes.clear()
    site.build()
    assert site.output() == b"main\n" * len(faults) + b"without\n"
    assert site.pins()[f"git {forge.url}/missing"]["facts"] == {"status": "404"}


def test_a_full_disk_stops_the_step_and_pins_nothing(site, forge):
    lib = forge.add("lib.git")
    lib.commit({"large": unique(1 << 20)})
    site.recipe(f"git clone {lib.url} lib || true")
    copies = site.project.cache / "v1/areas/git"
    copies.mkdir(parents=True, exist_ok=True)
    small = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=256k tmpfs "$0" && exec "$@"', copies]
    assert "free some space" in site.build(prefix=small, expect=3).text
    assert not site.pins()


def test_git_follows_a_redirect_only_to_what_a_mirror_file_names(site, forge, servers):
    named, private = servers(), servers()
    private.otherwise = named.otherwise = forge.backend
    for name in ("pub/lib.git", "private/lib.git"):
        forge.add(name)
    greeting = "lib.git/info/refs?service=git-upload-pack"
    targets = {"moved": f"{named.url}/pub", "path": f"{named.url}/private", "port": f"{private.url}/pub"}
    for name, target in targets.items():
        named.serve(f"/pub/{name}/info/refs", redirect(f"{target}/{greeting}"))
    site.mirrors(
        [{"prefix": f"{forge.url}/", "urls": [f"{named.url}/pub/"]}],
        credentials=[{"origin": named.url, "token_env": "TOKEN"}],
        upstream=False,
    )
    site.recipe(f"""
        for name in {" ".join(targets)}; do
          git clone {forge.url}/$name && cat $name/file || echo refused
        done >$OUT/file
    """)
    # A setting for one URL beats any general one.
    settings = site.project.write("gitconfig", f'[http "{named.url}/pub"]\nfollowRedirects = true\n')
    site.build(env={"TOKEN": "hunter2", "GIT_CONFIG_GLOBAL": str(settings), "no_proxy": "*"})
    assert site.output() == b"main\nrefused\nrefused\n"
    assert not private.requests
    assert all(request.path.startswith("/pub/") for request in named.requests)
    assert list(site.pins()) == [f"git {forge.url}/moved"]


def test_a_mirror_opens_its_own_paths_and_the_proxy_no_unknown_name(site, servers):
    named, proxy = servers(), servers()
    named.otherwise = proxy.otherwise = reply(200, b"file")
    named.serve("/pub/away", redirect("/private/a"))
    site.mirrors([{"prefix": f"{named.url}/pub", "urls": [f"{named.url}/pub"]}], upstream=True)
    # No name server is asked about a name with so long a part.
    unknown = f"http://{'a' * 70}.invalid"
    urls = [f"{named.url}/{path}" for path in ("pub/a", "private/a", "pub-old/a", "pub/away")] + [unknown]
    site.recipe(f"""{DIRECT}
        for url in {" ".join(urls)}; do curl -fsL $url || echo -n refused; echo; done >$OUT/file
        for url in {named.url}/private {unknown}; do git ls-remote $url/r || echo refused; done >>$OUT/file
    """)
    site.build(*ONCE, env={"http_proxy": proxy.url, "no_proxy": "127.0.0.1"})
    assert site.output() == b"file\n" + b"refused\n" * 6
    assert "its name cannot be resolved here" in site.project.log("demo/get")
    assert [request.path for request in named.requests] == ["/pub/a", "/pub/away"]
    assert not proxy.requests


def test_the_users_defaults_for_new_repositories_change_nothing(site, forge):
    lib = forge.add("lib.git")
    site.recipe(f"git clone {lib.url} lib; cat file lib/file >$OUT/file", source={"git": lib.url})
    settings = "[init]\ndefaultObjectFormat = sha256\ndefaultRefFormat = reftable\n"
    env = {"GIT_DEFAULT_HASH": "sha256", "GIT_DEFAULT_REF_FORMAT": "reftable"}
    site.build(env=env | {"GIT_CONFIG_GLOBAL": str(site.project.write("gitconfig", settings))})
    assert site.output() == b"main\nmain\n"
