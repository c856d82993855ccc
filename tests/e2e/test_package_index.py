"""What is asked of a Python package index, with the oldest and the newest pip that the images pin."""

import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.version import Version

from support.file_server import make_certificate, reply
from support.harness import ROOT, Project, copy_result
from support.indexes import PackageIndex
from support.locks import Lock

pytest_plugins = ["support.fetching"]

PYTHONS = ["3.9", "3.12"]
SDIST = "source: {pypi: 'thing%s'}"
WHEELS = "each: python, requires: ['thing%s']"
KINDS = pytest.mark.parametrize("kind", [SDIST, WHEELS], ids=["sdist", "wheels"])


def write_recipe(project, python, keys):
    project.recipe(f"python: [{python}]\nsteps:\n  use: {{{keys}, run: 'true'}}\n")


@pytest.fixture(scope="module", params=PYTHONS)
def python(request, warm_cache, tmp_path_factory):
    """A version, a cache that holds its image, and its program."""
    folder = tmp_path_factory.mktemp("python")
    project = Project(folder / "project")
    write_recipe(project, request.param, "each: python")
    steps = project.build().steps.values()
    for step in steps:
        copy_result(step["key"], step["output"], folder / "cache")
    programs = (warm_cache / "v1/checkouts" / step["output"] / "files/bin/python3" for step in steps)
    return SimpleNamespace(
        version=request.param, cache=folder / "cache", program=next(filter(Path.exists, programs))
    )


@pytest.fixture
def project(tmp_path, python):
    return Project(tmp_path / "project", python.cache)


@pytest.fixture
def ask(project, python):
    def ask(index, keys, *arguments, env=None, **options):
        write_recipe(project, python.version, keys)
        return project.run(*(arguments or ["fetch"]), env=index.env | (env or {}), **options)

    return ask


def index_of_thing(server, home):
    index = PackageIndex(server, home)
    index.add_sdist("thing", "1.0")
    index.add_wheel("thing", "1.0")
    return index


@pytest.fixture
def index(server, tmp_path):
    return index_of_thing(server, tmp_path)


def test_these_pythons_have_the_oldest_and_the_newest_pinned_pip():
    text = "".join(lock.read_text() for lock in (ROOT / "containers").glob("*.lock"))
    pins = re.findall(r"(?s)\[pip, ([^,]+),.*?\[python, (\d+\.\d+)", text)
    versions = sorted(Version(pip) for pip, _ in pins)
    assert {Version(pip) for pip, python in pins if python in PYTHONS} == {versions[0], versions[-1]}


@KINDS
@pytest.mark.parametrize("status", [401, 403, 429])
def test_a_refusal_is_reported_as_that(ask, index, kind, status):
    index.server.serve("/simple/thing/", reply(status))
    url = index.env["PIP_INDEX_URL"]
    run = ask(index, kind % "", env={"PIP_INDEX_URL": url.replace("//", "//user:hunter2@")}, expect=3)
    assert re.search(f"index answered {status} [A-Za-z ]+ for {url}thing/", run.text)
    assert "hunter2" not in run.text


@KINDS
def test_a_refused_file_is_reported_as_that(ask, index, kind):
    for path in [path for path in index.server.routes if path.startswith("/files/")]:
        index.server.serve(path, reply(403))
    assert "index answered 403 Forbidden" in ask(index, kind % "", expect=3).text


def test_a_refusal_of_a_pinned_file_is_reported_as_that(project, ask, index):
    ask(index, WHEELS % "", "lock")
    lock = project.read("wheelworks.lock")
    project.write("wheelworks.lock", re.sub(r"(any\.whl, )\w{16}", r"\g<1>" + project.salt, lock))
    index.server.serve("/simple/thing/", reply(429, headers={"Retry-After": "0"}))
    assert (
        "index answered 429 Too Many Requests" in ask(index, WHEELS % "", "fetch", "--locked", expect=3).text
    )


@KINDS
def test_a_second_index_hides_a_refusal_only_if_it_has_what_is_needed(ask, index, servers, kind):
    refusing = servers()
    refusing.otherwise = reply(403)
    env = {"PIP_EXTRA_INDEX_URL": refusing.url}
    assert "index answered 403" in ask(index, kind % ">=2", env=env, expect=3).text
    ask(index, kind % "", env=env)


