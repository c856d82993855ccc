"""brotli, a package of many C files, for one Python: on every core, and for aarch64.

The wholly emulated image is Debian's arm64 with its own gcc and Python.
"""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import ROOT, WHEELWORKS, Cost, command, faster, figure, overhead, race, run
from support import stand_in_images

RECIPE = {
    "name": "brotli",
    "image": "manylinux2014",
    "python": ["3.11"],
    "source": {"pypi": "brotli==1.2.0"},
    "test": {"run": "python -c \"import brotli; assert brotli.decompress(brotli.compress(b'a')) == b'a'\""},
}


def uncached_build(folder: Path, **keys: Any) -> Callable[[], Cost]:
    """Its downloads and images are made first."""
    folder.mkdir()
    env = {"WHEELWORKS_CACHE": str(ROOT / "build/test-cache"), "WHEELWORKS_STATE": f"{folder}/state"}
    (folder / "wheelworks.yaml").write_text(json.dumps(RECIPE | keys))
    run([WHEELWORKS, "fetch"], cwd=folder, env=env)
    return command([WHEELWORKS, "build", "--locked", "--offline", "--no-cache"], cwd=folder, env=env)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        native, cross = race(
            uncached_build(folder / "native"), uncached_build(folder / "cross", arch="aarch64"), rounds=3
        )
        figure("brotli, one Python", native.seconds / native.cpu_seconds, "of its CPU time", at_most=0.65)
        overhead("brotli for aarch64", cross, "x86-64", native, at_most=2)
        (folder / "debian.yaml").write_text(json.dumps(stand_in_images.debian("arm64")))
        emulated = uncached_build(folder / "emulated", arch="aarch64", image="../debian.yaml")()
        faster("brotli for aarch64", cross, "a wholly emulated image", emulated, at_least=4)


if __name__ == "__main__":
    main()
