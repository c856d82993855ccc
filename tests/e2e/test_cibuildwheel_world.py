"""What a project that comes from cibuildwheel finds here, and `build pypi:NAME`."""

import subprocess
import sys

import pytest
import yaml

from support import checkouts, oci
from support.harness import DEMO_C, ROOT, TINY_BACKEND, TINY_PYPROJECT, WHEELWORKS
from support.indexes import PackageIndex
from support.sources import tar_of, zip_of
from support.workshop import members

pytest_plugins = ["support.fetching"]

SETTINGS = """
[tool.cibuildwheel]
build = "cp312-manylinux*"
manylinux-x86_64-image = "manylinux2014"
"""


@pytest.fixture
def configure(project):
    def configure(text, above=""):
        project.write_extension(".")
        project.write("pyproject.toml", TINY_PYPROJECT + above + SETTINGS + text)

    return configure


@pytest.fixture
def index(server, tmp_path):
    return PackageIndex(server, tmp_path)


@pytest.mark.parametrize("top", [".", ".."])
def test_a_test_can_ask_git_for_the_version(project, configure, top):
    configure("""
test-command = "test ! -f demo.c && test -f {package}/demo.c && git -C {project} describe --tags | grep -x v7"
""")
    (project.path / "inner").mkdir()
    for name in ("demo.c", "backend.py", "pyproject.toml"):
        (project.path / name).rename(project.path / "inner" / name)
    checkouts.commit((project.path / "inner" / top).resolve(), "v7")
    assert "tests passed" in project.run("build", "inner").text


def test_the_source_is_at_project_with_the_usual_shell_and_variables(project, configure):
    project.write(
        "check.sh",
        """
        set -e
        test "$(pwd -P)" = /project
        test $SOURCE_DATE_EPOCH = 1700000000
        test $AUDITWHEEL_PLAT = manylinux2014_$AUDITWHEEL_ARCH
        test $CIBUILDWHEEL_BUILD_IDENTIFIER = cp312-manylinux_$AUDITWHEEL_ARCH
        """,
    )
    configure("""
before-build = "false; yes | head -1 && sh check.sh"
config-settings = {args = ["one", "{project}"], single = "x"}
test-command = "cd {project} && sh check.sh && echo >result.txt"
""")
    record = "    open('settings.txt', 'w').write(repr(config_settings))\n    module ="
    project.write("backend.py", TINY_BACKEND.replace("    module =", record))
    project.build(".", env={"SOURCE_DATE_EPOCH": "1700000000"})
    assert members(project.wheels()[0])["settings.txt"] == b"{'args': ['one', '/project'], 'single': 'x'}"
    assert not (project.path / "result.txt").exists()


@pytest.mark.parametrize(("image", "system"), [("manylinux2014", "centos"), ("manylinux_2_28", "almalinux")])
def test_a_test_finds_an_ordinary_systems_files(project, image, system):
    script = """
import locale, platform, socket
locale.setlocale(locale.LC_ALL, "en_US.UTF-8")
print(*sorted("Ba", key=locale.strxfrm), locale.format_string("%d", 1000, True), end=" ")
print(socket.getservbyname("http"), socket.getprotobyname("tcp"), platform.freedesktop_os_release()["ID"])
"""
    step = {"each": "python", "run": f"python >$OUT/said <<'END'{script}END", "export": True}
    project.recipe(yaml.dump({"image": image, "python": ["3.12"], "steps": {"look": step}}))
    project.build()
    assert project.read("wheelhouse/look/cp312/said") == f"a B 1,000 80 6 {system}\n"


def test_pips_variables_sway_the_lock(project, configure, index):
    for name, version in [("old", "1.0"), ("old", "2.0"), ("new", "1.0"), ("new", "2.0rc1")]:
        index.add_wheel(name, version)
    project.write("pins.txt", "old<2")
    configure("""
environment = {PIP_CONSTRAINT = "pins.txt", PIP_PRE = "1"}
before-build = "pip install old new"
test-command = "python -c 'import demo'"
""")
    project.build(".", env=index.env)
    assert [
        "old-1.0-" in project.read("wheelworks.lock"),
        "new-2.0rc1-" in project.read("wheelworks.lock"),
    ] == [True] * 2


def test_requirements_resolve_for_the_full_version_and_the_projects_own_extras(project, configure, index):
    index.add_wheel("plain", "1.0")
    about = "Metadata-Version: 2.1\nName: late\nVersion: 1.0\nRequires-Python: !=3.12.0\n"
    wheel = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files = {"METADATA": about, "WHEEL": wheel, "RECORD": ""}
    files = {f"late-1.0.dist-info/{name}": text for name, text in files.items()} | {
        "late.py": f"# {project.salt}"
    }
    index.add("late", "late-1.0-py3-none-any.whl", zip_of(files))
    configure('test-extras = ["test"]\ntest-command = "python -c \'import plain, late\'"')
    lines = [
        "Demo[io]; extra == 'test'",
        "demo[absent]; extra == 'test' and os_name == 'nt'",
        "plain; extra == 'io'",
        "demo[test,more]; extra == 'io'",
        "late; extra == 'more'",
        "nowhere; extra == 'absent'",
    ]
    fields = "".join(f"Requires-Dist: {line}\\n" for line in lines)
    project.write("backend.py", TINY_BACKEND.replace('Version: 1.0\\n"', f'Version: 1.0\\n{fields}"', 1))
    project.build(".", env=index.env)


