"""`wheelworks init`: cibuildwheel's settings as a recipe. test_projects.py builds such recipes."""

import os
import platform
import subprocess
import tarfile

import pytest
import yaml
from cibuildwheel.util.helpers import prepare_command

from support.cibuildwheel import identifiers_of_cibuildwheel, identifiers_of_recipe, init
from support.workshop import WHEELWORKS, run

ARCH = platform.machine()


@pytest.fixture
def translate(tmp_path):
    """Gives the recipe and its text for a [tool.cibuildwheel] table."""

    def translate(table, env=None, expect=0):
        (tmp_path / "pyproject.toml").write_text(
            f'[project]\nname = "Demo_Ext"\nrequires-python = ">=3.12"\n[tool.cibuildwheel]\n{table}'
        )
        done = init(tmp_path, "--print", env=env, expect=expect)
        return yaml.load(done.stdout, yaml.BaseLoader), done.stdout + done.stderr

    return translate


@pytest.mark.parametrize(
    ("table", "env"),
    [
        ("", {}),
        ('build = ["cp3{12,14}*", "pp*"]\nskip = "*t-*"\nenable = ["pypy"]', {}),
        (
            'build = "cp3{9..13}-many*"',
            {"CIBW_SKIP": "cp31[2]-*", "CIBW_PROJECT_REQUIRES_PYTHON": "~=3.10,!=3.11.*"},
        ),
        ('skip = "cp313*"\n[tool.cibuildwheel.linux]\nskip = "*musl*"', {"CIBW_ENABLE": "all"}),
        ('skip = "cp313*"', {"CIBW_SKIP": "cp314-*", "CIBW_INHERIT": "skip", "CIBW_BUILD_LINUX": "cp312*"}),
    ],
)
def test_selection_agrees_with_cibuildwheel(translate, tmp_path, table, env):
    text = translate(table, env)[1].partition("\nwarning: ")[0]
    assert sorted(set(identifiers_of_recipe(text))) == identifiers_of_cibuildwheel(tmp_path, env)


def test_later_levels_replace_earlier_ones_unless_they_inherit(translate):
    table = """
build = "cp31[23]-*"
before-build = "global"
config-settings = {a = "1", b = "1"}
[tool.cibuildwheel.linux]
before-build = ["linux"]
[[tool.cibuildwheel.overrides]]
select = "cp313-*"
inherit = {before-build = "prepend", config-settings = "append"}
before-build = "first"
config-settings = {b = "two words"}
"""
    old, new = translate(table)[0]["matrix"]
    assert (old["python"], old["build"]["before"]) == (["3.12"], "sh -c 'linux'")
    assert (new["python"], new["build"]["before"]) == (["3.13"], "sh -c 'first && linux'")
    assert new["build"]["config_settings"] == {"a": "1", "b": "two words"}
    env = {"CIBW_BEFORE_BUILD": "any", "CIBW_BEFORE_BUILD_LINUX": "ours", "CIBW_CONFIG_SETTINGS": "c=3"}
    assert translate(table, env)[0]["build"]["before"] == "sh -c 'ours'"


def test_environment_gives_what_a_shell_would(translate):
    assignments = r"""Z=1 A="$Z two" Q='$A "x"' E=a\ b\$ EMPTY= Z=2 """
    assignments += r"""N=$(echo "a  b"; env | grep ^LA) LATE=1 M="$N${UNSET:-!}$Z" Z=3"""
    build = translate("", {"CIBW_ENVIRONMENT": assignments})[0]["build"]
    show = '\nprintf "%s|" "$Z" "$A" "$Q" "$E" "$EMPTY" "$N" "$M"'
    ours = subprocess.check_output(["bash", "-c", build["before"] + show], env=build["env"])
    assert ours == subprocess.check_output(["bash", "-c", assignments + show], env={})
    assert build["env"]["A"] == "1 two"


