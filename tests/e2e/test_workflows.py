"""A project's release, as its GitHub workflows have it."""

import re
import sys

import pytest
import yaml

from support.cibuildwheel import due_wheels
from support.workshop import ROOT, run

PYPROJECT = '[project]\nname = "demo"\nversion = "1.0"\nrequires-python = ">=3.12"\n'
MATURIN = '[build-system]\nrequires = ["maturin"]\nbuild-backend = "maturin"\n'
ONE = "cp312-manylinux*"
PUBLISH = {"needs": "wheels", "steps": [{"uses": "pypa/gh-action-pypi-publish@release/v1"}]}


def cibuildwheel(version="v4", **variables):
    return {"uses": f"pypa/cibuildwheel@{version}", "env": {f"CIBW_{k}": v for k, v in variables.items()}}


def job(*steps, runner="ubuntu-latest", matrix=None, **keys):
    return {"runs-on": runner, "steps": list(steps), **keys} | (
        {"strategy": {"matrix": matrix}} if matrix else {}
    )


@pytest.fixture
def workflow(project):
    project.write("pyproject.toml", PYPROJECT)

    def write(name="release", on="push", env=None, **jobs):
        text = yaml.safe_dump({"on": on, "env": env or {}, "jobs": jobs}, sort_keys=False)
        project.write(f".github/workflows/{name}.yml", text)

    return write


def recipe(project, *arguments, env=None):
    return yaml.load(project.run("init", "--print", *arguments, env=env).out, yaml.BaseLoader)


def release(project, *arguments, env=None):
    return due_wheels(project, ".", "--all-platforms", *arguments, env=env)


def test_the_release_is_that_of_every_linux_job(project, workflow):
    matrix = {
        "os": ["ubuntu-latest", "ubuntu-24.04-arm", "macos-latest"],
        "libc": ["many", "musl"],
        "exclude": [{"os": "ubuntu-24.04-arm", "libc": "musl"}],
        "include": [{"os": "ubuntu-latest", "libc": "many", "more": "s390x"}],
    }
    step = cibuildwheel(
        BUILD="${{ env.PYTHON }}-${{ matrix.libc }}linux*", ARCHS_LINUX="auto ${{ matrix.more }}"
    )
    workflow(
        env={"PYTHON": "cp313"},
        wheels=job(step, runner="${{ matrix.os }}", matrix=matrix),
        browser=job(cibuildwheel(PLATFORM="pyodide")),
        windows=job(cibuildwheel(), runner="windows-2025"),
    )
    platforms = ["manylinux_aarch64", "manylinux_s390x", "manylinux_x86_64", "musllinux_x86_64"]
    assert release(project) == [f"cp313-{each}" for each in platforms]
    assert due_wheels(project, ".") == ["cp313-manylinux_x86_64"]
    assert "settings are those of .github/workflows/release.yml (wheels)" in project.run("plan", ".").err


def test_a_build_runs_the_workflows_test_with_its_variables(project, workflow):
    project.write_extension(".")
    test = 'python -c \'import demo, os; print("fast", os.environ["FAST"])\''
    listing = job({"run": "cibuildwheel --print-build-identifiers"})
    workflow(listing=listing, wheels=job(cibuildwheel(BUILD=ONE, ENVIRONMENT="FAST=7", TEST_COMMAND=test)))
    built = project.build(".")
    assert "fast 7" in project.log("demo/cp312/test")
    assert built.report["release"][0]["tests"] == "passed"


def test_the_release_is_the_run_that_publishes(project, workflow):
    at_tag = "startsWith(github.ref, 'refs/tags/')"
    step = cibuildwheel(BUILD=ONE, ENVIRONMENT=f"MODE=${{{{ {at_tag} && 'release' || 'debug' }}}}")
    other = job(cibuildwheel(ENVIRONMENT="MODE=other"))
    workflow("a-test", on=["push", "pull_request"], wheels=other)
    workflow("b-nightly", on={"schedule": []}, wheels=other, publish=PUBLISH)
    workflow(on=["pull_request", "push"], wheels=job(step), bench=other, publish=PUBLISH | {"if": at_tag})
    assert recipe(project)["build"]["env"]["MODE"] == "release"


