"""`network: pinned`: a replayed 1 GB download beside curl to nginx, and the proxy's cost to a step."""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from download import MEGABYTE, write_large_file
from measure import ROOT, WHEELWORKS, Cost, command, figure, overhead, race, run
from support.file_server import make_certificate
from support.nginx import start_nginx

URL = "https://downloads.example.org/large"
STEPS = 40


def builder(folder: Path, recipe: dict[str, object], *options: str | Path) -> Callable[[], Cost]:
    """Builds it once, which pins what it downloads. Each later call runs its steps again."""
    folder.mkdir()
    (folder / "wheelworks.yaml").write_text(json.dumps({"name": "bench", "image": "manylinux2014"} | recipe))
    env = {"WHEELWORKS_CACHE": str(ROOT / "build" / "test-cache"), "WHEELWORKS_STATE": str(folder / "state")}
    run([WHEELWORKS, "build", *options], cwd=folder, env=env)
    return command([WHEELWORKS, "build", "--locked", "--offline", "--no-cache", "-j1"], cwd=folder, env=env)


def replay(folder: Path) -> None:
    certificate = make_certificate(folder)
    with start_nginx(folder / "nginx", certificate=certificate) as nginx:
        nginx.data.mkdir(parents=True)
        digest = write_large_file(nginx.data / "large")
        mirror = {"prefix": URL.removesuffix("large"), "urls": [f"{nginx.url}/"]}
        (folder / "mirrors.yaml").write_text(json.dumps({"mirrors": [mirror], "upstream": False}))
        step = {"network": "pinned", "run": f"curl -sSf -o /dev/null {URL}"}
        options: list[str | Path] = ["--mirrors", folder / "mirrors.yaml", "--ca-file", certificate]
        ours, peer = race(
            builder(folder / "replay", {"tools": ["curl"], "steps": {"get": step}}, *options),
            command(["curl", "-sSf", "--cacert", certificate, "-o", os.devnull, f"{nginx.url}/large"]),
        )
    (ROOT / "build/test-cache/v1/blobs" / digest[:2] / digest).unlink()
    overhead("a replayed 1 GB download", ours, "curl over TLS", peer, at_most=1.5)
    figure("a replayed 1 GB download, peak memory", ours.peak_memory / MEGABYTE, "MB", at_most=64)


def idle_proxy(folder: Path) -> None:
    def steps(network: str) -> Callable[[], Cost]:
        each = {f"s{number}": {"network": network, "run": f"true {number}"} for number in range(STEPS)}
        return builder(folder / network, {"steps": each})

    ours, plain = race(steps("pinned"), steps("false"))
    added = (ours.seconds - plain.seconds) / STEPS * 1000
    figure("the proxy, for a step that downloads nothing", added, "ms", at_most=20)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        replay(Path(scratch))
        idle_proxy(Path(scratch))
