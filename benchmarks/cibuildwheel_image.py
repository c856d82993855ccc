"""The built-in manylinux2014 as a Docker image, with what cibuildwheel expects of an official one."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from measure import WHEELWORKS, run

PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]
BUILD_REQUIREMENTS = ["setuptools", "wheel", "Cython", "pkgconfig"]
PEER_TOOLS = ["auditwheel", "build", "patchelf", "virtualenv"]
# What those need on Python 3.10. `pip download` judges markers by the Python that runs it.
BACKPORTS = ["importlib-metadata", "tomli", "typing-extensions"]

EXPORT_RECIPE = {
    "name": "image",
    "image": "manylinux2014",
    "steps": {
        "system": {
            "run": "tar -C / --anchored --exclude=./{build,dev,proc,tmp} -cf $OUT/files.tar .\n"
            "echo $PATH >$OUT/path",
            "export": True,
        },
        "python": {"each": "python", "run": "tar -C / -cf $OUT/files.tar opt/python", "export": True},
    },
}


def download_wheels(folder: Path, pythons: Sequence[str], names: Sequence[str]) -> None:
    for python in pythons:
        target = ["--python-version", python, "--only-binary=:all:"]
        target += [f"--platform=manylinux{level}_{os.uname().machine}" for level in ("2014", "2010", "1")]
        run([sys.executable, "-m", "pip", "download", "-d", folder, *target, *names])


def dockerfile(folder: Path, pythons: Sequence[str]) -> str:
    bins = [
        f"/opt/python/cp{short}-cp{short}/bin" for short in (python.replace(".", "") for python in pythons)
    ]
    archives = [folder / "wheelhouse/system/files.tar", *sorted(folder.glob("wheelhouse/python/*/files.tar"))]
    lines = ["FROM scratch", f"ADD {' '.join(str(each.relative_to(folder)) for each in archives)} /"]
    lines += ["COPY wheels /wheels", "ENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels HOME=/root"]
    lines += [f"ENV AUDITWHEEL_PLAT=manylinux2014_{os.uname().machine}"]
    lines += [f"ENV PATH=/usr/local/bin:{(folder / 'wheelhouse/system/path').read_text().strip()}"]
    setup = ["mkdir -p /tmp /build/home /usr/local/bin"]
    # As in the official images, git trusts a project that another user owns.
    setup += ["printf '[safe]\\ndirectory = *\\n' >/root/.gitconfig"]
    setup += [f"{each}/python -m pip install {' '.join(PEER_TOOLS)}" for each in bins]
    return "\n".join([*lines, f"RUN {' && '.join(setup)}", ""])


@contextmanager
def docker_image(
    folder: Path,
    env: Mapping[str, str],
    pythons: Sequence[str] = tuple(PYTHONS),
    tools: Sequence[str] = ("cmake",),
    more_wheels: Sequence[Sequence[str]] = (),
) -> Iterator[str]:
    """Gives its name. All wheels that either side installs are in it, and in `folder`/wheels."""
    folder.mkdir()
    # cibuildwheel runs its own helpers on 3.9.
    recipe = {**EXPORT_RECIPE, "python": ["3.9", *pythons], "tools": tools}
    (folder / "wheelworks.yaml").write_text(json.dumps(recipe))
    run([WHEELWORKS, "build"], cwd=folder, env=env)
    for names in [[*BUILD_REQUIREMENTS, *PEER_TOOLS, *BACKPORTS], *more_wheels]:
        download_wheels(folder / "wheels", pythons, names)
    (folder / "Dockerfile").write_text(dockerfile(folder, pythons))
    name = f"wheelworks-bench:{os.urandom(6).hex()}"
    run(["docker", "build", "--network=none", "--force-rm", "--tag", name, folder])
    try:
        yield name
    finally:
        subprocess.run(["docker", "rmi", name], stdout=subprocess.DEVNULL, check=False)
