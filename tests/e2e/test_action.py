"""The GitHub Action's own steps, in a shell as a runner starts one, and actionlint on every workflow."""

import os
import re
import shutil
import subprocess
import zipfile

import pytest
import yaml

from support.conda_tools import conda_tool
from support.harness import ROOT, WHEELWORKS
from support.workshop import run

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
VERSION = run(WHEELWORKS, "--version").stdout.split()[1]


class Runner:
    """It passes over the steps that use other actions, which only keep folders."""

    def __init__(self, project, folder, action=ROOT, ref=f"v{VERSION}"):
        self.project, self.folder = project, folder
        (folder / "wheelworks/kept").mkdir(parents=True)
        (folder / "wheelworks/kept/cache").symlink_to(project.cache)
        self.files = {name: folder / name for name in ("GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")}
        self.env = project.environment() | {name: str(path) for name, path in self.files.items()}
        self.env |= {"GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": str(action), "RUNNER_TEMP": str(folder)}
        self.env["PATH"] = f"{folder}/bin:{self.env['PATH']}"
        self.context = {"runner.temp": str(folder), "github.action_ref": ref, "github.token": "none"}
        self.context |= {
            "github.action_repository": "someone/wheelworks",
            "github.workflow": "a, b",
            "github.job": "c",
        }

    def publish_a_wheel(self):
        """A stand-in for `gh release download` hands it out, if it is asked for by the right pattern."""
        name = f"wheelworks-{VERSION}"
        wheel = self.folder / f"{name}-py3-none-linux_{os.uname().machine}.whl"
        with zipfile.ZipFile(wheel, "w") as archive:
            archive.write(WHEELWORKS, f"{name}.data/scripts/wheelworks")
            metadata = f"Metadata-Version: 2.1\nName: wheelworks\nVersion: {VERSION}\n"
            archive.writestr(f"{name}.dist-info/METADATA", metadata)
            archive.writestr(f"{name}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n")
            archive.writestr(f"{name}.dist-info/RECORD", "")
        (self.folder / "bin").mkdir()
        (self.folder / "bin/gh").write_text(f'#!/bin/sh\ncd {self.folder} && cp $9 "$7"\n')
        (self.folder / "bin/gh").chmod(0o755)

    def run(self, first="", **inputs):
        inputs = (
            {name: each["default"] for name, each in ACTION["inputs"].items()}
            | {"cache-limit": "none"}
            | inputs
        )
        context = self.context | {f"inputs.{name}": value for name, value in inputs.items()}

        def filled(text):
            return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context[found[1]], text)

        self.files["GITHUB_STEP_SUMMARY"].write_text("")
        self.files["GITHUB_PATH"].touch()
        steps = [step for step in ACTION["runs"]["steps"] if "run" in step]
        for step in steps[[each["name"] for each in steps].index(first) if first else 0 :]:
            assert "${{" not in step["run"]
            env = self.env | {name: filled(value) for name, value in step.get("env", {}).items()}
            env["PATH"] = ":".join([*self.files["GITHUB_PATH"].read_text().split(), env["PATH"]])
            shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            folder = self.project.path / filled(step.get("working-directory", "."))
            done = subprocess.run(shell, cwd=folder, env=env, capture_output=True, text=True)
            if done.returncode != 0:
                break
        self.summary = self.files["GITHUB_STEP_SUMMARY"].read_text()
        return done


def test_the_action_builds_a_project_with_no_recipe_and_annotates_its_failure(project, tmp_path):
    project.write_extension(".")
    runner = Runner(project, tmp_path / "runner")
    runner.publish_a_wheel()
    done = runner.run(args=". --python 3.12 --out 'my $(wheels)'")
    assert done.returncode == 0, done.stdout + done.stderr
    (wheel,) = project.wheels("my $(wheels)")
    assert f"<td>cp312</td><td>{wheel.name}</td>" in runner.summary
    assert re.fullmatch(r"key=[\w-]+\njob=[\w-]+\n", runner.files["GITHUB_OUTPUT"].read_text())

    project.write("demo.c", '#error "100% <b>broken"\n')
    done = runner.run("Build", args=". --python 3.12 --report-dir=elsewhere")
    assert done.returncode == 1
    assert re.search(r"^::error title=demo/cp312/build::.*100%25 <b>broken", done.stdout, re.M)
    assert "100% &lt;b&gt;broken" in runner.summary and "<td>missing</td>" in runner.summary

    for args in (". --no-such-option", ". 'open"):
        done = runner.run("Build", args=args)
        assert (done.returncode, runner.summary) == (2, "") and "::error title=wheelworks::" in done.stdout


@pytest.mark.slow
def test_at_any_other_commit_the_action_compiles_the_program_once(project, tmp_path):
    project.write_extension(".")
    action = tmp_path / "action"
    shutil.copytree(ROOT, action, ignore=lambda folder, _: ["build", ".git"] if folder == str(ROOT) else [])
    runner = Runner(project, tmp_path / "runner", action, ref="main")
    for is_first in (True, False):
        done = runner.run(args=". --python 3.12")
        assert done.returncode == 0, done.stdout + done.stderr
        assert (action / "build").exists() == is_first
        shutil.rmtree(action / "build", ignore_errors=True)
    assert len(set(runner.files["GITHUB_OUTPUT"].read_text().split())) == 2


def test_actionlint_passes_the_action_and_every_workflow(tmp_path):
    shutil.copytree(ROOT / ".github", tmp_path / ".github")
    shutil.copy(ROOT / "action.yml", tmp_path)
    run("git", "init", tmp_path)
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    texts = re.findall(r"```yaml\n(.*?)```", manual, re.S)
    texts = [text for text in texts if "\njobs:" in text]
    assert texts
    for number, text in enumerate(texts):
        # actionlint checks a local action's file, and the inputs that it is given.
        local, count = re.subn(rf"uses: \S+/wheelworks@v{VERSION}", "uses: ./", text)
        assert count > 0
        (tmp_path / f".github/workflows/from-the-manual-{number}.yml").write_text(local)
    run(conda_tool("actionlint"), cwd=tmp_path)
