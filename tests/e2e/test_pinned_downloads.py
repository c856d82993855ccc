"""`network: pinned`: what is pinned, how it is replayed, and what the other commands make of it."""

import json

import pytest

from support.file_server import drip, redirect, reply
from support.locks import Lock
from support.pinned import SITE
from support.sources import sha256, unique


def get(url):
    return f"curl -fsS '{url}' -o $OUT/file"


def test_a_download_is_pinned_by_the_one_build_that_asks_for_it(site):
    content = unique()
    url = site.serve("/data-1.0.bin", content)
    site.recipe(get(url))
    run = site.build()
    assert site.output() == content
    assert site.pins()[url]["files"] == [["data-1.0.bin", "", "data-1.0.bin", sha256(content)]]
    assert run.steps["demo/get"]["not_hermetic"] is None
    assert "127.0.0.1" not in site.lock()

    pinned = site.lock()
    assert "demo/get" not in site.build("--locked").changed
    assert "demo/get" in site.build("--no-cache", "--offline").changed
    assert (site.output(), site.lock(), len(site.server.requests)) == (content, pinned, 1)


def test_a_pin_is_in_the_key_of_its_own_step_alone(site):
    first, second = site.serve("/a.bin", unique()), site.serve("/b.bin", unique())
    site.steps({"get": {"run": get(first)}, "other": {"run": f"{get(second)}; {get(first)}"}})
    site.build()
    assert len(site.server.requests_for("/a.bin")) == 1

    newer = unique()
    site.serve("/b.bin", newer)
    Lock.of(site.project).remove(kind="download", subject=second).save(site.project)
    assert second in site.run("why", "other").out
    assert {"demo/get", "demo/other"} & site.build().changed == {"demo/other"}
    assert site.pins()[second]["files"][0][3] == sha256(newer)


def test_a_result_is_not_used_once_the_lock_has_lost_its_pins(site, tools_lock):
    site.recipe(get(site.serve("/a.bin", unique())))
    site.build()
    site.project.write("wheelworks.lock", tools_lock.read_text())
    newer = unique()
    site.serve("/a.bin", newer)
    site.build()
    assert site.output() == newer


def test_a_later_mirror_rescues_the_step(site):
    content = unique()
    site.server.serve("/second/a.bin", redirect("/storage/1"))
    site.server.serve("/storage/1", reply(503), content)
    *stand_ins, storage = (f"{site.server.url}/{name}/" for name in ("first", "second", "storage"))
    site.mirrors([{"prefix": f"{SITE}/", "urls": stand_ins}, {"prefix": storage, "urls": [storage]}])
    site.recipe(get(f"{SITE}/a.bin"))
    run = site.build()
    assert (site.output(), run.total("rescued")) == (content, 1)
    assert "/first/a.bin" in run.text


def test_not_found_is_replayed_so_that_the_fallback_is_taken_again(site):
    content = unique()
    site.recipe(f"{get(f'{SITE}/a.bin')} || {get(site.serve('/b.bin', content))}")
    assert "went on without" not in site.build().text
    site.serve("/a.bin", b"has come back")
    site.build("--locked", "--no-cache")
    assert site.output() == content


def test_a_refusal_that_failed_the_step_is_not_kept_but_its_large_downloads_are(site):
    site.recipe(f"{get(site.serve('/a.bin', unique(2_000_000)))}; {get(f'{SITE}/b.bin')}")
    assert f"could not download {SITE}/b.bin" in site.build(expect=1).text
    site.serve("/b.bin", b"now")
    site.build()
    assert (site.output(), len(site.server.requests_for("/a.bin"))) == (b"now", 1)


@pytest.mark.parametrize(("option", "code"), [("--locked", 2), ("--offline", 3)])
def test_a_new_url_is_refused_by_name_even_if_the_script_goes_on(site, option, code):
    site.recipe("true")
    site.build()
    url = site.serve("/new.bin", b"new")
    site.recipe(f"{get(url)} || true")
    assert f"the lock does not pin {url}" in site.build(option, expect=code).text
    assert not site.server.requests


def test_other_bytes_name_the_url_and_how_to_pin_afresh(site):
    url = site.serve("/a.bin", unique())
    site.recipe(get(url))
    site.build()
    site.forget_downloads()
    site.serve("/a.bin", b"tampered")
    for options in [(), ("--upgrade",), ("--learn",)]:
        text = " ".join(site.build("--no-cache", *options, expect=3).text.split())
        assert f"{url} gives other bytes than the lock pins" in text
        assert f'delete the entry {{kind: download, subject: "{url}"}}' in text


def test_a_damaged_copy_in_the_cache_is_fetched_again(site):
    site.project.use_private_cache()
    content = unique()
    url = site.serve("/a.bin", content)
    script = f"python -c \"import urllib.request as r; print(r.urlopen('{url}').read().hex())\" >$OUT/file"
    site.recipe(script, {"tools": []}, each="python")
    site.build()
    blob = site.project.cache / "v1/blobs" / sha256(content)[:2] / sha256(content)
    blob.chmod(0o644)
    blob.write_bytes(unique())
    site.build("--no-cache")
    assert site.output().decode().strip() == content.hex()


def test_lock_pins_and_drops_without_costing_a_build(site):
    old, kept = site.serve("/old.bin", unique()), site.serve("/kept.bin", unique())
    site.recipe(f"{get(old)}; {get(kept)}")
    site.run("lock")
    assert set(site.pins()) == {old, kept}
    site.recipe(get(kept))
    site.build()
    assert set(site.pins()) == {old, kept}
    site.run("lock")
    assert set(site.pins()) == {kept}
    assert "demo/get" not in site.build("--locked").changed

    site.recipe("true", network=None)
    site.run("lock")
    assert not site.pins()
    assert not Lock.of(site.project).find(kind="step")