def test_an_environment_table_keeps_its_order(translate):
    recipe, _ = translate('environment = {Z = "${{ z", A = "x"}')
    assert recipe["build"]["before"].startswith('export Z="$${{ z"')
    recipe, _ = translate('environment = {Z = "$(pwd)/z", PATH = "$Z:$PATH"}')
    assert recipe["build"]["env"]["PATH"] == "${SOURCE}/z:${PATH}"


def repeating(assignment, use, times, count):
    """Variables of which each holds the one before so many times."""
    values = ["x" * 8] + [use.replace("OLD", f"A{number}") * times for number in range(count)]
    return "".join(assignment.format(f"A{number}", value) for number, value in enumerate(values))


def test_variables_that_repeat_each_other_meet_the_limits_of_a_recipe(translate, tmp_path):
    for table in ("environment", "test-environment"):
        head = f'test-command = "x"\n[tool.cibuildwheel.{table}]\n'
        said = translate(head + repeating('{} = "{}"\n', "$OLD", 8, 12), expect=2)[1]
        assert "A7 in cibuildwheel's `environment`" in said and "limit of 8" in said
    copies = "".join(f'B{number} = "$A6"\n' for number in range(40))
    assert "limit of 64" in translate(head + repeating('{} = "{}"\n', "$OLD", 8, 6) + copies, expect=2)[1]
    assert "limit of 64" in translate(f'build = "{{1..999}}{"x" * 100_000}"', expect=2)[1]

    workflow = tmp_path / ".github/workflows/wheels.yml"
    workflow.parent.mkdir(parents=True)
    wide = "${{ env.A }}" * 1000
    workflow.write_text(
        f"env:\n  A: {'x' * 10_000}\njobs:\n  a:\n    env:\n      B: {wide}\n    steps: [run: cibuildwheel]"
    )
    said = translate("", expect=2)[1]
    assert "wheels.yml:6: B" in said and "limit of 8" in said


def test_passed_credentials_are_never_written_down(translate):
    env = {"LEVEL": "3", "API_TOKEN": "s3cret", "INDEX": "https://me:s3cret@host.example"}
    recipe, text = translate('environment-pass = ["LEVEL", "API_TOKEN", "INDEX"]', env)
    assert recipe["build"]["env"]["LEVEL"] == "3"
    assert recipe["build"]["secrets"] == ["API_TOKEN", "INDEX"]
    assert "s3cret" not in text


def test_pips_arguments_in_test_requires_become_declared_inputs(translate, tmp_path):
    (tmp_path / "reqs").mkdir()
    for name in ("test.txt", "pins.txt"):
        (tmp_path / "reqs" / name).write_text("six\n")
    arguments = "'cython<4' -r {project}/reqs/test.txt --constraint=reqs/pins.txt -r absent.txt"
    recipe, text = translate(f'test-command = "x"\ntest-requires = "{arguments}"')
    assert recipe["test"]["requires"] == ["cython<4", "-r $SOURCE/reqs/test.txt"]
    assert recipe["test"]["constraints"] == ["$SOURCE/reqs/pins.txt"]
    assert "absent.txt is ignored" in text


@pytest.mark.parametrize(
    "script",
    [
        "pip install wing | tr a-z A-Z",
        "false && yum install -y libatomic\necho next",
        "if false; then pip install six; fi\necho a # it's; pip install no\necho 'b; pip install no'",
        """echo '{package}/a' "{project}"x \\{project} '#{project}' {wheel} $0""",
        "cat <<'END'\n{project} $SOURCE\nEND",
    ],
)
def test_a_command_reaches_the_shell_as_it_was_written(translate, tmp_path, script):
    build = translate("", {"CIBW_BEFORE_BUILD": script})[0]["build"]
    assert "requires" not in build
    (tmp_path / "pip").symlink_to("/bin/echo")
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "SOURCE": "/project"}
    prepared = prepare_command(script, project="/project", package="/project")
    ours = subprocess.check_output(["bash", "-ec", build["before"]], env=env)
    assert ours == subprocess.check_output(["sh", "-c", prepared], env=env) != b""


