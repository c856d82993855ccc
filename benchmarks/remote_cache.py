"""The first upload of an image to a distant nginx, beside release 1b4f52f, which sent each file alone."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from measure import ROOT, WHEELWORKS, Cost, faster, figure, race, run
from support.nginx import Nginx, start_nginx

RELEASE = "1b4f52f"
HOME = ROOT / "build" / f"release-{RELEASE}"
DELAY_SECONDS = 0.02
RECIPE = "name: bench\nimage: manylinux_2_28\npython: [3.12]\nsteps:\n  s: {each: python, run: python -V}\n"


def release_program() -> Path:
    if ready := os.environ.get(f"WHEELWORKS_{RELEASE.upper()}"):
        return Path(ready).resolve()
    program = HOME / "build" / "wheelworks"
    if not program.exists():
        print(f"compiling release {RELEASE} in {HOME}", flush=True)
        (HOME / "source").mkdir(parents=True, exist_ok=True)
        run(["git", "archive", "--output", HOME / "source.tar", RELEASE], cwd=ROOT)
        run(["tar", "-xf", "source.tar", "-C", "source"], cwd=HOME)
        run(["cmake", "-S", "source", "-B", "build", "-G", "Ninja", "-DWHEELWORKS_TESTS=OFF"], cwd=HOME)
        run(["cmake", "--build", "build", "--target", "wheelworks", f"-j{os.cpu_count()}"], cwd=HOME)
    return program


class Uploader:
    """One program, with the image already in its own cache."""

    def __init__(self, program: Path, cache: Path, folder: Path, nginx: Nginx) -> None:
        folder.mkdir()
        (folder / "wheelworks.yaml").write_text(RECIPE)
        self.program = program
        self.folder = folder
        self.nginx = nginx
        self.requests = 0
        self.stored = 0
        self.env = {"WHEELWORKS_CACHE": str(cache), "WHEELWORKS_STATE": str(folder / "state")}
        run([program, "build"], cwd=folder, env=self.env)

    def __call__(self) -> Cost:
        shutil.rmtree(self.nginx.data, ignore_errors=True)
        self.nginx.log.write_text("")
        os.sync()
        cost = run(
            [self.program, "build", "--remote-cache-write"], cwd=self.folder, env=self.env | self.nginx.login
        )
        # A failed upload is only a warning, and would look fast.
        if notes := json.loads((self.folder / "wheelworks-report/report.json").read_text())["notes"]:
            raise SystemExit(f"{self.program}: {notes}")
        self.requests = len(self.nginx.log.read_text().splitlines())
        self.stored = sum(path.stat().st_size for path in self.nginx.data.glob("*/*"))
        return cost


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        start_nginx(Path(scratch) / "nginx", delay=DELAY_SECONDS) as nginx,
    ):
        new = Uploader(WHEELWORKS, ROOT / "build" / "test-cache", Path(scratch) / "new", nginx)
        old = Uploader(release_program(), HOME / "cache", Path(scratch) / "old", nginx)
        ours, peer = race(new, old, rounds=3, warm_up=False)
    what = f"first upload of manylinux_2_28 ({new.stored / 1e6:.0f} MB)"
    faster(what, ours, RELEASE, peer, at_least=10)
    figure(f"{what}, peak memory", ours.peak_memory / 1e6, "MB", at_most=200)
    figure(what, new.requests, f"requests, against {old.requests}", at_most=99)


if __name__ == "__main__":
    main()