def test_reusable_workflows_actions_and_earlier_steps_count(project, workflow):
    action = {
        "inputs": {"skip": {"default": "*musl*"}},
        "runs": {"using": "composite", "steps": [cibuildwheel(SKIP="${{ inputs.skip }}")]},
    }
    project.write(".github/actions/build/action.yml", yaml.safe_dump(action))
    script = (
        'if [[ -n "${{ inputs.arch }}" ]]; then\n echo "CIBW_ARCHS=${{ inputs.arch }}" >> $GITHUB_ENV\nfi'
    )
    inputs = {"arch": {"type": "string"}, "python": {"default": "cp314"}}
    steps = [{"run": script}, {"uses": "./.github/actions/build"}]
    workflow(
        "inner",
        on={"workflow_call": {"inputs": inputs}},
        build=job(*steps, env={"CIBW_BUILD": "${{ inputs.python }}-*"}),
    )
    calls = {"uses": "./.github/workflows/inner.yml", "with": {"arch": "${{ matrix.arch }}"}}
    workflow(wheels=calls | {"strategy": {"matrix": {"arch": ["", "ppc64le"]}}})
    assert release(project) == ["cp314-manylinux_ppc64le", "cp314-manylinux_x86_64"]


def test_a_matrix_of_printed_identifiers_is_followed(project, workflow):
    script = """M=$(cibuildwheel --print-build-identifiers --archs x86_64,i686 | grep -v musl \\
        | jq -nRc '{"only": inputs, "os": "ubuntu-latest"}' | jq -sc)
    echo "include=$M" >> $GITHUB_OUTPUT"""
    step = {"id": "list", "run": script, "env": {"CIBW_BUILD": "cp312-*"}}
    builds = {"uses": "pypa/cibuildwheel@v4", "with": {"only": "${{ matrix.only }}"}}
    matrix = {"include": "${{ fromJson(needs.listing.outputs.include) }}"}
    workflow(
        listing=job(step, outputs={"include": "${{ steps.list.outputs.include }}"}),
        wheels=job(builds, runner="${{ matrix.os }}", matrix=matrix, needs="listing"),
    )
    assert release(project) == ["cp312-manylinux_i686", "cp312-manylinux_x86_64"]


def test_a_setting_that_only_a_run_knows_is_refused_until_it_is_settled(project, workflow):
    workflow(wheels=job(cibuildwheel(BUILD=ONE, ENVIRONMENT="V=${{ needs.a.outputs.v }}${{ vars.V }}")))
    said = project.run("plan", ".", expect=2).err
    assert "CIBW_ENVIRONMENT could change the wheel" in said and "set CIBW_ENVIRONMENT yourself" in said
    assert len(due_wheels(project, ".", env={"CIBW_ENVIRONMENT": "V=1"})) == 1
    assert len(due_wheels(project, ".", "--config-file", "pyproject.toml")) > 1
    assert len(due_wheels(project, ".", env={"GITHUB_ACTIONS": "true"})) > 1

    passes = cibuildwheel(BUILD=ONE, ENVIRONMENT_PASS_LINUX="LEVEL TOKEN")
    workflow(env={"LEVEL": "${{ vars.LEVEL }}", "TOKEN": "${{ secrets.TOKEN }}"}, wheels=job(passes))
    assert "names LEVEL" in project.run("plan", ".", expect=2).err
    assert recipe(project, env={"LEVEL": "3"})["build"]["env"]["LEVEL"] == "3"
    project.write(".github/workflows/release.yml", "jobs: [cibuildwheel")
    assert "not valid YAML" in project.run("plan", ".", expect=2).err