@pytest.mark.parametrize(
    ("table", "keys"),
    [
        (
            'config-settings = "a=1"\n'
            'build-frontend = {name = "build", args = ["-Ca=2 3", "--config-setting", "b"]}',
            {"config_settings": {"a": ["1", "2 3"], "b": ""}},
        ),
        ('build-frontend = "pip; args: -v --pre"', {"frontend": "pip", "prereleases": "true"}),
        ('build-frontend = "build; args: -nx"', {"isolated": "false", "requires": ["setuptools"]}),
        ('build-frontend = "pip"\nenvironment = "PIP_NO_BUILD_ISOLATION=0"', {"isolated": "false"}),
        (
            'environment = "PIP_NO_BUILD_ISOLATION=0 UV_CONSTRAINT=absent"',
            {"isolated": None, "constraints": None},
        ),
        (
            'build-frontend = "uv"\n[tool.uv]\nbuild-constraint-dependencies = ["a<2"]',
            {"constraints": ["a<2"]},
        ),
        ('[tool.uv]\nbuild-constraint-dependencies = ["a<2"]', {"constraints": None}),
        ('before-build = "x"', {"isolated": "true", "network": "packages"}),
        ('before-build = "pip install git+https://example.org/a"', {"network": "pinned"}),
    ],
)
def test_the_frontends_settings_are_honoured(translate, table, keys):
    build = translate(table)[0]["build"]
    assert {name: build.get(name) for name in keys} == keys


UV_BUILD = 'build-frontend = "uv"\n[build-system]\nrequires = ["Own_Tool>=1"]\n'


@pytest.mark.parametrize(
    ("table", "named"),
    [
        ('build-frontend = "pip; args: --no-binary :all:"', "--no-binary"),
        ('build-frontend = "build; args: --config-json={}"', "--config-json"),
        (UV_BUILD + "[tool.uv.sources]\nown-tool = {workspace = true}", "own-tool in [tool.uv.sources]"),
        (UV_BUILD + '[tool.uv.extra-build-variables]\ndemo-ext = {A = "1"}', "extra-build-variables"),
        ('environment = "PIP_EXTRA_INDEX_URL=https://example.org"', "PIP_EXTRA_INDEX_URL"),
        ('environment = "PIP_CONSTRAINT=$(ls *.txt)"', "PIP_CONSTRAINT"),
        ('environment = "PIP_CONSTRAINT=made-later.txt"', "made-later.txt"),
        ('container-engine = "docker; create_args: -e FAST=1"', "container-engine"),
        ('before-biuld = "x"', "did you mean `before-build`"),
    ],
)
def test_a_setting_that_could_change_the_wheel_is_refused_unless_it_is_honoured(
    translate, tmp_path, table, named
):
    assert named in translate(table)[1]
    options = {"cwd": tmp_path, "env": {"WHEELWORKS_CACHE": str(tmp_path / "cache")}}
    said = run(WHEELWORKS, "plan", ".", expect=2, **options).stderr
    assert named in said and "--allow ignored-setting" in said
    run(WHEELWORKS, "plan", ".", "--allow", "ignored-setting", **options)


def test_repair_commands(translate):
    native = (
        "auditwheel repair --strip --exclude=libcuda.so.1 --plat manylinux_2_28_x86_64 -w {dest_dir} {wheel}"
    )
    recipe, _ = translate(f'repair-wheel-command = "{native}"')
    assert recipe["repair"] == {"exclude": ["libcuda.so.1"], "strip": "true", "tag": "manylinux_2_28_x86_64"}
    recipe, _ = translate('repair-wheel-command = ["auditwheel repair -w {dest_dir} {wheel}", "abi3audit"]')
    assert recipe["repair"]["run"] == """sh -c 'auditwheel repair -w '"$OUT"' '"$WHEEL"' && abi3audit'"""


