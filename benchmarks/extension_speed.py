"""The hot functions of two C extensions, in our wheels and in those that their makers publish."""

import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from measure import ROOT, WHEELWORKS, Cost, overhead, race, run

PYTHON = "3.13"
# For each requirement, what sets its data up, and the statements to time.
PACKAGES = {
    "audioop-lts==0.2.2": (
        "import audioop; data = bytes(range(256)) * 4096",
        [
            "audioop.mul(data, 2, 0.5)",
            "audioop.add(data, data, 2)",
            "audioop.bias(data, 2, 9)",
            "audioop.max(data, 2)",
            "audioop.byteswap(data, 2)",
            "audioop.lin2lin(data, 2, 4)",
        ],
    ),
    "bitarray==3.7.1": (
        "from bitarray import bitarray, util; a = bitarray(bytes(range(256)) * 512); b = ~a",
        ["a & b", "a.invert()", "a.count()", "a.reverse()", "util.count_xor(a, b)", "util.parity(a)"],
    ),
}
# The best of a quarter of a second, since a busy neighbour on the core can slow a function for milliseconds.
TIMER = """
import sys, time, timeit
timer, end, times = timeit.Timer(sys.argv[2], sys.argv[1]), time.monotonic() + 0.25, []
while time.monotonic() < end:
    times.append(timer.timeit(10) / 10)
print(min(times))
"""


def unpack(folder: Path) -> Path:
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "unpacked")
    return folder / "unpacked"


def build_recipe(folder: Path, keys: dict[str, object], out: str) -> None:
    env = {"WHEELWORKS_CACHE": str(ROOT / "build/test-cache"), "WHEELWORKS_STATE": f"{folder}/state"}
    recipe = {"name": out, "image": "manylinux_2_28", "python": [PYTHON]} | keys
    (folder / f"{out}.yaml").write_text(json.dumps(recipe))
    run([WHEELWORKS, "build", f"{out}.yaml", "--out", out], cwd=folder, env=env)


def timer(python: Path, modules: Path, setup: str, statement: str) -> Callable[[], Cost]:
    argv = [str(python), "-c", TIMER, setup, statement]
    return lambda: Cost(float(subprocess.check_output(argv, cwd=modules)))


def compare(folder: Path, python: Path, requirement: str) -> None:
    folder.mkdir()
    build_recipe(folder, {"source": {"pypi": requirement}}, "ours")
    download = ["download", "--no-deps", "--only-binary=:all:", f"--python-version={PYTHON}", requirement]
    run([sys.executable, "-m", "pip", *download, "--dest", folder / "published"])
    wheels = [unpack(folder / "ours"), unpack(folder / "published")]
    setup, statements = PACKAGES[requirement]
    for statement in statements:
        ours, published = race(*(timer(python, each, setup, statement) for each in wheels), warm_up=False)
        overhead(statement, ours, "the published wheel", published, at_most=1.15)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        step = {"each": "python", "run": "cp -a /opt/python/cp313-cp313/. $OUT", "export": True}
        build_recipe(folder, {"steps": {"python": step}}, "python")
        python = next((folder / "python").rglob("bin/python3"))
        for requirement in PACKAGES:
            compare(folder / requirement.partition("==")[0], python, requirement)


if __name__ == "__main__":
    main()
