"""Real clients, unaided, in a step with `network: pinned`, against stand-ins over TLS."""

import json
import shutil

import pytest

from support.file_server import git_backend, reply
from support.pinned import SITE, TOOLS
from support.sources import Repository, sha256, tar_of, unique, zip_of

CMAKE = """
cmake_minimum_required(VERSION 3.24)
project(demo NONE)
set(CMAKE_TLS_VERIFY ON)
include(FetchContent)
FetchContent_Declare(dep URL %s)
FetchContent_MakeAvailable(dep)
file(COPY ${dep_SOURCE_DIR}/file DESTINATION $ENV{OUT})
"""
PYTHON = "import shutil, urllib.request; shutil.copyfileobj(urllib.request.urlopen('$URL'), open('a', 'wb'))"
UNPACK = "; tar -xf a --strip-components=1 -C $OUT"


@pytest.mark.parametrize(
    "script",
    [
        "curl -fsSL $URL -o a" + UNPACK,
        "wget $URL -O a" + UNPACK,
        f'python -c "{PYTHON}"' + UNPACK,
        "python -c \"from pip._vendor import requests; open('a', 'wb').write(requests.get('$URL').content)\""
        + UNPACK,
        f"cat >CMakeLists.txt <<'END'{CMAKE % '$ENV{URL}'}END\ncmake -B build",
    ],
    ids=["curl", "wget", "urllib", "requests", "cmake"],
)
def test_a_plain_download(site, script):
    content = unique()
    url = site.serve("/dep-1.0.tar.gz", tar_of({"dep-1.0/file": content}))
    site.recipe(f"export URL={url}\n{script}", each="python")
    site.build()
    assert (site.output(), list(site.pins())) == (content, [url])
    assert site.replays()


def test_a_python_that_checks_certificates_strictly(site):
    url = site.serve("/dep-1.0.tar.gz", tar_of({"dep-1.0/file": b"strict"}))
    script = f"""python <<'END'
import ssl, urllib.request
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
open("a", "wb").write(urllib.request.urlopen("{url}", context=context).read())
END
true{UNPACK}"""
    site.recipe(script, each="python")
    site.build()
    assert site.output() == b"strict"


def test_a_meson_wrap_with_its_fallback_url_and_the_cause_without_a_network(site):
    content = unique()
    archive = tar_of({"dep-1.0/file": content, "dep-1.0/meson.build": b"project('dep')"})
    site.project.write("src/meson.build", "project('demo')\nsubproject('dep')\n")
    wrap = {
        "directory": "dep-1.0",
        "source_url": f"{SITE}/gone/dep-1.0.tar.gz",
        "source_fallback_url": site.serve("/dep-1.0.tar.gz", archive),
        "source_filename": "dep-1.0.tar.gz",
        "source_hash": sha256(archive),
    }
    site.project.write(
        "src/subprojects/dep.wrap", "[wrap-file]\n" + "".join(f"{k} = {v}\n" for k, v in wrap.items())
    )
    # Meson would wait half a minute between its tries.
    meson = "python -c 'import time; time.sleep = id; from mesonbuild.mesonmain import main; exit(main())'"
    script = f"{meson} setup --backend=none build; cp subprojects/dep-1.0/file $OUT"
    step = {"each": "python", "requires": ["meson"], "source": {"path": "src"}}

    site.recipe(script, network=None, **step)
    cause = site.build(expect=1).steps["demo/cp312/get"]["cause"]
    assert cause["kind"] == "network"
    assert "`network: pinned`" in cause["hint"]

    site.recipe(script, **step)
    site.build()
    assert site.output() == content
    assert site.replays()


@pytest.fixture
def repositories(site, tmp_path):
    site.server.otherwise = git_backend(tmp_path / "served")
    return lambda name: Repository(tmp_path / "served" / name, f"{SITE}/{site.project.salt}/{name}")


@pytest.fixture
def git_site(site):
    """Each test's URLs are new, since the cache keeps a repository by its URL."""
    site.mirrors([{"prefix": f"{SITE}/{site.project.salt}/", "urls": [f"{site.server.url}/"]}])
    return site