@pytest.mark.parametrize(
    "wheels",
    [
        job(cibuildwheel(ARCHS="${{ matrix.arch }}"), matrix="${{ fromJSON(vars.MATRIX) }}"),
        job(cibuildwheel(), runner="${{ vars.RUNNER }}"),
        job({"run": "make wheels", "env": {"CIBW_BUILD_VERBOSITY": 1}}),
        {"uses": "team/shared/.github/workflows/wheels.yml@v1"},
    ],
)
def test_a_release_whose_builds_are_unknown_is_refused_but_the_hosts_wheels_are_not(
    project, workflow, wheels
):
    workflow(wheels=wheels)
    assert "knows what it builds" in project.run("plan", ".", "--all-platforms", expect=2).err
    assert "cp312-musllinux_aarch64" in release(project, "--arch", "aarch64")
    assert "cp312-manylinux_x86_64" in due_wheels(project, ".")
    assert "all_platforms" not in recipe(project)


def test_two_workflows_that_may_be_the_release_must_agree(project, workflow):
    workflow("x86", wheels=job(cibuildwheel(BUILD=ONE)))
    workflow("arm", wheels=job(cibuildwheel(BUILD=ONE, ENVIRONMENT="A=1"), runner="ubuntu-24.04-arm"))
    assert release(project) == ["cp312-manylinux_aarch64", "cp312-manylinux_x86_64"]
    workflow("other", wheels=job(cibuildwheel(BUILD=ONE, ENVIRONMENT="A=2")))
    assert "either may be the release" in project.run("plan", ".", expect=2).err


def test_the_user_may_ask_for_less_or_more_than_the_release(project, workflow):
    step = cibuildwheel("v3.2.1", BUILD="cp31[23]-manylinux*", ARCHS="x86_64 aarch64", ENVIRONMENT="A=1")
    workflow(wheels=job(step))
    assert release(project, env={"CIBW_SKIP": "cp313-* *x86_64"}) == ["cp312-manylinux_aarch64"]
    assert release(project, "--arch", "aarch64", env={"CIBW_BUILD": "cp313-*"}) == ["cp313-manylinux_aarch64"]
    assert due_wheels(project, ".", "--python", "3.15") == ["cp315-manylinux_x86_64"]
    assert recipe(project, "--arch", "ppc64le")["build"]["env"]["A"] == "1"


def test_only_the_jobs_of_this_project_count_and_their_folder_is_its_top(project, workflow):
    project.write("sub/pyproject.toml", PYPROJECT)
    for_sub = cibuildwheel(BUILD="cp314-manylinux*") | {"with": {"package-dir": "sub"}}
    workflow(top=job(cibuildwheel(BUILD=ONE)), sub=job(for_sub))
    for command in ("init", "add .", "-c user.name=a -c user.email=a@example.org commit -m first"):
        run("git", *command.split(), cwd=project.path)
    assert release(project) == ["cp312-manylinux_x86_64"]
    inside = yaml.safe_load(project.run("init", "--print", cwd=project.path / "sub").out)
    assert (inside["python"], inside["source"]["path"], inside["source"]["subdir"]) == ([3.14], "..", "sub")


def test_what_a_job_does_before_its_build_is_named(project, workflow):
    workflow(wheels=job({"run": "pip install cython\nmake cythonize"}, cibuildwheel()))
    assert "first runs `make cythonize`" in project.run("plan", ".", "--quiet").err


