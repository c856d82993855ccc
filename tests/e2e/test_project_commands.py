"""A project's cibuildwheel commands run as written: pip in them, their environment, and the stand-ins."""

import tarfile

import pytest
import yaml

from support.checkouts import commit
from support.harness import TINY_BACKEND, TINY_PYPROJECT
from support.indexes import PackageIndex
from support.workshop import members

pytest_plugins = ["support.fetching"]

SETTINGS = """
[tool.cibuildwheel]
build = "cp312-manylinux*"
manylinux-x86_64-image = "manylinux2014"
"""
# Prints the versions of those packages that can be imported.
LOOK = """\
import importlib.metadata as metadata
found = [each for name in ("wing", "tee") for each in metadata.distributions(name=name)]
seen = " ".join(f"{each.name}={each.version}" for each in found)
print(seen)
"""


@pytest.fixture
def index(server, tmp_path):
    index = PackageIndex(server, tmp_path)
    for name, version in [("wing", "1.0"), ("wing", "2.0"), ("tee", "1.0")]:
        index.add_wheel(name, version)
    return index


@pytest.fixture
def configure(project):
    def configure(text, requires=(), hooks=""):
        project.write_extension(".")
        project.write("look.py", LOOK)
        record = "    import look; open('build.txt', 'w').write(look.seen)\n    module ="
        project.write("backend.py", TINY_BACKEND.replace("    module =", record) + hooks)
        project.write("pyproject.toml", TINY_PYPROJECT.replace("[]", repr(list(requires))) + SETTINGS + text)

    return configure


def texts(project):
    return {
        name: text.decode().strip() for name, text in members(project.wheels()[0]).items() if ".txt" in name
    }


def test_what_before_build_installs_is_pinned_and_stays_out_of_the_isolated_build(project, configure, index):
    project.write("ci/deps.sh", "pip3 install --group old | tee log; if false; then pip install tee; fi")
    settings = (
        'before-build = "sh ci/deps.sh; python look.py >before.txt"\n[dependency-groups]\nold = ["wing<2"]'
    )
    configure(settings, requires=["wing"])
    project.run("lock", ".", env=index.env)
    project.build(".", "--locked", "--offline", "--no-cache")
    assert texts(project) == {"before.txt": "wing=1.0", "build.txt": "wing=2.0"}
    assert "tee" not in project.read("wheelworks.lock")


@pytest.mark.parametrize(
    "keys", ["requires: [wing], run: 'true'", "network: packages, run: pip download wing"]
)
def test_upgrade_takes_a_new_release_but_no_other_bytes_for_an_old_one(project, index, keys):
    project.use_private_cache()
    project.recipe(f"python: [3.12]\nsteps:\n  use: {{each: python, {keys}}}\n")
    project.build(env=index.env)
    lock = project.read("wheelworks.lock")
    index.server.serve("/files/wing-2.0-py3-none-any.whl", index.wheel_of("wing", "2.0"))
    for option in ["--upgrade", "--upgrade=wing"]:
        run = project.build(option, env=index.env, expect=None)
        # The cache may still have the pinned bytes.
        assert run.code == 0 or "other bytes for wing-2.0" in run.text
        assert project.read("wheelworks.lock") == lock

    index.add_wheel("wing", "3.0")
    project.build("--upgrade=wing", env=index.env)
    assert "wing-3.0" in project.read("wheelworks.lock")


def test_without_isolation_the_build_has_only_what_before_build_installed(project, configure, index):
    configure(
        'before-build = "pip install --user tee"\nbuild-frontend = "pip; args: --no-build-isolation"',
        ["wing"],
    )
    project.build(".", env=index.env)
    assert texts(project)["build.txt"] == "tee=1.0"


def test_a_quiet_install_that_may_fail_gets_the_indexs_answer_and_not_an_old_pins(project, configure, index):
    configure('before-build = "pip install -r req.txt >/dev/null 2>&1; python look.py >before.txt"')
    for requirement, seen in [("wing<2", "wing=1.0"), ("wing>=2", "wing=2.0"), ("wing>=99", "")]:
        project.write("req.txt", requirement)
        project.build(".", "--locked", expect=2)
        project.run("lock", ".", env=index.env)
        project.build(".", "--locked", "--offline", "--no-cache")
        assert texts(project)["before.txt"] == seen
    project.write("req.txt", "wing")
    project.build(".", env=index.env)
    assert texts(project)["before.txt"] == "wing=2.0"


