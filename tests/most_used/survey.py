"""Builds the packages of most-used.txt, judges each wheel, and prints the table of docs/packages.md."""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path

from most_used.judge import ROOT, WHEELWORKS, fault_of, losses, published_wheel, run
from most_used.stranger import rebuild_fault

HERE = Path(__file__).resolve().parent
USUAL_PYTHON = "3.13"
LONGEST_TO_REBUILD = 300  # seconds of its first build, with the machine to itself
SAME_BYTES, TOO_LONG = "the same bytes", "not tried, since the build takes over five minutes"
NOT_TRIED = "Not tried"
AS_IT_IS, WITH_RECIPE, MISS = "Right with no recipe", "Right with a recipe", "Miss"


@dataclass(frozen=True)
class Package:
    name: str
    python: str = USUAL_PYTHON
    has_long_tests: bool = False


@dataclass(frozen=True)
class Rebuilding:
    engines: list[str]
    longest_build: float  # seconds


@dataclass
class Outcome:
    verdict: str
    reason: str = ""  # why it is not right with no recipe
    is_silent: bool = False  # a wrong wheel came with exit 0 and no warning
    losses: list[str] = field(
        default_factory=list
    )  # the kinds that `compare` finds against the makers' wheel
    rebuilds: dict[str, str] = field(default_factory=dict)  # by engine


def listed_packages() -> list[Package]:
    lines = [line.split() for line in (HERE / "most-used.txt").read_text().splitlines() if line[0] != "#"]
    pythons = {name: mark[7:] for name, *marks in lines for mark in marks if mark.startswith("python=")}
    return [Package(name, pythons.get(name, USUAL_PYTHON), "long-tests" in marks) for name, *marks in lines]


def python_for(version: str, home: Path) -> Path:
    """One of conda-forge's, outside any sandbox."""
    prefix = home / f"python{version}"
    if not prefix.exists():
        run("micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", f"python={version}")
    return prefix / "bin/python"


def cause_in(report: Path) -> str:
    whole = json.loads(report.read_text()) if report.exists() else {"steps": []}
    causes = [step["cause"]["text"] for step in whole["steps"] if step["cause"]]
    return str(causes[0])[:200] if causes else "see its log"