def test_maturin_action_gives_its_platforms_interpreters_and_arguments(project, workflow):
    project.write("pyproject.toml", PYPROJECT + MATURIN)
    arguments = "--release --out dist -i 3.12 python3.14t pypy3.12 --features fast"
    inputs = {"target": "${{ matrix.target }}", "manylinux": "${{ matrix.level }}", "args": arguments}
    step = {"uses": "PyO3/maturin-action@v1", "with": inputs, "env": {"RUSTFLAGS": "-C lto", "OTHER": "1"}}
    records = [{"target": "x64", "level": "2014"}, {"target": "aarch64", "level": "musllinux_1_2"}]
    debug = {"uses": "PyO3/maturin-action@v1", "with": {"args": "--features slow"}}
    workflow(wheels=job(step, matrix={"include": records}), test=job(debug))
    assert release(project) == [
        *("cp312-manylinux_x86_64", "cp312-musllinux_aarch64"),
        *("cp314t-manylinux_x86_64", "cp314t-musllinux_aarch64", "pp312-manylinux_x86_64"),
    ]
    assert "pp312-musllinux_aarch64" in project.run("plan", ".", "--all-platforms", "--quiet").err
    written = recipe(project)
    assert written["image"] == "manylinux2014"
    assert written["build"]["config_settings"] == {"build-args": "--features fast"}
    assert written["build"]["env"] == {"CIBUILDWHEEL": "1", "RUSTFLAGS": "-C lto"}


def test_an_older_cibuildwheel_has_its_own_defaults(project, workflow):
    project.write("pyproject.toml", '[project]\nname = "demo"')
    pinned = {"uses": "pypa/cibuildwheel@" + "ab12" * 10, "env": {"CIBW_BUILD": "cp3{8,13,14}-many*"}}
    workflow(wheels=job(pinned))
    path = ".github/workflows/release.yml"
    project.write(path, project.read(path).replace("ab12\n", "ab12 # v2.23.3\n"))
    assert release(project) == [f"cp3{n}-manylinux_{arch}" for n in (13, 8) for arch in ("i686", "x86_64")]
    written = recipe(project)
    assert (written["image"], written["build"]["frontend"]) == ("manylinux2014", "pip")
    assert written["all_platforms"][0]["image"] == "pypa-manylinux2014:2026.03.01-1"


@pytest.mark.slow
@pytest.mark.parametrize(
    "version", ["2.16.5", "2.21.3", "2.23.3", "3.0.1", "3.1.4", "3.4.1", "4.0.0", "4.2.0"]
)
def test_each_release_of_cibuildwheel_selects_the_same(project, workflow, version, tmp_path):
    project.write("pyproject.toml", '[project]\nname = "demo"')
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--target",
        tmp_path / "tool",
        f"cibuildwheel=={version}",
    )
    groups = "pypy cpython-prerelease" + (" cpython-freethreading" if version < "4" else "")
    for variables in ({}, {"ARCHS": "auto aarch64 s390x", "ENABLE": groups}):
        if version < "2.22":
            variables.pop("ENABLE", None)
        step = cibuildwheel(f"v{version}", **variables)
        workflow(wheels=job(step))
        env = step["env"] | {"PYTHONPATH": str(tmp_path / "tool")}
        asked = ["-m", "cibuildwheel", "--platform=linux", "--print-build-identifiers"]
        assert release(project) == sorted(
            run(sys.executable, *asked, cwd=project.path, env=env).stdout.split()
        )


UPLOAD = {"uses": "actions/upload-artifact@v4"}
BOTH = ["cp312-manylinux_aarch64", "cp312-manylinux_x86_64"]


@pytest.mark.parametrize(
    "scripts",
    [
        ["cat ci/wheels.env >> $GITHUB_ENV", "cibuildwheel"],
        ['echo -e "A=1\\nCIBW_ARCHS=all" >> $GITHUB_ENV', "timeout 3h cibuildwheel"],
        ["set -a; source ci/wheels.env; conda run cibuildwheel"],
        ["bash -e ci/wheels.sh"],
        ["export CIBW_SKIP='*64'; unset CIBW_SKIP; CIBW_ARCHS=all cibuildwheel"],
        ["case $RUNNER_OS in\n macOS) cibuildwheel --archs i686;;\n *) cibuildwheel --archs all;;\nesac"],
    ],
)
def test_settings_count_wherever_a_script_has_them(project, workflow, scripts):
    project.write("ci/wheels.env", "# All of them\nCIBW_ARCHS=all\n")
    project.write("ci/wheels.sh", "export CIBW_ARCHS=all\npython -m cibuildwheel\n")
    workflow(env={"CIBW_BUILD": "cp312-many*64"}, wheels=job(*({"run": each} for each in scripts)))
    assert [each for each in release(project) if "riscv" not in each] == BOTH