@KINDS
def test_an_absent_project_is_no_fault_of_the_network(ask, index, kind):
    assert "thing-ssl-500" in ask(index, kind % "-ssl-500", expect=1).text


@KINDS
def test_only_an_exact_version_pins_a_yanked_release(project, ask, index, kind):
    index.add_sdist("thing", "1.1", yanked=True)
    index.add_wheel("thing", "1.1", yanked=True)
    for clause, pinned in [("==1.*", "thing-1.0"), ("==1.1", "thing-1.1")]:
        ask(index, kind % clause, "lock")
        assert pinned in project.read("wheelworks.lock")


@pytest.mark.parametrize("way", ["none", "SSL_CERT_FILE", "--ca-file", "pip.conf"])
def test_an_index_may_have_a_private_authority(project, ask, servers, tmp_path, way):
    certificate = make_certificate(tmp_path)
    index = index_of_thing(servers(certificate), tmp_path)
    # Another authority, named in another way, takes nothing away.
    env = {"REQUESTS_CA_BUNDLE": str(make_certificate(project.path))}
    keys = f"{SDIST % ''}, {WHEELS % ''}"
    if way == "none":
        assert "CERTIFICATE_VERIFY_FAILED" in ask(index, keys, env=env, expect=3).text
        return
    if way == "SSL_CERT_FILE":
        env[way] = str(certificate)
    if way == "pip.conf":
        env["PIP_CONFIG_FILE"] = str(project.write(way, f"[global]\ncert = {certificate}\n"))
    ask(index, keys, "fetch", *([way, certificate] if way == "--ca-file" else []), env=env)
    assert index.server.requests_for("/files/thing-1.0.tar.gz")
    assert index.server.requests_for("/files/thing-1.0-py3-none-any.whl")


def test_markers_hold_for_the_target_and_not_for_the_python_that_runs_pip(project, python, index):
    target = 'python_version == "3.8" and implementation_version == "3.8.0" and platform_machine == "aarch64"'
    index.add_wheel("top", "1.0", f"Some.Thing; {target}", 'absent; python_full_version >= "3.9"')
    index.add_wheel("Some_Thing", "1.0")
    index.server.routes["/simple/some-thing/"] = index.server.routes["/simple/Some_Thing/"]
    project.write("authorities.pem", "")
    helper = [
        python.program,
        "-Es",
        "-B",
        ROOT / "src/steps/requirements/helpers/index_client.py",
        project.path,
        "resolve",
    ]
    question = [
        "--python=3.8",
        "--abi=cp38",
        "--machine=aarch64",
        "--platform=manylinux2014_aarch64",
        "--require=top",
    ]
    subprocess.run([*helper, *question], env=project.environment(index.env), check=True)
    assert [line.split()[0] for line in project.read("listing").splitlines()] == ["some-thing", "top"]


def test_raising_one_requirement_moves_no_other(project, ask, index):
    index.add_wheel("other", "1.0")
    ask(index, "each: python, requires: [thing, other]", "lock")
    index.add_wheel("thing", "2.0")
    index.add_wheel("other", "2.0")
    ask(index, "each: python, requires: [thing>=2, other]", "lock")
    pins = [file[:2] for file in Lock.of(project).files(kind="requirements")]
    assert pins == [["other", "1.0"], ["thing", "2.0"]]


def test_a_dependency_on_a_wheels_url_must_be_named_in_the_recipe(project, ask, index):
    url = index.server.serve("/far-1.0-py3-none-any.whl", index.wheel_of("far", "1.0"))
    index.add_wheel("top", "1.0", f"far @ {url}")
    assert "name it among the recipe's" in ask(index, "each: python, requires: [top]", "lock", expect=1).text
    ask(index, f"each: python, requires: [top, 'far @ {url}']", "lock")
    assert [file[0] for file in Lock.of(project).files(kind="requirements")] == ["top"]
    assert [file[2] for file in Lock.of(project).files(kind="file")] == ["far-1.0-py3-none-any.whl"]
