"""Git sources, from local repositories and from git's own HTTP backend on loopback."""

import pytest

from support.file_server import git_backend, guarded, redirect, reply, silence
from support.locks import Lock
from support.sources import Repository, sha256, unique

pytest_plugins = ["support.fetching"]


@pytest.fixture
def forge(tmp_path, server):
    """Makes repositories that `server` serves."""
    server.otherwise = git_backend(tmp_path / "forge")
    return lambda name: Repository(tmp_path / "forge" / name, f"{server.url}/{name}")


def test_a_ref_stays_pinned_until_update(job, forge, server):
    repository = forge("demo")
    first = repository.commit({"f": b"first", "id": unique()}, date="2024-02-29T23:30:00-05:00")
    source = {"git": repository.url, "ref": "main"}
    job.build(source)
    assert first in job.lock_text()
    assert "20240301" in job.lock_text()

    second = repository.commit({"f": b"second"})
    server.requests.clear()
    job.build(source, "--no-cache")
    assert job.files()["f"] == b"first"
    assert not server.requests
    job.build(source, "--update")
    assert job.files()["f"] == b"second"
    assert second in job.lock_text()


def test_steps_that_share_a_ref_resolve_it_once(job, forge, server):
    repository = forge("demo")
    repository.commit({"f": unique()})
    job.build({"git": repository.url})
    alone = len([request for request in server.requests if request.method == "GET"])
    server.requests.clear()
    job.lock.unlink()
    job.build_many({name: {"git": repository.url} for name in "abc"})
    assert len([request for request in server.requests if request.method == "GET"]) == alone


@pytest.mark.parametrize("kind", ["tag", "branch", "commit", "short commit"])
def test_each_kind_of_ref(job, forge, kind):
    repository = forge("demo")
    data = unique()
    commit = repository.commit({"f": data})
    repository.git("tag", "-a", "-m", "release", "v1")
    repository.git("branch", "release/1")
    repository.commit({"f": b"later"})
    ref = {"tag": "v1", "branch": "release/1", "commit": commit, "short commit": commit[:8]}[kind]
    job.build({"git": repository.url, "ref": ref})
    assert job.files() == {"f": data}
    assert commit in job.lock_text()


def test_files_are_as_committed_whatever_the_host_or_the_attributes_say(job, tmp_path):
    repository = Repository(tmp_path / "demo")
    (repository.folder / "link").symlink_to("d" * 120)
    (repository.folder / "tool").touch(0o755)
    files = {
        ".gitattributes": b"* export-ignore\n*.txt eol=crlf\n",
        "d" * 120 + "/é.txt": b"a\n",
        "big": unique(300_000),
    }
    repository.commit(files)
    script = "test -x tool; test -f link/é.txt; rm -rf link tool .git; cp -a . $OUT"
    job.build(
        {"git": "../demo"}, run=script, env={"GIT_DIR": tmp_path / "another", "GIT_INDEX_FILE": "/nowhere"}
    )
    assert job.files() == files
    assert str(tmp_path) not in job.lock_text()


def test_submodules_come_at_their_recorded_commits(job, forge):
    inner, middle, top = forge("inner"), forge("middle"), forge("top")
    data = unique()
    middle.add_submodule("deep", inner.url, inner.commit({"f": data}))
    top.add_submodule("vendor/lib", "../middle", middle.commit({"m": b"m"}))
    top.commit({"t": b"t"})
    inner.commit({"f": b"later"})
    job.build({"git": top.url})
    assert job.files()["vendor/lib/deep/f"] == data
    job.build({"git": top.url, "submodules": False})
    assert set(job.files()) == {".gitmodules", "t"}


def test_a_remote_repository_cannot_name_a_local_submodule(job, forge, tmp_path):
    private, top = Repository(tmp_path / "private"), forge("top")
    top.add_submodule("lib", str(private.folder), private.commit({"f": unique()}))
    top.commit({})
    assert "names a folder of this machine" in job.build({"git": top.url}, expect=1).text


