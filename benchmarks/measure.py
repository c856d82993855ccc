"""What the benchmarks share: timing commands in turn, and printing a ratio beside its target.

ours, peer = race(command([WHEELWORKS, "audit", wheel]), command(["auditwheel", "show", wheel]))
faster("audit", ours, "auditwheel", peer, at_least=30)
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WHEELWORKS = Path(os.environ.get("WHEELWORKS", ROOT / "build" / "wheelworks")).resolve()

Argv = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float = 0.0
    # In bytes, of the largest process. Linux counts this Python's own size as a floor.
    peak_memory: int = 0

    def per(self, count: int) -> "Cost":
        return Cost(self.seconds / count, self.cpu_seconds / count, self.peak_memory)


def run(argv: Argv, *, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> Cost:
    """Runs a command once, with `env` added to ours. Its output is shown only if it fails."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            output.seek(max(0, output.seek(0, os.SEEK_END) - 8000))
            tail = output.read().decode(errors="replace")
            raise SystemExit(f"{' '.join(map(str, argv))} exited with {process.returncode}:\n{tail}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def command(
    argv: Argv,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    prepare: Callable[[], object] | None = None,
) -> Callable[[], Cost]:
    """A contestant for race(). `prepare` is called before each run, and is not timed."""

    def once() -> Cost:
        if prepare:
            prepare()
        return run(argv, cwd=cwd, env=env)

    return once


def race(*contestants: Callable[[], Cost], rounds: int = 5, warm_up: bool = True) -> list[Cost]:
    """Each one's median times and highest memory. They take turns, so a change in load hits all alike."""
    if warm_up:
        for contestant in contestants:
            contestant()
    results = [[contestant() for contestant in contestants] for _ in range(rounds)]
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs),
            statistics.median(cost.cpu_seconds for cost in costs),
            max(cost.peak_memory for cost in costs),
        )
        for costs in zip(*results, strict=True)
    ]


def format_seconds(seconds: float) -> str:
    if seconds < 0.001:
        return f"{seconds * 1e6:.1f} us"
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def figure(
    what: str, value: float, unit: str, *, at_least: float | None = None, at_most: float | None = None
) -> None:
    """Prints one result, and whether it meets its target."""
    verdict = ""
    if at_least is not None:
        verdict = f"  [target: at least {at_least:g}, {'met' if value >= at_least else 'MISSED'}]"
    if at_most is not None:
        verdict = f"  [target: at most {at_most:g}, {'met' if value <= at_most else 'MISSED'}]"
    print(f"{what}: {value:.2f} {unit}{verdict}", flush=True)


def faster(what: str, ours: Cost, peer_name: str, peer: Cost, *, at_least: float | None = None) -> None:
    """Prints how many times as fast as the peer we are."""
    unit = f"times as fast as {peer_name} {_both(ours, peer)}"
    figure(what, peer.seconds / ours.seconds, unit, at_least=at_least)


def overhead(what: str, ours: Cost, peer_name: str, peer: Cost, *, at_most: float | None = None) -> None:
    """Prints how many times the peer's time we take."""
    unit = f"times the time of {peer_name} {_both(ours, peer)}"
    figure(what, ours.seconds / peer.seconds, unit, at_most=at_most)


def _both(ours: Cost, peer: Cost) -> str:
    return f"({format_seconds(ours.seconds)} against {format_seconds(peer.seconds)})"