def test_settings_that_a_program_writes_are_unknown(project, workflow):
    project.write("ci/settings.py", "print('CIBW_ENVIRONMENT=A=1')\n")
    workflow(wheels=job({"run": "python ci/settings.py >> $GITHUB_ENV"}, cibuildwheel()))
    assert "CIBW_ENVIRONMENT could change the wheel" in project.run("plan", ".", expect=2).err


@pytest.mark.parametrize(
    "step",
    [
        {"run": "make wheels"},
        {"run": "cibuildwheel --archs aarch64", "shell": "pwsh"},
        {"uses": "nick-fields/retry@v3", "with": {"command": "cibuildwheel"}},
        {"uses": "PyO3/maturin-action@v1", "with": {"target": "aarch64"}},
    ],
)
def test_an_upload_of_wheels_that_are_made_out_of_sight_is_refused(project, workflow, step):
    project.write("Makefile", "wheels:\n\tcibuildwheel\n")
    workflow(wheels=job(step, UPLOAD))
    assert "knows what it builds" in project.run("plan", ".", "--all-platforms", expect=2).err


@pytest.mark.parametrize(
    ("condition", "upload"),
    [
        ("startsWith(github.ref, 'refs/tags/demo-')", {"uses": "svenstaro/upload-release-action@v2"}),
        ("github.event_name == 'push'", {"run": "twine upload wheelhouse/*"}),
    ],
)
def test_all_that_a_tag_publishes_is_the_release(project, workflow, condition, upload):
    step = cibuildwheel(BUILD=ONE)
    workflow(
        on={"release": None, "push": {"tags": ["demo-*"]}},
        wheels=job(step, UPLOAD),
        arm=job(step, upload, runner="linux_arm64_4core", **{"if": condition}),
        mac=job(cibuildwheel(), upload, runner=["self-hosted", "mac", "ARM64"]),
        publish=PUBLISH,
    )
    assert release(project) == BOTH


def test_another_repositorys_build_and_a_written_file_are_told_apart(project, workflow):
    own = {"uses": "actions/checkout@v4"}
    other = own | {"with": {"repository": "team/lib", "path": "lib"}}
    for_other = cibuildwheel(ARCHS="s390x") | {"with": {"package-dir": "lib"}}
    workflow(wheels=job(own, other, for_other, {"run": "echo 2 > VERSION"}, cibuildwheel(BUILD=ONE)))
    assert release(project) == ["cp312-manylinux_x86_64"]
    assert "first runs `echo 2 > VERSION`" in project.run("plan", ".").err


def test_asking_for_more_widens_only_what_was_asked_for(project, workflow):
    workflow(wheels=job(cibuildwheel(BUILD=ONE)))
    assert release(project, "--arch", "ppc64le") == ["cp312-manylinux_ppc64le"]
    assert release(project, "--python", "3.13") == ["cp313-manylinux_x86_64"]


def test_an_unpinned_job_keeps_the_python_that_it_names(project, workflow):
    project.write("pyproject.toml", PYPROJECT.replace("3.12", "3.8"))
    workflow(wheels=job({"run": "cibuildwheel", "env": {"CIBW_BUILD": "cp38-many* cp312-many*"}}))
    assert release(project) == ["cp312-manylinux_x86_64", "cp38-manylinux_x86_64"]
    assert "since it pins none" in project.run("plan", ".").text