def test_cargo_with_a_registry_and_a_git_dependency(git_site, repositories):
    site = git_site
    manifest = '[package]\nname = "%s"\nversion = "1.0.0"\nedition = "2021"\n'
    base = f"{SITE}/{site.project.salt}"
    crate = tar_of(
        {
            "six-1.0.0/Cargo.toml": (manifest % "six").encode(),
            "six-1.0.0/src/lib.rs": b"pub const N: i32 = 6;",
        }
    )
    site.serve("/index/config.json", json.dumps({"dl": f"{base}/crates"}).encode())
    listed = {"name": "six", "vers": "1.0.0", "deps": [], "cksum": sha256(crate), "features": {}}
    site.serve("/index/3/s/six", json.dumps(listed).encode())
    site.serve("/crates/six/1.0.0/download", crate)
    seven = repositories("seven")
    seven.commit({"Cargo.toml": (manifest % "seven").encode(), "src/lib.rs": b"pub const N: i32 = 7;"})
    needs = f'[dependencies]\nsix = {{version = "1", registry = "ours"}}\nseven = {{git = "{seven.url}"}}\n'
    site.project.write("src/Cargo.toml", manifest % "demo" + needs)
    site.project.write("src/src/main.rs", 'fn main() { print!("{}", six::N * seven::N); }')
    script = f"CARGO_REGISTRIES_OURS_INDEX=sparse+{base}/index/ cargo run >$OUT/file"
    site.recipe(script, {"tools": ["rust"]}, source={"path": "src"})
    site.build()
    assert site.output() == b"42"
    assert site.replays()


@pytest.mark.parametrize("protocol", [0, 2])
def test_a_clone_with_its_submodules_is_pinned_by_commit(git_site, repositories, tmp_path, protocol):
    site = git_site
    inner, outer = repositories("inner.git"), repositories("outer.git")
    inner.commit({"file": b"on the branch"})
    hidden = inner.commit({"file": unique().hex().encode()})
    inner.git("update-ref", "refs/pull/1/head", hidden)
    inner.git("reset", "--hard", "HEAD~")
    outer.add_submodule("inner", "../inner.git", hidden)
    outer.commit({"version": b"1"})
    outer.git("tag", "-a", "v1", "-m", "v1")
    head = outer.commit({"version": unique().hex().encode()})
    for number in range(30):
        outer.git("branch", f"topic-{number}", outer.git("commit-tree", "HEAD^{tree}", "-m", str(number)))
    site.recipe(f"""
        git config --global protocol.version {protocol}
        git clone --recurse-submodules {outer.url} whole
        git clone --depth 1 --branch v1 {outer.url} shallow
        {{ cat whole/version whole/inner/file shallow/version; git -C whole describe; }} >$OUT/file
    """)
    site.build()
    assert site.output().endswith(f"1v1-1-g{head[:7]}\n".encode())
    assert site.pins()[f"git {outer.url}"]["facts"]["refs/heads/main"] == head
    assert f"commit {inner.url} {hidden}" in site.pins()
    assert "127.0.0.1" not in site.lock()

    pinned = site.output()
    outer.commit({"version": b"moved on"})
    assert site.replays()
    site.build("--update")
    assert site.output().startswith(b"moved on")
    assert site.output() != pinned


def test_a_pinned_clone_needs_only_a_mirror_or_a_repository_that_moved_on(git_site, repositories, tmp_path):
    site = git_site
    repository = repositories("demo.git")
    content = unique()
    repository.commit({"file": content})
    repository.git("branch", "topic", repository.git("commit-tree", "HEAD^{tree}", "-m", "topic"))
    site.recipe(f"git clone {repository.url} demo; cp demo/file $OUT")
    site.run("mirrors", "export", tmp_path / "mirror")
    assert "ok       " + site.server.url in site.run("mirrors", "check").out
    (pack,) = (tmp_path / "mirror").glob("demo-*.pack")

    def forget():
        digest = sha256(pack.read_bytes())
        (site.project.cache / "v1/blobs" / digest[:2] / digest).unlink()
        key = sha256(f"git {repository.url}".encode())
        shutil.rmtree(site.project.cache / "v1/areas/git" / key, ignore_errors=True)

    forget()
    site.build("--locked", "--offline", "--no-cache", "--mirrors", tmp_path / "mirror")
    assert site.output() == content

    forget()
    repository.commit({"file": b"moved on"})
    repository.git("branch", "-D", "topic")
    repository.git("-c", "gc.reflogExpire=now", "gc", "--prune=now")
    site.build("--locked", "--no-cache", "--allow", "missing-refs")
    assert site.output() == content


