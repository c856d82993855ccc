"""Real packages, broken on purpose: the cause that is shown is the real one."""

import re

import pytest
import yaml

from support.debian_source import write_mirror
from support.harness import ROOT

FIRST_SOURCE = {
    "ujson": "$(find . -name objToJSON.c -o -name encode.c | head -1)",
    "markupsafe": "src/markupsafe/_speedups.c",
    "kiwisolver": "py/src/constraint.cpp",
    "contourpy": "src/chunk_local.cpp",
    "iminuit": "src/application.cpp",
    "pyyaml": "yaml/_yaml.pyx",
    "rpds-py": "src/lib.rs",
}
CASES = [
    pytest.param(package, place, *case, id=f"set{part}-{package}-{place}-{number}")
    for part, packages in enumerate(yaml.safe_load_all((ROOT / "tests/data/provoked.yaml").read_text()), 1)
    for package, places in packages.items()
    for place, cases in places.items()
    for number, case in enumerate(cases)
]


@pytest.mark.slow
@pytest.mark.parametrize(("package", "place", "kind", "line", "script"), CASES)
def test_the_cause_is_found(project, tmp_path, package, place, kind, line, script):
    file = project.copy_recipe(package)
    recipe = yaml.load(project.read(file), yaml.BaseLoader)
    if place == "test":
        recipe["test"]["run"] = script
    else:
        recipe.setdefault("build", {})["before"] = f"C={FIRST_SOURCE[package]}\n{script}"
    project.write(file, yaml.dump(recipe))
    mirrors = write_mirror(tmp_path / "mirror", "libyaml")
    run = project.build(file, "--python", "3.13", "--mirrors", mirrors, expect=1)
    cause = next(step["cause"] for step in run.steps.values() if step["status"] == "failed")
    assert re.search(line, cause["text"]), cause["text"]
    assert cause["kind"] == kind, cause["text"]
