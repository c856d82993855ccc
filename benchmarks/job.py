"""One package, built by wheelworks and by cibuildwheel with the same image, requirements and test."""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cibuildwheel_image import PYTHONS, docker_image
from fast_docker import fast_docker
from measure import ROOT, WHEELWORKS, Cost, command, run


@dataclass(frozen=True)
class Job:
    """A package unpacked in `folder`/source, for both tools to build."""

    folder: Path
    image: str
    env: dict[str, str]
    pythons: Sequence[str] = tuple(PYTHONS[-3:])

    def unpack(self, requirement: str) -> Path:
        self.folder.mkdir()
        step = {"source": {"pypi": requirement}, "run": "cp -r . $OUT", "export": True}
        self.write_recipe("unpack.yaml", {"steps": {"source": step}})
        run([WHEELWORKS, "build", "unpack.yaml", "--out", "."], cwd=self.folder, env=self.env)
        return self.folder / "source"

    def write_recipe(self, file: str, keys: dict[str, Any]) -> None:
        head = {"name": self.folder.name, "image": "manylinux2014", "python": self.pythons}
        (self.folder / file).write_text(json.dumps(head | keys))

    def lock(self, keys: dict[str, Any]) -> None:
        """To the wheels that are in the peer's image."""
        self.write_recipe("wheelworks.yaml", {"source": {"path": "source"}} | keys)
        wheels = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(self.folder.parent / "image/wheels")}
        run([WHEELWORKS, "fetch"], cwd=self.folder, env=self.env | wheels)

    def ours(self, *options: str, prepare: Callable[[], object] | None = None) -> Callable[[], Cost]:
        argv = [str(WHEELWORKS), "build", "--locked", "--offline", *options]
        return command(argv, cwd=self.folder, env=self.env, prepare=prepare)

    def peer(self, **settings: str) -> Callable[[], Cost]:
        machine = os.uname().machine
        settings |= {
            "build": " ".join(f"cp{python.replace('.', '')}-manylinux_{machine}" for python in self.pythons),
            f"manylinux_{machine}_image": self.image,
            "container_engine": "docker; create_args: --network=none",
            "dependency_versions": "latest",
            "audit_command": "",
            "repair_wheel_command": f"auditwheel repair --plat manylinux2014_{machine} "
            "-w {dest_dir} {wheel}",
        }
        env = {f"CIBW_{name.upper()}": value for name, value in settings.items()}
        # In place of the package's own settings, which are for its own job.
        (self.folder / "empty.toml").write_text("[tool.cibuildwheel]\n")
        argv = [sys.executable, "-m", "cibuildwheel", "--config-file=../empty.toml", "--output-dir=../peer"]
        return command(argv, cwd=self.folder / "source", env=env)


@contextmanager
def peer_image() -> Iterator[tuple[Path, str, dict[str, str]]]:
    """Gives a scratch folder, the image's name, and the variables for wheelworks."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        env = {"WHEELWORKS_CACHE": str(ROOT / "build/test-cache"), "WHEELWORKS_STATE": f"{folder}/state"}
        with fast_docker(folder / "docker"), docker_image(folder / "image", env) as image:
            yield folder, image, env
