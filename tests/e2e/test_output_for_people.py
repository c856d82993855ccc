"""What a run prints: each thing once, and no failure that has been mended."""

import re
import shutil
import subprocess

from support import oci
from support.harness import WHEELWORKS


def test_a_good_run_ends_with_little_and_gives_a_warning_once_for_all_pythons(project):
    project.write_extension()
    project.write(
        "src/backend.py", re.sub(r"(?<!Wheel-Version: )1\.0", "1.0+local", project.read("src/backend.py"))
    )
    project.write("src/pyproject.toml", project.read("src/pyproject.toml").replace("1.0", "1.0+local"))
    project.recipe("python: [3.12, 3.13]\nsource: {path: src}")
    for options in ([], ["--quiet"]):
        built = project.build(*options)
        assert len(re.findall(r"warning: .*local", built.text)) == 1
        assert sum(bool(note.get("warning")) for note in built.report["notes"]) == 2
    ending = project.build("--no-cache").out.partition("PLAY RECAP")[2].splitlines()
    assert len(ending) < 25 and ending[-2] == "Release: 2 of 2 delivered"


def test_a_step_that_learn_has_mended_is_not_shown_as_failed(project):
    project.write_extension()
    project.write("src/demo.c", f"#include <yaml.h>\n// {project.salt}\n" + project.read("src/demo.c"))
    project.recipe("python: [3.12]\nsource: {path: src}")
    built = project.build("--learn")
    assert "added `libraries: {yaml" in built.out
    assert not re.search(r"(?i)failed(?!=0)|flaky", built.text + project.read("wheelworks-report/junit.xml"))


def test_the_recap_says_when_another_version_is_why_steps_ran(project, tmp_path):
    project.recipe("steps: {hello: {run: echo @SALT@}}\nimage: ./small.tar")
    oci.small_image().write_archive(project.path / "small.tar")
    program = WHEELWORKS.read_bytes()
    (version,) = set(re.findall(rb"\d+\.\d+\.\d+\+[0-9a-f]{20}", program))
    earlier = shutil.copy(WHEELWORKS, tmp_path / "earlier")
    earlier.write_bytes(program.replace(version, version[:-20] + b"0" * 20))
    subprocess.run([earlier, "build"], cwd=project.path, env=project.environment(), check=True)
    recap = project.build().out.partition("PLAY RECAP")[2]
    assert (
        recap.count(f"wheelworks has changed from {version[:-20].decode()}{'0' * 20} to {version.decode()}")
        == 1
    )
    assert "has changed" not in project.build("--no-cache").out


def test_a_warning_about_the_settings_is_in_the_report_and_is_news_only_once(project):
    project.write_extension(".")
    step = "{uses: pypa/cibuildwheel@v4, env: {CIBW_TEST_COMMAND: '${{ secrets.TESTS }}'}}"
    project.write(
        ".github/workflows/a.yml", f"on: push\njobs: {{a: {{runs-on: ubuntu-latest, steps: [{step}]}}}}"
    )
    first = project.build(".", "--python=3.12")
    assert first.text.count("its tests are not run") == 1
    assert any(
        note.get("warning") and "its tests are not run" in note["text"] for note in first.report["notes"]
    )
    assert project.build(".", "--python=3.12", "--quiet=changes").text == ""


def test_a_hyphen_parts_a_target_but_not_a_recipes_name(project):
    project.write(
        "wheelworks.yaml", "{name: a-core, matrix: [{label: x-y}], steps: {make: {run: echo made}}}"
    )
    project.build("--only", "y/make")
    assert "made" in project.run("log", "y/make").out
    project.build("--only", "core/x-y/make", expect=2)