def test_tests_may_differ_without_a_matrix(translate):
    recipe, _ = translate("""
test-command = "pytest"
test-skip = "cp314* cp315*"
test-groups = ["test"]
test-extras = "a,b"
[[tool.cibuildwheel.overrides]]
select = "cp313*"
test-command = "quick"
[dependency-groups]
base = ["six", "demo-ext[c]"]
test = ["pytest", {include-group = "base"}]
""")
    assert "matrix" not in recipe
    assert [(test["when"], test["run"]) for test in recipe["test"]] == [
        ("python in [3.12]", "sh -c 'pytest'"),
        ("python in [3.13]", "sh -c 'quick'"),
    ]
    assert (recipe["test"][0]["requires"], recipe["test"][0]["extras"]) == (
        ["pytest", "six"],
        ["a", "b", "c"],
    )


def test_what_is_not_honoured_is_named(translate):
    _, text = translate(
        f"""
archs = ["{ARCH}", "s390x"]
test-comand = "x"
container-engine = "podman"
test-command = "x"
test-requires = "./vendored --no-deps"
repair-wheel-command = ""
environment = {{PIP_EXTRA_INDEX_URL = "https://host.example"}}
""",
        {"CIBW_DEBUG_KEEP_CONTAINER": "1", "CIBW_ARCHS_MACOS": "arm64"},
    )
    notes = "\n".join(line for line in text.splitlines() if line.startswith("# - "))
    for named in [
        "s390x", "did you mean `test-command`", "`container-engine`", "./vendored", "--no-deps",
        "repairs nothing", "PIP_EXTRA_INDEX_URL", "CIBW_DEBUG_KEEP_CONTAINER", "cp312-musllinux",
    ]:  # fmt: skip
        assert named in notes
    assert "MACOS" not in notes


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("build = ", "pyproject.toml:5:"),
        ("build = {a = 1}", "`build` takes text or a list"),
        ('build = "cp39-*"', "select no build"),
        ('environment = "A=1 oops"', "`oops`"),
        ("[[tool.cibuildwheel.overrides]]\nskip = 'x'", "needs `select`"),
        ('test-command = "x"\ntest-groups = ["gone"]', "no dependency group `gone`"),
        ('build = "' + "{a,b}" * 40 + '"', "more than 100000 patterns"),
    ],
)
def test_bad_settings_are_refused(translate, table, message):
    assert message in translate(table, expect=2)[1]


def test_init_replaces_a_recipe_only_when_forced(tmp_path):
    assert "no pyproject.toml or setup.py" in init(tmp_path, expect=2).stderr
    (tmp_path / "setup.py").write_text("setup(\n  ext_modules=[Extension(name='x')],\n)\n")
    (tmp_path / "setup.cfg").write_text("[metadata]\nname = Old.Style\n")
    recipe = tmp_path / "wheelworks.yaml"
    recipe.write_text("mine")
    assert "exists already" in init(tmp_path, expect=2).stderr
    assert recipe.read_text() == "mine"
    init(tmp_path, "--force")
    assert "name: old-style\ncibuildwheel: true\nsource:\n  path: " in recipe.read_text()
    assert "python" not in yaml.safe_load(recipe.read_text())


def test_an_sdist_reads_like_its_folder(translate, tmp_path_factory, tmp_path):
    (tmp_path / "test.txt").write_text("six\n")
    from_folder, _ = translate('test-command = "x"\ntest-requires = "-r test.txt"')
    sdist = tmp_path_factory.mktemp("dist") / "demo-1.0.tar.gz"
    with tarfile.open(sdist, "w:gz") as archive:
        archive.add(tmp_path, "demo-1.0")
    from_sdist = yaml.load(init(sdist.parent, sdist.name, "--print").stdout, yaml.BaseLoader)
    assert from_sdist == from_folder | {"source": {"path": sdist.name}}
    os.truncate(sdist, sdist.stat().st_size // 2)
    init(sdist.parent, sdist.name, expect=2)