def attempt(
    package: Package, operands: list[str], folder: Path, python: Path, rebuilding: Rebuilding
) -> Outcome:
    """`operands` end with the option for the first build. The second has --locked --offline instead."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    env = os.environ | {"WHEELWORKS_STATE": str(folder / "state")}
    if package.has_long_tests:
        env["CIBW_TEST_SKIP"] = "*"

    def build(log: str, *arguments: str) -> bool:
        with (folder / log).open("w") as output:
            command = [str(WHEELWORKS), "build", "--python", package.python, *arguments]
            return subprocess.run(command, cwd=folder, env=env, stdout=output, stderr=output).returncode == 0

    start = time.monotonic()
    if not build("first.log", *operands):
        return Outcome(MISS, cause_in(folder / "wheelworks-report/report.json"))
    is_quick = time.monotonic() - start < rebuilding.longest_build
    wheel = next((folder / "wheelhouse").glob("*.whl"))
    try:
        with tempfile.TemporaryDirectory() as scratch:
            theirs = published_wheel(wheel, package.python, Path(scratch))
            found = losses(wheel, theirs)
            (folder / "losses.json").write_text(json.dumps(found, indent=1))
            fault = fault_of(wheel, theirs, python, Path(scratch))
    except RuntimeError as error:
        fault = f"it could not be judged: {error}"
    if fault:
        return Outcome(MISS, fault, is_silent="warning:" not in (folder / "first.log").read_text())
    if not build("second.log", *operands[:-1], "--locked", "--offline", "--out", "again"):
        return Outcome(MISS, "it does not build again with --locked --offline")
    if (folder / "again" / wheel.name).read_bytes() != wheel.read_bytes():
        return Outcome(MISS, "--locked --offline gives other bytes")
    statement = folder / f"wheelworks-report/provenance/{wheel.name}.intoto.jsonl"
    rebuilds = {
        engine: (rebuild_fault(wheel, statement, engine, folder / f"rebuild-{engine}.log") or SAME_BYTES)
        if is_quick
        else TOO_LONG
        for engine in rebuilding.engines
    }
    # Only one Python is built here.
    return Outcome(AS_IT_IS, losses=sorted({each["kind"] for each in found} - {"python"}), rebuilds=rebuilds)


def survey(package: Package, home: Path, python: Path, rebuilding: Rebuilding) -> Outcome:
    folder = home / package.name
    outcome = attempt(package, [f"pypi:{package.name}", "--learn"], folder / "as-it-is", python, rebuilding)
    recipe = ROOT / "recipes" / f"{package.name}.yaml"
    if outcome.verdict == MISS and recipe.exists():
        second = attempt(package, [str(recipe), "--locked"], folder / "with-recipe", python, rebuilding)
        outcome.is_silent |= second.is_silent
        if second.verdict == MISS:
            outcome.reason += f"; with its recipe, {second.reason}"
        else:
            outcome.verdict, outcome.losses, outcome.rebuilds = WITH_RECIPE, second.losses, second.rebuilds
    (folder / "outcome.json").write_text(json.dumps(asdict(outcome)))
    print(
        f"{package.name}: {outcome.verdict}. {outcome.reason} {outcome.losses} {outcome.rebuilds}", flush=True
    )
    return outcome


def kept_outcome(package: Package, home: Path) -> Outcome | None:
    """Of a run on this machine, or else as the manual has it."""
    kept = home / package.name / "outcome.json"
    if kept.exists():
        return Outcome(**json.loads(kept.read_text()))
    outcome = None
    for row in (ROOT / "docs/packages.md").read_text().splitlines():
        cells = [cell.strip() for cell in row.split("|")[1:-1]]
        if len(cells) < 3 or package.name not in cells[2].split(", ") or cells[0] == NOT_TRIED:
            continue
        if len(cells) == 4:
            outcome = Outcome(cells[0], cells[3].strip("`"))
        elif outcome and (loss := re.fullmatch(r"`compare` .* `(.*)`", cells[0])):
            outcome.losses.append(loss[1])
        elif outcome and (rebuild := re.fullmatch(r"`rebuild` on (\w+): (.*)", cells[0])):
            outcome.rebuilds[rebuild[1]] = rebuild[2]
    return outcome


def is_due(package: Package, home: Path, engines: list[str]) -> bool:
    outcome = kept_outcome(package, home)
    return not outcome or (outcome.verdict != MISS and not outcome.rebuilds.keys() >= set(engines))


def print_table(packages: list[Package], home: Path) -> None:
    rows = defaultdict(list)
    for package in packages:
        outcome = kept_outcome(package, home) or Outcome(NOT_TRIED)
        verdict = "Wrong in silence" if outcome.is_silent else outcome.verdict
        rows[verdict, " ".join(outcome.reason.replace("|", "/").replace("`", "'").split())].append(
            package.name
        )
    print("\n| Outcome | Count | Packages | Without a recipe |\n|---|---|---|---|")
    for (verdict, reason), names in sorted(rows.items(), key=lambda row: (row[0][0] != AS_IT_IS, row[0])):
        print(f"| {verdict} | {len(names)} | {', '.join(names)} | {reason and f'`{reason}`'} |")


def print_proofs(packages: list[Package], home: Path) -> None:
    rows = defaultdict(list)
    for package in packages:
        outcome = kept_outcome(package, home) or Outcome(NOT_TRIED)
        for kind in outcome.losses:
            rows[f"`compare` finds a loss of the kind `{kind}`"].append(package.name)
        for engine, result in outcome.rebuilds.items():
            rows[f"`rebuild` on {engine}: {result}"].append(package.name)
    print("\n| Finding | Count | Packages |\n|---|---|---|")
    for finding, names in sorted(rows.items()):
        print(f"| {finding} | {len(names)} | {', '.join(names)} |")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("home", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--at-once", type=int, default=2)
    parser.add_argument("--rebuild-on", action="append", default=[], metavar="ENGINE")
    request = parser.parse_intermixed_args()
    home = request.home.resolve()
    packages = listed_packages()
    by_name = {package.name: package for package in packages}
    if unknown := set(request.names) - set(by_name):
        parser.error(f"most-used.txt does not list {', '.join(sorted(unknown))}")
    due = [by_name[name] for name in request.names] or [
        each for each in packages if request.all or is_due(each, home, request.rebuild_on)
    ]
    pythons = {version: python_for(version, home) for version in {each.python for each in due}}
    rebuilding = Rebuilding(request.rebuild_on, LONGEST_TO_REBUILD * request.at_once)
    with ThreadPoolExecutor(request.at_once) as pool:
        list(pool.map(lambda each: survey(each, home, pythons[each.python], rebuilding), due))
    print_table(packages, home)
    print_proofs(packages, home)


if __name__ == "__main__":
    main()