def test_a_config_file_takes_the_place_of_the_projects_own_settings(project, configure):
    configure('before-build = "false"')
    project.write("ci/wheels.toml", SETTINGS + 'before-build = "echo >other.txt"')
    project.build(".", "--config-file", "{package}/ci/wheels.toml")
    assert "other.txt" in members(project.wheels()[0])
    assert "absent.toml" in project.build(".", "--config-file", "absent.toml", expect=2).err


def test_an_audit_command_judges_each_wheel(project, configure):
    configure('audit-command = ["test -f {wheel}", "false {abi3_wheel}"]')
    project.build(".")
    project.build(".", env={"CIBW_AUDIT_COMMAND": "test -d {wheel}"}, expect=1)


def test_another_python_on_path_is_refused(project, configure):
    project.write("other/python", "#!/bin/sh", mode=0o755)
    configure('environment = {PATH = "$(pwd)/other:$PATH"}')
    assert "/project/other/python" in project.build(".", expect=1).out


def test_settings_that_select_nothing_may_be_allowed(project, configure):
    configure('skip = "*"')
    project.build(".", expect=2)
    assert project.build(".", "--allow-empty").total("skipped") == 1


def test_a_package_whose_commands_reach_above_it_sees_the_current_folder(project):
    project.write_extension("python")
    project.write("ci/before.sh", "echo >python/made.txt")
    project.write(
        "python/pyproject.toml", TINY_PYPROJECT + SETTINGS + 'before-build = "sh {project}/ci/before.sh"'
    )
    project.build("python")
    assert "made.txt" in members(project.wheels()[0])


@pytest.mark.parametrize("name", ["pypa-manylinux_2_34", "manylinux_2_39_x86_64", "musllinux_1_2"])
def test_an_official_image_goes_by_its_name(project, name):
    project.recipe(f"image: {name}\nsteps: {{look: {{run: 'true'}}}}")
    assert f"{name}-resolve" in project.run("lock", "--offline", expect=3).text


def test_a_pulled_images_python_gets_bytecode(project):
    files = {
        "opt/python/cp312-cp312/bin/python3": '#!/bin/sh\nmkdir __pycache__; echo "$4" >__pycache__/made',
        "opt/python/cp312-cp312/lib/python3.12/os.py": project.salt,
    }
    layer = oci.layer(*(oci.file(path, text, 0o755) for path, text in files.items()))
    oci.small_image(layer).write_archive(project.path / "base.tar")
    library = "/opt/python/cp312-cp312/lib/python3.12"
    step = {
        "each": "python",
        "run": f"cat {library}/__pycache__/made {library}/os.py >$OUT/said",
        "export": True,
    }
    project.recipe(yaml.dump({"image": "base.tar", "steps": {"look": step}}))
    project.build()
    assert project.read("wheelhouse/look/cp312/said") == f"{library}\n{project.salt}"


def test_a_release_is_built_by_its_name_with_what_can_work_from_its_sdist(project, index):
    settings = """
before-all = ".github/install-things.sh"
before-build = "sh tools/generate.sh"
test-command = "pytest {project}/tests"
"""
    files = {
        "pyproject.toml": TINY_PYPROJECT + SETTINGS + settings,
        "backend.py": TINY_BACKEND,
        "demo.c": DEMO_C,
        "tools/generate.sh": f"echo {project.salt} >generated.txt",
    }
    index.add(
        "demo", "demo-1.0.tar.gz", tar_of({f"demo-1.0/{name}": text.encode() for name, text in files.items()})
    )
    published = {f"{name}.cpython-312-x86_64-linux-gnu.so": "" for name in ("demo", "extra/_fast")}
    index.add("demo", "demo-1.0-cp312-cp312-manylinux2014_x86_64.whl", zip_of(published))

    run = project.build("pypi:Demo>=1", env=index.env, expect=1)
    assert "`before-all` needs .github/install-things.sh, which the sdist lacks" in run.out
    assert "`test-command` needs tests, which the sdist lacks" in run.out
    assert "lacks compiled modules that its makers publish: extra._fast" in run.out
    release = ["pypi:Demo>=1", "--allow", "unlike-published"]
    project.build(*release, env=index.env)
    assert "generated.txt" in members(project.wheels()[0])
    assert (project.path / "demo.lock").exists()
    assert "demo/cp312/build" in project.build(*release, "--locked", "--offline", "--no-cache").changed
    assert "demo/cp312/build" in project.run("why", "build").out

    index.add_sdist("demo", "2.0")
    (project.path / "demo.lock").unlink()
    assert "the same bytes as in run 2" in project.build("--replay", "2", env=index.env).out


def test_a_few_of_the_most_used_packages_match_their_published_wheels(project, tmp_path):
    project.write("mirrors.yaml", "upstream: false")
    env = {"PYTHONPATH": str(ROOT / "tests"), "WHEELWORKS_MIRRORS": str(project.path / "mirrors.yaml")}
    names = ["markupsafe", "psycopg2"]
    command = [sys.executable, "-m", "most_used.survey", tmp_path / "survey", "--at-once=1", *names]
    env = project.environment(env | {"WHEELWORKS": str(WHEELWORKS)})
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert [line.partition(".")[0] for line in done.stdout.splitlines()[:2]] == [
        f"{name}: Right with no recipe" for name in names
    ], done.stderr
