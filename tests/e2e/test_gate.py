"""No wheel is delivered untested, and no incomplete set is published."""

import json

import pytest

from support.checkouts import warnings_of, write
from support.harness import DEMO_C

ON_313 = "python -c 'import sys; sys.exit(sys.version_info.minor == 13)'"


def recipe(project, more):
    project.recipe(f"python: [3.12, 3.13]\nsource: {{path: src}}\npublish: {{dir: public, keep: 1}}\n{more}")


def published(project):
    return sorted(wheel.name.split("-")[2] for wheel in project.wheels("public/latest"))


@pytest.mark.parametrize("abi3", [True, False])
def test_a_wheel_whose_test_could_not_run_is_not_delivered(project, abi3):
    backend = """
import sys
from setuptools.build_meta import *
ask = prepare_metadata_for_build_wheel
def prepare_metadata_for_build_wheel(*arguments):
    assert sys.version_info.minor != 13
    return ask(*arguments)
"""
    options = "{'bdist_wheel': {'py_limited_api': 'cp312'}}" if abi3 else "{}"
    module = f"Extension('demo', ['demo.c'], py_limited_api={abi3})"
    settings = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "hooks"\nbackend-path = ["."]'
    setup = f"from setuptools import *\nsetup(name='demo', ext_modules=[{module}], options={options})"
    write(
        project.path / "src",
        {"hooks.py": backend, "pyproject.toml": settings, "setup.py": setup, "demo.c": DEMO_C},
    )
    recipe(project, "build: {ignore_errors: true}\ntest: {run: 'true'}")
    run = project.build(expect=1)
    assert "nothing is published, because demo/cp313/" in run.out
    assert "not delivered, because demo/cp313/test did not run" in warnings_of(run)
    assert [wheel.name.split("-")[3] for wheel in project.wheels()] == ([] if abi3 else ["cp312"])
    assert not published(project)


def test_a_test_runs_the_wheels_module_and_not_a_requirements_bytecode(project):
    setup = "from setuptools import setup\nsetup(name='fork', version='1', py_modules=['six'])"
    write(project.path / "src", {"setup.py": setup, "six.py": "raise SystemExit('the fork is broken')"})
    project.recipe(
        "python: [3.12]\nsource: {path: src}\ntest: {requires: [six], run: python -c 'import six'}"
    )
    assert "the fork is broken" in project.build(expect=1).out


@pytest.mark.parametrize(
    ("more", "options", "reason"),
    [
        ("", ["--python=3.12"], "--python leaves out"),
        (f'test: {{run: "{ON_313}", ignore_errors: true}}', [], "demo/cp313/test failed"),
        (f'build: {{before: "{ON_313}", ignore_errors: true}}', [], "demo/cp313/build did not run"),
        (f'build: {{before: "{ON_313}", quarantine: {{reason: new}}}}', [], "demo/cp313/build did not run"),
    ],
)
def test_the_last_whole_set_stays(project, more, options, reason):
    project.write_extension()
    recipe(project, "")
    project.build()
    latest = (project.path / "public/latest").resolve()
    project.write("src/new.txt", "a change")
    recipe(project, more)
    # What an option withholds was asked for, and what a failure withholds was not.
    run = project.build(*options, expect=0 if options else 1)
    assert f"nothing is published, because {reason}" in run.out
    assert run.steps["demo/publish"]["status"] == ("skipped" if options else "blocked")
    assert (project.path / "public/latest").resolve() == latest and published(project) == ["cp312", "cp313"]


def test_what_the_recipe_itself_leaves_out_is_not_missed(project):
    project.write_extension()
    recipe(project, "build: {when: python != 3.13}\ntest: {run: 'false', when: false}")
    project.build("--python=3.12")
    assert published(project) == ["cp312"]


def test_a_quarantined_failure_is_published_and_named(project):
    project.write_extension()
    recipe(project, f'test: {{run: "{ON_313}", quarantine: {{reason: races}}}}')
    project.build()
    assert published(project) == ["cp312", "cp313"]
    provenance = json.loads(project.read("public/latest/provenance.json"))
    assert provenance["quarantined"] == [{"step": "demo/cp313/test", "reason": "races"}]