@pytest.mark.parametrize("path", ["/a.bin", "/get?file=a&token=hunter2"])
def test_fetch_and_an_exported_mirror_make_it_work_offline(site, tmp_path, path):
    content = unique()
    site.serve(path.partition("?")[0], content)
    site.recipe(f"{get(SITE + path)}; sha256sum <$OUT/file >$OUT/sum; rm $OUT/file")
    site.run("lock")
    assert "hunter2" not in site.lock()
    site.forget_downloads()
    site.recipe(f"{get(SITE + path)}; sha256sum <$OUT/file >$OUT/sum; rm $OUT/file # edited")
    site.run("fetch", "--locked")
    site.run("mirrors", "export", tmp_path / "mirror", "--locked")
    site.forget_downloads()
    site.build("--locked", "--offline", "--no-cache", "--mirrors", tmp_path / "mirror")
    assert site.output("sum").split()[0].decode() == sha256(content)


def test_mirrors_check_asks_for_it_like_any_other_file(site):
    site.recipe(get(site.serve("/a.bin", unique())))
    site.build()
    assert f"ok       {site.server.url}/a.bin" in site.run("mirrors", "check").out
    site.serve("/a.bin", reply(404))
    assert "a.bin\n  missing" in site.run("mirrors", "check", expect=3).out


def test_the_provenance_has_the_pins_of_the_run_that_learned_them(site):
    content = unique()
    site.project.write_extension()
    before = f"curl -fsS {site.serve('/data.bin', content)} -o data.txt"
    build = {"before": before, "network": "pinned"}
    site.steps({}, {"source": {"path": "src"}, "build": build, "publish": {"dir": "published"}})
    assert "demo/cp312/build" in site.build().changed
    assert sha256(content) in site.project.read("published/latest/demo.lock")
    provenance = json.loads(site.project.read("published/latest/provenance.json"))
    assert provenance["lock"]["sha256"] == sha256(
        (site.project.path / "published/latest/demo.lock").read_bytes()
    )
    assert not {"demo/cp312/build", "demo/cp312/ask-requirements"} & site.build("--locked").changed
    assert len(site.server.requests) == 1
    assert "reproducible" in site.run("verify").out


def test_a_client_outlasts_a_download_that_takes_longer_than_its_patience(site):
    content = unique(1000)
    url = site.serve("/slow.bin", drip(content, 11, 1))
    fetch = f"sys.stdout.buffer.write(urllib.request.urlopen('{url}', timeout=10).read())"
    script = f'curl -sI {url} >$OUT/head & python -c "import sys, urllib.request; {fetch}" >$OUT/file; wait'
    site.recipe(script, each="python")
    site.build()
    assert site.output("head").startswith(b"HTTP/1.1 200 OK")
    assert site.output() == content


def test_pages_and_empty_files_are_files_but_not_under_an_archives_name(site):
    page = b"<!DOCTYPE html><html>" + unique().hex().encode()
    html = reply(200, page, {"Content-Type": "text/html"})
    listing, empty, archive = (
        site.serve(*each) for each in [("/", html), ("/e.txt", b""), ("/a.tar.gz", page)]
    )
    site.recipe(f"curl -fsS -w '%{{content_type}}' {listing} {empty} >$OUT/file; ! curl -f {archive}")
    site.build()
    assert site.output() == page + b"text/html"


FETCHING_BACKEND = """
import urllib.request
try:
    data = urllib.request.urlopen("%s").read()
except OSError:
    data = None
open("data.txt", "wb").write(%s)
"""


def test_learn_serves_a_project_without_a_recipe_and_the_lock_remembers_it(site):
    project = site.project
    content = unique()
    project.write_extension("src")
    backend = project.read("src/backend.py")
    project.write("src/backend.py", backend + FETCHING_BACKEND % (site.serve("/data.bin", content), "data"))
    failed = " ".join(site.build("src", "--python", "3.12", expect=1).text.split())
    assert "TypeError" in failed
    assert "tried to reach the network" in failed
    assert "`network: pinned`, or run with --learn" in failed

    site.build("src", "--python", "3.12", "--learn")
    site.build("src", "--python", "3.12", "--locked", "--offline", "--no-cache")
    assert content in project.wheels()[0].read_bytes()
    assert len(site.server.requests) == 1


def test_a_build_that_does_without_the_network_in_silence_fails(site):
    project = site.project
    project.write_extension()
    project.write(
        "src/backend.py",
        project.read("src/backend.py") + FETCHING_BACKEND % ("https://unknown.example.org/a", "b''"),
    )
    project.recipe("python: [3.12]\nsource: {path: src}\n")
    assert "--allow missing-download" in " ".join(project.build(expect=1).text.split())
    assert "which no place gave" in site.build("--learn", "--lock", "other.lock", expect=1).text
    assert "went on without it" in project.build("--allow", "missing-download").text
    project.recipe("python: [3.12]\nsource: {path: src}\nbuild: {network: false}\n")
    assert "went on without it" not in site.build("--learn").text
    assert not site.server.requests


def test_a_failure_that_has_nothing_to_do_with_the_network_does_not_blame_it(project):
    project.recipe(
        "steps: {fail: {each: python, run: 'python -c \"import socket; socket.getfqdn(); 1/0\"'}}\n"
        "python: [3.12]\n"
    )
    assert "network" not in project.build(expect=1).text


def test_a_misspelt_value_is_refused(project):
    project.recipe("steps: {get: {run: 'true', network: pined}}\n")
    assert "`network` takes true, false, pinned or packages, not 'pined'" in project.build(expect=2).err