def test_a_second_install_of_a_pinned_package_may_change(project, configure, index):
    configure(
        'before-build = "pip install wing; pip install -r req.txt >log 2>&1; python look.py >before.txt"'
    )
    for requirement, seen in [("wing>=2", "wing=2.0"), ("wing<2", "wing=1.0")]:
        project.write("req.txt", requirement)
        project.run("lock", ".", env=index.env)
        project.build(".", "--locked", "--offline", "--no-cache")
        assert texts(project)["before.txt"] == seen


def test_a_commands_edit_of_the_build_requirements_holds(project, configure, index):
    script = """sed -i \\"2s/wing/wing<2', 'tee/\\" pyproject.toml"""
    configure(f'before-build = "{script}"', ["wing"], hooks="import tee")
    project.build(".", env=index.env)
    assert texts(project)["build.txt"] == "wing=1.0 tee=1.0"
    configure("""before-build = "sed -i '3s/backend.$/other\\"/' pyproject.toml" """)
    assert "changed the build backend from backend in . to other in ." in project.build(".", expect=1).out


def test_what_before_all_installs_is_its_own_and_what_it_tells_git_holds(project, configure, index):
    configure("""
before-all = [
  "pip install wing && cp $(which pip) /usr/local/bin/old-pip",
  "echo >>demo.c && git update-index --assume-unchanged demo.c",
]
before-build = "old-pip show wing && python look.py >before.txt; git describe --dirty >version.txt"
""")
    commit(project.path, tag="v1")
    project.build(".", env=index.env)
    assert texts(project) == {"before.txt": "", "build.txt": "", "version.txt": "v1"}


def test_a_pin_from_when_commands_were_taken_apart_still_holds(project, configure, index):
    configure('before-build = "pip install wing; python look.py >before.txt"')
    # Such a lock has the command's packages among the build's requirements.
    project.recipe("python: [3.12]\nsource: {path: .}\nbuild: {requires: [wing]}")
    project.run("lock", env=index.env)
    (project.path / "wheelworks.yaml").unlink()
    index.add_wheel("wing", "3.0")
    assert "wheelworks lock" in project.build(".", "--locked", expect=2).text
    project.run("lock", ".", env=index.env)
    project.build(".", "--locked", env=index.env)
    assert texts(project)["before.txt"] == "wing=2.0"


def test_lock_runs_a_test_only_if_it_may_install(project, configure, index):
    for setting in ('test-command = "false"', 'audit-command = "false {wheel}"'):
        configure(setting)
        project.run("lock", ".")
    configure('before-test = "pip install tee"\ntest-command = "python -c \'import tee\'"')
    project.run("lock", ".", env=index.env)
    project.build(".", "--locked", "--offline", "--no-cache")


def test_a_command_reaches_nothing_but_the_index(project, configure, index):
    url = index.server.serve("/other", b"other")
    project.write(
        "try.py",
        f"""
        import os, urllib.request as web
        opener = web.build_opener(web.ProxyHandler({{"http": os.environ["PIP_INDEX_URL"]}}))
        opener.open("{url}")
        """,
    )
    configure('before-build = "python try.py"')
    assert "HTTP Error 403" in project.build(".", env=index.env, expect=1).out
    assert not index.server.requests


HOOKS = """
def get_requires_for_build_wheel(config_settings=None):
    global left_open
    left_open = open("requirements.txt", "w")
    left_open.write("asked")
    return []

def prepare_metadata_for_build_wheel(folder, config_settings=None):
    open("metadata.txt", "w").write("prepared")
    os.mkdir(f"{folder}/demo.dist-info")
    return "demo.dist-info"
"""


@pytest.mark.parametrize(("frontend", "more"), [("build", {}), ("pip", {"metadata.txt": "prepared"})])
def test_what_the_frontends_hooks_write_is_there_for_the_build(project, configure, frontend, more):
    configure(f'build-frontend = "{frontend}"', hooks=HOOKS)
    project.build(".")
    assert texts(project) == {"build.txt": "", "requirements.txt": "asked"} | more


