"""Real cibuildwheel and wheelworks build the same generated projects, and must agree."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from cibuildwheel_image import docker_image
from support.generated_projects import PYTHONS, WHEELS, generate_project
from support.harness import Project
from support.workshop import members

# Runs in the peer's image. Prints what each wheel's module reports on each Python that can import it.
REPORT = """
for wheel in /wheels-to-judge/*/*.whl; do
  /opt/python/cp312-cp312/bin/python -m zipfile -e $wheel /tmp/$wheel
  for python in /opt/python/cp31*/bin/python; do
    cd /tmp/$wheel
    echo ${wheel#/*/} $python $($python -c 'from sample import native; print(native.report())' 2>/dev/null)
  done
done
"""


@pytest.fixture(scope="module")
def peer(tmp_path_factory, warm_cache):
    """The name of cibuildwheel's image, and the folder of the wheels that both sides may install."""
    folder = tmp_path_factory.mktemp("peer") / "image"
    env = {"WHEELWORKS_CACHE": str(warm_cache), "WHEELWORKS_STATE": str(folder.parent / "state")}
    with docker_image(folder, env, PYTHONS, ["git"], WHEELS) as image:
        shutil.rmtree(folder / "wheelhouse")
        yield image, folder / "wheels"


def contents_of(folder):
    """By wheel, the names of its members and the texts that its build made."""
    return {
        wheel.name: {
            name: content if name.endswith(".txt") else None
            for name, content in members(wheel).items()
            if not name.endswith("/") and "/sboms/" not in name
        }
        for wheel in folder.glob("*.whl")
    }


def reports_of(folder, image):
    command = ["docker", "run", "--rm", "--network=none", f"--volume={folder}:/wheels-to-judge:ro", image]
    lines = subprocess.check_output([*command, "sh", "-c", REPORT], text=True).splitlines()
    return [[line.split("/", 1)[1] for line in lines if line.startswith(side)] for side in ("ours", "theirs")]


def compare(seed, folder, cache, peer):
    """Gives "same wheels", "both fail" or "refused"."""
    image, wheels = peer
    machine = os.uname().machine.upper()
    project = Project(folder / "project", cache)
    generate_project(project.path, seed)
    out = folder / "out"
    common = {"CIBW_DEPENDENCY_VERSIONS": "latest", "CIBW_AUDIT_COMMAND": ""}
    for_peer = {
        f"CIBW_MANYLINUX_{machine}_IMAGE": image,
        "CIBW_CONTAINER_ENGINE": "docker; create_args: --network=none",
    }
    theirs = subprocess.run(
        [sys.executable, "-m", "cibuildwheel", "--output-dir", out / "theirs"],
        cwd=project.path,
        env=os.environ | common | for_peer,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    for_us = {
        f"CIBW_MANYLINUX_{machine}_IMAGE": "manylinux2014",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": wheels,
    }
    ours = project.build(".", "--out", out / "ours", env=common | for_us, expect=None)

    said = f"seed {seed}\n{project.read('pyproject.toml')}\n{ours.text}\n{theirs.stdout[-3000:]}"
    if theirs.returncode != 0:
        assert ours.code != 0, said
        return "both fail"
    if ours.code != 0:
        assert re.search(r"--allow [\w-]+", ours.text), said
        return "refused"
    assert contents_of(out / "ours") == contents_of(out / "theirs") != {}, said
    our_reports, their_reports = reports_of(out, image)
    assert our_reports == their_reports and "built for" in json.dumps(our_reports), said
    return "same wheels"


def test_a_few_generated_projects_give_cibuildwheels_wheels(tmp_path, warm_cache, peer):
    assert {compare(seed, tmp_path / str(seed), warm_cache, peer) for seed in (1, 2, 3)} == {"same wheels"}


@pytest.mark.slow
def test_a_hundred_generated_projects_give_cibuildwheels_wheels_or_are_refused(tmp_path, warm_cache, peer):
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(compare, seed, tmp_path / str(seed), warm_cache, peer) for seed in range(100)]
    assert not [str(run.exception()) for run in runs if run.exception()]
    outcomes = [run.result() for run in runs]
    print({outcome: outcomes.count(outcome) for outcome in set(outcomes)})
    assert outcomes.count("refused") <= 10
    assert outcomes.count("same wheels") >= 80