def test_a_dead_mirror_costs_one_timeout_and_the_next_serves_submodules_too(job, forge, server, servers):
    silent, gone = servers(), servers()
    silent.otherwise = silence
    library, top = forge("library"), forge("top")
    data = unique()
    top.add_submodule("lib", gone.url + "/library", library.commit({"f": data}))
    top.commit({})
    mirrors = job.mirror_file([{"prefix": gone.url, "urls": [silent.url, server.url]}])
    run = job.build({"git": gone.url + "/top"}, *mirrors, "--stall-timeout", "2s")
    assert job.files()["lib/f"] == data
    assert run.total("rescued") == 1
    assert (len(silent.requests), len(gone.requests)) == (1, 0)


def test_when_no_repository_has_the_ref_each_has_its_reason(job, forge, server):
    repository = forge("demo")
    repository.commit({"f": unique()})
    run = job.build({"git": [server.url + "/gone", repository.url], "ref": "mian"}, expect=3)
    assert f"{server.url}/gone: repository" in run.text
    assert f"{repository.url}: no branch or tag 'mian'" in run.text


def test_a_busy_forge_is_asked_again(job, forge, server):
    repository = forge("demo")
    repository.commit({"f": unique()})
    server.serve("/demo/info/refs", reply(503), server.otherwise)
    assert job.build({"git": repository.url}).total("rescued") == 0


def test_a_token_reaches_its_forge_and_follows_no_redirect(job, forge, server, servers):
    repository, elsewhere = forge("demo"), servers()
    repository.commit({"f": unique()})
    server.otherwise = guarded("Authorization", "Bearer hunter2", server.otherwise)
    server.serve("/moved/info/refs", redirect(elsewhere.url + "/demo/info/refs?service=git-upload-pack"))
    mirrors = job.mirror_file([], credentials=[{"origin": server.url, "token_env": "SECRET"}])
    run = job.build({"git": [server.url + "/moved", repository.url]}, *mirrors, env={"SECRET": "hunter2"})
    assert not elsewhere.requests
    assert "hunter2" not in run.text + job.lock_text()


@pytest.mark.parametrize("damage", ["stale lock", "lost objects", "lost head"])
def test_a_damaged_copy_in_the_cache_is_mended(job, forge, damage):
    repository = forge("demo")
    commit = repository.commit({"f": unique(), "kept": unique()})
    job.build({"git": repository.url})
    copy = next(job.project.cache.glob(f"*/areas/git/*/refs/kept/{commit}")).parents[2]
    if damage == "stale lock":
        (copy / "refs/wheelworks").mkdir(exist_ok=True)
        (copy / "refs/wheelworks/fetched.lock").touch()
    for path in {"lost objects": copy.glob("objects/pack/*"), "lost head": [copy / "HEAD"]}.get(damage, []):
        path.unlink()
    repository.commit({"f": b"later"})
    job.build({"git": repository.url}, "--update")
    assert job.files()["f"] == b"later"


def test_pins_hold_when_a_new_matrix_record_changes_the_others_labels(project, forge, server):
    repository = forge("demo")
    first = repository.commit({"f": unique()})
    url = server.serve("/data.txt", b"first")
    steps = f"""
        steps:
          file: {{source: {{url: "{url}"}}, run: cat data.txt}}
          clone: {{source: {{git: "{repository.url}", ref: main}}, run: cat f}}
    """
    project.recipe("        matrix: [{v: 1, w: a}, {v: 2, w: a}]" + steps)
    project.run("lock")
    second = repository.commit({"f": b"second"})
    server.serve("/data.txt", b"second")
    project.recipe("        matrix: [{v: 1, w: a}, {v: 2, w: a}, {v: 2, w: b}]" + steps)
    project.run("lock")
    lock = project.read("wheelworks.lock")
    assert first in lock and sha256(b"first") in lock
    assert second not in lock and sha256(b"second") not in lock


def test_a_renamed_record_takes_no_commit_from_before_an_update(project, forge):
    repository = forge("demo")
    repository.commit({"f": b"old" + unique()})
    steps = f"steps: {{show: {{source: {{git: '{repository.url}', ref: main}}, run: head -c3 f}}}}\n"
    project.recipe(steps)
    project.build()
    new = repository.commit({"f": b"new" + unique()})
    for label, options in (("x", ["--update"]), ("y", [])):
        project.recipe(f"matrix: [{{label: {label}}}]\n{steps}")
        project.build(*options)
    project.run("lock")
    assert Lock.of(project).one(kind="source")["facts"]["commit"] == new