def test_a_test_has_the_program_that_before_build_installs(project, workflow):
    step = cibuildwheel(BUILD=ONE, BEFORE_BUILD="python -m pip install -U wheel tox", TEST_COMMAND="tox")
    workflow(wheels=job(step))
    assert recipe(project)["test"]["requires"] == ["tox"]


def test_a_repair_has_the_program_that_before_build_installs(project, workflow):
    command = "auditwheel repair -w {dest_dir} {wheel} && abi3audit --strict {wheel}"
    step = cibuildwheel(BUILD=ONE, BEFORE_BUILD="pip install abi3audit six", REPAIR_WHEEL_COMMAND=command)
    workflow(wheels=job(step))
    assert recipe(project)["repair"]["requires"] == ["auditwheel", "patchelf", "abi3audit"]


def test_a_checkout_in_a_folder_is_still_the_repository(project, workflow):
    project.write("plugin/pyproject.toml", PYPROJECT)
    own = cibuildwheel(BUILD=ONE) | {"with": {"package-dir": "repo"}}
    other = cibuildwheel(BUILD="cp313-*") | {"with": {"package-dir": "repo/plugin"}}
    workflow(wheels=job({"uses": "actions/checkout@v4", "with": {"path": "repo"}}, own, other))
    assert release(project) == ["cp312-manylinux_x86_64"]


def test_githubs_own_variables_can_be_passed_in(project, workflow):
    workflow(wheels=job(cibuildwheel(BUILD=ONE, ENVIRONMENT_PASS_LINUX="CI")))
    assert recipe(project)["build"]["env"]["CI"] == "true"
    workflow(wheels=job(cibuildwheel(BUILD=ONE, ENVIRONMENT_PASS_LINUX="GITHUB_REF_NAME")))
    assert "names GITHUB_REF_NAME" in project.run("plan", ".", expect=2).err


def test_the_hosts_patterns_only_narrow_and_a_named_python_gets_every_architecture(project, workflow):
    workflow(wheels=job(cibuildwheel(BUILD=ONE, ARCHS="x86_64 aarch64")))
    assert release(project, env={"CIBW_BUILD": "*-manylinux*"}) == BOTH
    assert release(project, "--python", "3.13") == [each.replace("312", "313") for each in BOTH]
    assert "select no build" in project.run("plan", ".", env={"CIBW_SKIP": "cp312-*"}, expect=2).err


def test_what_else_a_job_may_do_to_its_wheels_is_named(project, workflow):
    fetch = {"uses": "actions/download-artifact@v4", "with": {"path": "src"}}
    build = cibuildwheel(BUILD=ONE) | {"if": "vars.ALL == 'true'"}
    workflow(wheels=job(fetch, build, {"run": "wheel tags --python-tag py3 wheelhouse/*"}))
    said = project.run("plan", ".").err
    assert (
        "first runs `actions/download" in said and "only if `vars.ALL" in said and "then runs `wheel" in said
    )


def test_maturin_needs_interpreters_unless_one_wheel_serves_all(project, workflow):
    project.write("Cargo.toml", '[dependencies]\npyo3 = "0.25"\n')
    workflow(wheels=job({"uses": "PyO3/maturin-action@v1", "with": {"args": "--release"}}))
    assert "whichever Python" in project.run("plan", ".", "--all-platforms", expect=2).err