def test_other_distributions_commands_are_absent_while_the_script_can_do_without(project, configure):
    script = "if apk update; then echo apk; else echo yum; fi >system.txt; yum list absent || echo >no.txt"
    script += "; test -f /etc/redhat-release && test $(uname -p) = $(uname -m)"
    configure(f'before-all = "{script}"')
    project.build(".")
    assert (texts(project)["system.txt"], "no.txt" in texts(project)) == ("yum", True)


def test_a_package_that_nothing_stands_in_for_fails_yum_and_then_the_build(project, configure):
    configure('before-all = "yum install -y --enablerepo extras make no-such-thing || echo failed >yum.txt"')
    said = " ".join(project.build(".", expect=1).out.split())
    assert "could not install no-such-thing" in said and "--allow missing-package" in said
    project.build(".", "--allow", "missing-package")
    assert texts(project)["yum.txt"] == "failed"


def test_a_library_goes_with_the_command_that_installed_it(project, configure):
    look = "before-build = \"echo '#include <yaml.h>' | gcc -E - >/dev/null && echo >found.txt; true\"\n"
    configure(look + 'before-all = "test -x /usr/bin/yum && yum install -y libyaml-devel"')
    assert "wheelworks lock" in project.build(".", "--locked", expect=2).text
    project.run("lock", ".")
    project.build(".", "--locked")
    assert "found.txt" in texts(project)
    assert yaml.safe_load(project.run("init", "--print").out)["libraries"] == {"yaml": {"package": "yaml"}}

    configure(look + 'before-test = "yum install -y libyaml-devel"\ntest-command = "true"')
    project.build(".")
    assert "found.txt" not in texts(project)


def test_rustups_installer_gives_the_tool_rust_and_no_other_toolchain(project, configure):
    install = "curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain"
    settings = 'before-all = "%s"\nbefore-build = ". ~/.cargo/env && rustup show && cargo -V >cargo.txt"'
    configure(settings % f"{install} stable")
    project.build(".")
    assert texts(project)["cargo.txt"].startswith("cargo 1.")
    configure(settings % f"{install} nightly")
    assert "rust-toolchain" in project.build(".", expect=1).out


def test_an_sdist_that_lacks_a_script_is_refused_and_one_that_lacks_its_tests_warns(project, configure):
    configure('before-build = "sh ci/tables.sh"\ntest-command = "python {project}/ci/check.py"')
    with tarfile.open(project.path.parent / "demo-1.0.tar.gz", "w:gz") as archive:
        archive.add(project.path, "demo-1.0")
    said = project.build("../demo-1.0.tar.gz", expect=2).err
    assert "ci/tables.sh" in said and "--allow missing-script" in said
    run = project.build("../demo-1.0.tar.gz", "--allow", "missing-script", "--quiet")
    assert "demo: warning: `test-command` needs ci/check.py" in run.err


def test_a_command_gets_none_of_our_folders_in_its_variables(project, configure):
    project.write("Makefile", "PREFIX ?= /usr/local\nOUT ?= here\nall:\n\t@echo $(PREFIX) $(OUT)\n")
    configure('before-all = "make >all.txt"\nbefore-build = "make >each.txt"\nenvironment = "JOBS=auto"')
    project.build(".")
    assert texts(project)["all.txt"] == texts(project)["each.txt"] == "/usr/local here"


def test_a_failed_command_in_a_variable_fails_the_build(project, configure):
    configure("""environment = 'VERSION="$(cat VERSION)"'""")
    assert "cat: VERSION: No such file" in project.build(".", expect=1).out


def test_what_before_all_installs_is_newer_than_the_source(project, configure):
    newer = "test /usr/local/share/spec -nt demo.c && touch newer.txt"
    configure(f'before-all = "touch /usr/local/share/spec"\nbefore-build = "{newer}"')
    project.build(".")
    assert "newer.txt" in texts(project)


def test_a_backend_can_start_fresh_workers(project, configure):
    hooks = """
def get_requires_for_build_wheel(config_settings=None):
    import multiprocessing
    worker = multiprocessing.get_context("forkserver").Process(target=print)
    worker.start()
    worker.join()
    assert worker.exitcode == 0
    return []
"""
    configure("", hooks=hooks)
    project.build(".")
    assert project.wheels()