def wheel(name, version, *needs):
    info = f"{name}-{version}.dist-info"
    fields = "".join(f"Requires-Dist: {need}\n" for need in needs)
    files = {
        f"{name}.py": f"VERSION = '{version}'  # {unique().hex()}",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{fields}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    return zip_of(files | {f"{info}/RECORD": "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])})


class Index:
    """The user's own, which only the host's pip is told of."""

    def __init__(self, site):
        self.site = site
        self.links = {}
        self.env = {
            "PIP_INDEX_URL": f"{site.server.url}/simple/",
            "PIP_FIND_LINKS": "",
            "no_proxy": "127.0.0.1",
        }

    def add(self, name, version, *needs, attributes=""):
        url = self.site.server.serve(
            f"/files/{name}-{version}-py3-none-any.whl", wheel(name, version, *needs)
        )
        self.links[name] = (
            self.links.get(name, "") + f'<a href="{url}" {attributes}>{url.rpartition("/")[2]}</a>'
        )
        page = reply(200, self.links[name].encode(), {"Content-Type": "text/html"})
        self.site.server.serve(f"/simple/{name}/", page)


@pytest.mark.parametrize("installer", ["python -m pip", "uv pip"])
def test_an_installer_gets_the_users_index_and_its_files_are_pinned_as_packages(site, tmp_path, installer):
    index = Index(site)
    index.add("top", "1.0", "below")
    index.add("below", "1.0")
    index.add("below", "2.0", attributes='data-yanked=""')
    index.add("below", "3.0", attributes='data-requires-python="&gt;=4"')

    def recipe(requirement):
        show = "python -c 'import top, below; print(top.VERSION, below.VERSION, end=\"\")' >$OUT/file"
        tools = {"tools": ["uv"] if "uv" in installer else TOOLS}
        site.recipe(f"{installer} install --target . '{requirement}'; {show}", tools, each="python")

    recipe("top")
    site.build(env=index.env)
    assert site.output() == b"1.0 1.0"
    assert site.pins()["package top-1.0-py3-none-any.whl"]["files"][0][:2] == ["top", "1.0"]
    assert "127.0.0.1" not in site.lock()
    assert "://" not in "".join(site.pins())

    index.add("top", "2.0", "below")
    index.add("below", "1.5")
    assert site.replays()
    site.forget_downloads()
    site.build("--locked", "--no-cache", env=index.env)
    assert site.output() == b"1.0 1.0"

    recipe("top>=2")
    assert "--locked: the lock does not pin the package top" in site.build("--locked", expect=2).text
    site.run("lock", env=index.env)
    assert "top-1.0" not in site.lock()
    assert "demo/cp312/get" not in site.build("--locked").changed
    assert site.output() == b"2.0 1.0"


def test_no_choice_is_pinned_while_one_of_the_users_indexes_is_down(site):
    index = Index(site)
    index.add("top", "1.0")
    site.server.serve("/own/top/", reply(503), reply(202, b"soon", {"Content-Type": "text/html"}))
    site.recipe("python -m pip download -d $OUT top", each="python")
    env = index.env | {"PIP_EXTRA_INDEX_URL": f"{site.server.url}/own/", "PIP_RETRIES": "0"}
    for _ in range(2):
        assert "cannot list all files of top" in " ".join(site.build(env=env, expect=3).text.split())
    assert not site.pins()


@pytest.mark.parametrize(
    "installer", ["python -m pip install --uploaded-prior-to", "uv pip install --exclude-newer"]
)
def test_the_index_has_upload_times_also_in_a_replay(site, installer):
    index = Index(site)
    index.add("top", "1.0", attributes='data-upload-time="2024-01-01T00:00:00.5Z"')
    index.add("top", "2.0", attributes='data-upload-time="2025-01-01T00:00:00Z"')
    script = f"{installer} 2024-06-01T00:00:00Z --target . top; cut -c-15 top.py >$OUT/file"
    site.recipe(script, {"tools": ["uv"] if "uv " in installer else TOOLS}, each="python")
    site.build(env=index.env)
    assert site.output() == b"VERSION = '1.0'\n"
    assert site.replays()
