"""From a local project to tested wheels."""

import socket
import subprocess
import zipfile

import pytest

from support.harness import DEMO_C, TINY_BACKEND

TEST = 'python -c "import demo; assert demo.answer() == 42"'


def write_recipe(project, pythons="3.12", test=TEST, more=""):
    project.recipe(f"python: [{pythons}]\nsource: {{path: src}}\ntest:\n  run: |\n    {test}\n{more}")


@pytest.fixture
def demo(project):
    project.write_extension()
    write_recipe(project)
    return project


@pytest.fixture
def index(project):
    """A folder that is pip's only index. add() puts a pure wheel in it."""

    class Index:
        folder = project.path.parent / "index"

        @property
        def env(self):
            return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(self.folder)}

        def add(self, name, version, *requires):
            info = f"{name}-{version}.dist-info"
            fields = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
            with zipfile.ZipFile(self.folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
                wheel.writestr(f"{name}.py", f"version = '{version}'  # {project.salt}")
                wheel.writestr(
                    f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{fields}"
                )
                wheel.writestr(
                    f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
                )
                wheel.writestr(f"{info}/RECORD", "")

    Index.folder.mkdir()
    return Index()


def test_only_what_an_edit_concerns_runs_again(project):
    project.write_extension(".")
    recipe = "python: [{}]\nsource: {{path: .}}\ntest: {{run: python -c 'import demo{}' @SALT@}}\n"
    project.recipe(recipe.format("3.13", ""))
    project.build()
    assert project.build().total("changed") == 0

    project.recipe(recipe.format("3.13", " as d"))
    assert project.build().changed == {"demo/cp313/test"}

    project.recipe(recipe.format("3.12, 3.13", " as d"))
    run = project.build()
    assert run.recap["demo/cp313"]["changed"] == 0
    assert "demo/cp312/build" in run.changed
    for wheel in project.wheels():
        assert len([name for name in zipfile.ZipFile(wheel).namelist() if name.endswith(".so")]) == 1

    project.write("README", "An edit that leaves the wheel as it was.")
    changed = project.build().changed
    assert "demo/cp312/build" in changed
    assert "demo/cp312/test" not in changed


def test_one_python_fails_and_the_other_is_delivered(demo):
    demo.write("src/demo.c", DEMO_C + "#if PY_MINOR_VERSION == 13\n#error not yet @SALT@\n#endif\n")
    write_recipe(demo, "3.12, 3.13")
    run = demo.build(expect=1)
    assert [wheel.name.split("-")[2] for wheel in demo.wheels()] == ["cp312"]
    assert run.recap["demo/cp313"]["failed"] == 1
    assert run.steps["demo/cp313/test"]["status"] == "blocked"
    assert "#error not yet" in run.out


def test_a_wheel_that_fails_its_test_is_not_delivered(demo):
    write_recipe(demo, test='python -c "import demo; assert demo.answer() == 41"')
    assert "AssertionError" in demo.build(expect=1).out
    assert not demo.wheels()


def test_the_test_sandbox_has_no_compiler_and_nothing_of_the_build(demo):
    demo.write("src/old.cpython-311-x86_64-linux-gnu.so", "left by a build on a laptop")
    demo.write("src/old.c", "")
    nothing = 'test -z "$(type -P gcc cc ld; find . $PREFIX -mindepth 1)"'
    write_recipe(demo, test=f"{nothing}; ls $SOURCE; if touch $SOURCE/x; then exit 1; fi")
    demo.build()
    assert "demo.c" in demo.log("demo/cp312/test")
    assert "old.cpython" not in demo.log("demo/cp312/test")


def test_a_test_may_ask_for_the_compilers(demo):
    write_recipe(demo, test="echo 'int main() {}' | g++ -x c++ - && ./a.out", more="  build_tools: true\n")
    demo.build()
    assert len(demo.wheels()) == 1


def test_a_broken_policy_names_the_file_and_the_symbol(demo):
    demo.write("src/demo.c", DEMO_C + "extern int PyFPE_jbuf; int *use(void) { return &PyFPE_jbuf; }")
    run = demo.build(expect=1)
    assert "demo.cpython-312-x86_64-linux-gnu.so" in run.out
    assert "PyFPE_jbuf" in run.out
    assert not demo.wheels()


def test_every_kind_of_requirement_is_locked_and_kept(demo, index):
    for name in ("static", "dynamic", "runtime", "late", "never"):
        index.add(name, "1.0")
    index.add("tester", "1.0", "late; python_version >= '3.12'", "never; python_version < '3.12'")
    index.add("static", "2.0")
    hook = (
        "def get_requires_for_build_wheel(config_settings=None):\n    import static\n    return ['dynamic']\n"
    )
    demo.write(
        "src/backend.py", hook + TINY_BACKEND.replace("    module =", "    import dynamic\n    module =")
    )
    pyproject = demo.read("src/pyproject.toml").replace("requires = []", "requires = ['static']")
    demo.write("src/pyproject.toml", pyproject + "dependencies = ['runtime']\n")
    demo.write("constraints.txt", "\ufeffstatic<2  # too new\r\n")
    more = "  requires: [tester]\nbuild: {constraints: [constraints.txt]}\n"
    write_recipe(demo, test="python -c 'import demo, runtime, late'", more=more)

    assert "does not exist" in demo.build("--locked", expect=2).err
    demo.run("lock", env=index.env)
    lock = demo.read("wheelworks.lock")
    for name in ("static", "dynamic", "runtime", "tester", "late"):
        assert f"{name}-1.0-py3-none-any.whl" in lock
    assert "never-1.0" not in lock
    assert str(index.folder) not in lock
    demo.build("--locked", "--offline")

    index.add("tester", "2.0")
    demo.write("wheelworks.yaml", demo.read("wheelworks.yaml").replace("[tester]", "[tester, never]"))
    assert "cp312 test requirements" in demo.build("--locked", expect=2).err
    demo.run("lock", env=index.env)
    assert "tester-1.0" in demo.read("wheelworks.lock")
    demo.run("lock", "--upgrade", env=index.env)
    assert "tester-2.0" in demo.read("wheelworks.lock")


def test_a_locked_package_comes_from_the_index_only_with_its_digest(demo, index):
    index.add("tester", "1.0")
    write_recipe(demo, more="  requires: [tester]\n")
    demo.run("lock", env=index.env)
    lock = demo.read("wheelworks.lock")
    digest = lock.split("tester-1.0-py3-none-any.whl, ")[1][:64]
    blob = demo.cache / "v1/blobs" / digest[:2] / digest
    blob.unlink()
    wheel = next(index.folder.iterdir())
    original = wheel.read_bytes()
    wheel.write_bytes(original + b"tampered")
    assert "does not have the lock's digest" in demo.build(expect=3, env=index.env).out
    wheel.write_bytes(original)
    demo.build("--locked", env=index.env)


def test_a_missing_requirement_is_told_from_a_dead_index(demo, index):
    write_recipe(demo, more="  requires: [absent]\n")
    assert "absent" in demo.build(expect=1, env=index.env).out
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        run = demo.build(expect=3, env={"PIP_INDEX_URL": url, "PIP_EXTRA_INDEX_URL": url, "PIP_RETRIES": "0"})
    assert run.total("unreachable") == 1


def test_a_python_that_the_project_rules_out_is_named(demo):
    demo.write("src/pyproject.toml", demo.read("src/pyproject.toml") + "requires-python = '>=3.13'\n")
    assert "requires Python >=3.13" in demo.build(expect=1).out


def test_a_nightly_version_compiles_nothing_on_the_next_day(demo):
    version = "from importlib.metadata import version; assert version('demo') == '1.0.dev${{ date }}'"
    write_recipe(demo, test=f'python -c "{version}"', more="build: {nightly: true}\n")
    demo.build("--date", "20300101")
    assert "demo/cp312/build" not in demo.build("--date", "20300102").changed
    assert [wheel.name.split("-")[1] for wheel in demo.wheels()] == ["1.0.dev20300101", "1.0.dev20300102"]


def test_a_wheel_over_the_size_limit_fails(demo):
    write_recipe(demo, more="build: {max_size: 1K}\n")
    assert "over the limit of 1.0 KiB" in demo.build(expect=1).out


def test_build_run_replaces_the_backend_call(demo):
    (demo.path / "src/pyproject.toml").unlink()
    script = "python -c \"import backend; backend.build_wheel('$OUT')\""
    write_recipe(demo, more=f"build:\n  before: echo made > generated.txt\n  run: {script}\n")
    demo.build()
    assert "generated.txt" in zipfile.ZipFile(demo.wheels()[0]).namelist()
    write_recipe(demo, more="build: {run: 'true'}\n")
    assert "left no wheel in $OUT" in demo.build(expect=1).out


def test_a_step_gets_all_tested_wheels(demo):
    write_recipe(
        demo, more="steps:\n  list: {needs: [wheels], run: ls $IN/wheels > $OUT/names, export: true}\n"
    )
    demo.build()
    assert demo.read("wheelhouse/list/names").split() == [wheel.name for wheel in demo.wheels()]


def test_verify_names_the_member_that_differs(demo):
    assert "reproducible: demo/cp312/repair" in demo.run("verify").out
    write_recipe(demo, more="build: {before: date +%N > stamp.txt}\n")
    run = demo.run("verify", expect=1)
    assert "stamp.txt changed" in run.text
    assert "parted at demo/cp312/build" in run.text


def test_a_tag_newer_than_the_image_is_still_tested(demo):
    write_recipe(demo, more="repair: {tag: manylinux_2_28}\n")
    demo.build()
    assert [wheel.name for wheel in demo.wheels()] == ["demo-1.0-cp312-cp312-manylinux_2_28_x86_64.whl"]


def write_backend(project, tag, module='"demo.abi3.so"'):
    backend = TINY_BACKEND.replace('"demo" + sysconfig.get_config_var("EXT_SUFFIX")', module)
    project.write("src/backend.py", backend.replace("{python}-{python}{sys.abiflags}", tag))


def test_an_abi3_wheel_is_built_once_and_tested_on_each_python(demo):
    write_backend(demo, "{python}-abi3")
    demo.write("src/salt.txt", "@SALT@")
    write_recipe(demo, "3.13, 3.12", more="build: {env: {CFLAGS: -DPy_LIMITED_API=0x030C0000}}\n")
    changed = demo.build().changed
    assert [wheel.name.split("-")[2:4] for wheel in demo.wheels()] == [["cp312", "abi3"]]
    assert {"demo/cp312/build", "demo/cp312/test", "demo/cp313/test"} <= changed
    assert "demo/cp313/build" not in changed

    demo.wheels()[0].unlink()
    fails_on_one = 'test "${{ python }}" = 3.12'
    write_recipe(demo, "3.12, 3.13", test=fails_on_one, more="build: {abi3: true}\n")
    demo.build(expect=1)
    assert not demo.wheels()


def test_two_steps_that_give_one_file_name_are_an_error(demo):
    write_recipe(demo, more="matrix: [{flavour: a}, {flavour: b}]\n")
    assert "both give the file name demo-1.0-cp312" in demo.build(expect=1).out


def test_a_pure_wheel_passes_through_once(project):
    project.write("src/demo.py", "answer = lambda: 42  # @SALT@")
    project.write("src/setup.py", "import setuptools; setuptools.setup(name='demo', version='1.0')")
    write_recipe(project, "3.12, 3.13")
    project.build()
    assert [wheel.name for wheel in project.wheels()] == ["demo-1.0-py3-none-any.whl"]


def test_a_local_checkout_gives_setuptools_scm_its_version_and_data_files(project):
    project.write("src/demo/__init__.py", "# @SALT@")
    project.write("src/demo/table.dat", "data")
    project.write(
        "src/pyproject.toml",
        """
        build-system = {requires = ["setuptools", "setuptools-scm"], build-backend = "setuptools.build_meta"}
        project = {name = "demo", dynamic = ["version"]}
        [tool.setuptools_scm]
        """,
    )
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in ("init -q", "add .", "commit -qm first", "tag v2.5"):
        subprocess.run([*git, *command.split()], cwd=project.path / "src", check=True)
    project.recipe("python: [3.12]\nsource: {path: src}\n")
    project.build()
    assert [wheel.name for wheel in project.wheels()] == ["demo-2.5-py3-none-any.whl"]
    assert "demo/table.dat" in zipfile.ZipFile(project.wheels()[0]).namelist()
    assert project.build().total("changed") == 0