@pytest.mark.parametrize(
    "keys",
    [
        "strategy: {matrix: {arm: [True, False]}}",
        "strategy: {matrix: {arm: [1, 0]}}",
        """strategy: '${{ fromJSON(''{"matrix": {"arm": [true, false]}}'') }}'""",
    ],
)
def test_a_matrix_has_the_types_that_github_gives_it(project, workflow, keys):
    project.write(
        ".github/workflows/release.yml",
        f"""
        on: {{push: {{branches: [main], tags-ignore: [old]}}}}
        env: {{PYTHON: cp312}}
        jobs:
          never: {{if: False, runs-on: ubuntu-latest, steps: [{{run: cibuildwheel}}]}}
          wheels:
            if: startsWith(github.ref_name, 'v') && github.head_ref == ''
            runs-on: ubuntu-latest
            {keys}
            steps:
              - uses: pypa/cibuildwheel@v3.0.0rc2
                env:
                  PYTHON: cp313
                  CIBW_BUILD: ${{{{ env.PYTHON }}}}-manylinux*
                  CIBW_ARCHS: ${{{{ matrix.arm && 'aarch64' || 'x86_64' }}}}
        """,
    )
    assert release(project) == BOTH
    said = project.run("plan", ".").err
    assert "cibuildwheel 3.0" in said and "warning" not in said


def test_workflows_that_are_called_by_their_repositorys_name_count(project, workflow):
    step = cibuildwheel(BUILD=ONE)
    workflow(
        "build", on="workflow_call", wheels=job(step), arm=job(step, runner="ubuntu-24.04-arm"), trial=PUBLISH
    )
    publish = {"needs": "wheels", "uses": "team/shared/.github/workflows/publish.yml@v1"}
    workflow(wheels={"uses": "team/demo/.github/workflows/build.yml@main"}, publish=publish)
    assert release(project) == BOTH


def test_a_settings_file_that_the_job_writes_is_read_unless_a_command_may_change_it(project, workflow):
    write = "cat << 'END' > made.toml\n[tool.cibuildwheel]\nbuild = 'cp313-manylinux*'\nEND\n"
    call = "pipx run cibuildwheel --config-file $(pwd)/made.toml"
    workflow(wheels=job({"run": write + call}))
    assert release(project) == ["cp313-manylinux_x86_64"]
    workflow(wheels=job({"run": write}, cibuildwheel() | {"with": {"config-file": "made.toml"}}))
    assert release(project) == ["cp313-manylinux_x86_64"]
    assert "warning" not in project.run("plan", ".").err
    workflow(wheels=job({"run": write + "sed -i s/313/312/ made.toml\n" + call}))
    assert "--config-file could change the wheel" in project.run("plan", ".", expect=2).err


def test_a_run_by_hand_has_the_settings_of_wheelworks_own_action(project, workflow):
    step = {"uses": "someone/wheelworks@v0.2.0", "with": {"args": ". --all-platforms --arch x86_64,aarch64"}}
    step["env"] = {"CIBW_BUILD": ONE, "CIBW_TEST_COMMAND": "run the tests"}
    workflow(wheels=job(step), others=job(cibuildwheel(), runner="macos-latest"))
    assert due_wheels(project, ".", "--all-platforms") == [
        "cp312-manylinux_aarch64",
        "cp312-manylinux_x86_64",
    ]
    assert "run the tests" in project.run("init", "--print").out


@pytest.mark.parametrize(
    "arguments", ["--python 3.12 . --sdist", "--learn --python=cp312 --mirrors a.yaml ."]
)
def test_the_own_action_builds_only_what_its_arguments_choose(project, workflow, arguments):
    ours = {"uses": "someone/wheelworks@v0.2.0", "with": {"args": arguments}}
    of_a_recipe = ours | {"with": {"args": "--update nightly.yaml --arch aarch64"}}
    workflow(wheels=job(ours), nightly=job(of_a_recipe))
    assert due_wheels(project, ".", "--all-platforms") == ["cp312-manylinux_x86_64"]


def test_the_reader_of_the_own_action_knows_which_options_take_no_value(project):
    flags = re.findall(r"^  (?:-\w,)?--([\w-]+)(?:  |$)", project.run("build", "--help").out, re.M)
    source = (ROOT / "src/app/cibuildwheel/workflows/own_action.cpp").read_text()
    known = re.search(r"--\((.*?)\)", re.sub(r'"\s+"', "", source))[1]
    assert sorted(flags) == known.split("|")
