"""Resolves requirements for another Python and machine, through pip's command line."""

from __future__ import annotations

import argparse
import platform
import re
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from index_files import open_index, save_newest, sdists_for
from pip_access import (
    NETWORK_TROUBLE,
    Listing,
    PipError,
    blame_index,
    check_requirement,
    pip_module,
    refusals,
    run_pip,
    without_secrets,
)


def full_version(request: argparse.Namespace) -> str:
    """The Python that runs this is of the image, or of one like it."""
    own = ".".join(map(str, sys.version_info[:3]))
    wanted = request.python
    return str(request.release or (own if own.startswith(f"{wanted}.") else f"{wanted}.0"))


def implementation_of(abi: str) -> str:
    """As the tags of wheels name it."""
    return "pp" if abi.startswith("pypy") else "graalpy" if abi.startswith("graalpy") else "cp"


def pretend_to_be(release: str, machine: str, abi: str) -> None:
    """pip evaluates markers for the Python that runs it, whatever --python-version says."""
    vars(platform).update(machine=lambda: machine)
    if other := {"pp": ("pypy", "PyPy"), "graalpy": ("graalpy", "GraalVM")}.get(implementation_of(abi)):
        markers = pip_module("_vendor.packaging.markers")
        ours = markers.default_environment
        theirs = {"implementation_name": other[0], "platform_python_implementation": other[1]}
        markers.default_environment = lambda: {**ours(), **theirs}
    major, minor, micro = map(int, release.split("."))
    if sys.version_info[:3] != (major, minor, micro):
        vars(platform).update(
            python_version=lambda: release, python_version_tuple=lambda: tuple(release.split("."))
        )
        version = SimpleNamespace(major=major, minor=minor, micro=micro, releaselevel="final", serial=0)
        vars(sys.implementation).update(version=version)


def judge_marker(request: argparse.Namespace) -> Listing:
    """Has pip judge a marker for another Python and machine. The one row is True or False."""
    try:
        holds = pip_module("_vendor.packaging.markers").Marker(request.marker).evaluate({"extra": ""})
    except (ValueError, KeyError) as error:
        hint = "write it as in 'sys_platform == \"linux\"'"
        raise PipError(f"{request.marker!r} is not a marker", hint) from error
    return [(str(holds),)]


def forbid_urls(own: set[str]) -> None:
    """A dependency that names a URL escapes --only-binary and the lock. pip would run its backend here."""
    requirement_class = pip_module("_internal.req.req_install").InstallRequirement
    initialize = requirement_class.__init__

    def refuse(requirement: Any) -> None:
        error = pip_module("_internal.exceptions").InstallationError
        raise error(f"{requirement} is not on the index, so name it among the recipe's own `requires`")

    def checked(self: Any, req: Any, comes_from: Any, *arguments: Any, **options: Any) -> None:
        if req and req.url and isinstance(comes_from, requirement_class):
            if project_of(req.name) not in own:
                refuse(req)
            req.url = None
        initialize(self, req, comes_from, *arguments, **options)

    requirement_class.__init__ = checked
    sdist_class = pip_module("_internal.distributions.sdist").SourceDistribution
    sdist_class.prepare_distribution_metadata = lambda sdist, *_arguments, **_options: refuse(sdist.req)


def try_first(pins: list[str]) -> None:
    """Has pip try these versions before all others, so that it leaves only those that do not fit."""
    evaluator = pip_module("_internal.index.package_finder").CandidateEvaluator
    usual_rank = evaluator._sort_key

    def rank(self: Any, candidate: Any) -> tuple[bool, Any]:
        return f"{project_of(candidate.name)}=={candidate.version}" in pins, usual_rank(self, candidate)

    evaluator._sort_key = rank


def write_metadata_wheel(description: str, folder: Path) -> str:
    """pip needs only the metadata of a wheel that the run has built. Returns a constraint for it."""
    name, version, *requires = description.strip().split("\n")
    stem = f"{name.replace('-', '_')}-{version}"
    extras = sorted(set(re.findall(r"""extra\s*==\s*["']([^"']+)""", description)))
    fields = [f"Name: {name}", f"Version: {version}"]
    fields += [f"Provides-Extra: {extra}" for extra in extras] + [
        f"Requires-Dist: {each}" for each in requires
    ]
    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(["Metadata-Version: 2.1", *fields, ""]))
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    return f"{name} @ {path.as_uri()}"


def project_of(text: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", text.strip())[0]).lower()


def try_download(request: argparse.Namespace, constraints: list[str], *wanted: str) -> tuple[bool, str]:
    """Returns whether pip succeeded, and its log."""
    constraints_file = request.work / "constraints.txt"
    constraints_file.write_text("".join(f"{line}\n" for line in constraints), encoding="utf-8")
    log = request.work / "pip.log"
    log.write_text("")
    succeeded = run_pip(
        "download",
        f"--dest={request.work / 'files'}",
        f"--constraint={constraints_file}",
        f"--log={log}",
        "--progress-bar=off",
        "--only-binary=:all:",
        f"--implementation={implementation_of(request.abi)}",
        f"--python-version={request.release}",
        *(["--pre"] if request.pre else []),
        f"--abi={request.abi}",
        *(f"--platform={tag}" for tag in request.platform),
        *(wanted or request.require),
    )
    return succeeded, log.read_text(encoding="utf-8", errors="replace")


def without_wheels(request: argparse.Namespace, log: str, own: set[str]) -> dict[str, list[str]]:
    """By project, the requirements in a failure's log that no wheel meets."""
    found: dict[str, list[str]] = {}
    named = r"(No matching distribution found for|depends on|The user requested(?! \(constraint)) ([^;\n]+)"
    for lead, text in dict.fromkeys(re.findall(named, log)):
        if project_of(text) in own or "://" in text:
            continue
        if lead.startswith("No") or not try_download(request, request.constrain, "--no-deps", text)[0]:
            found.setdefault(project_of(text), []).append(text)
    return found


def what_to_build(request: argparse.Namespace, lacking: dict[str, list[str]]) -> Listing:
    listing: Listing = []
    with open_index() as index:
        for project, texts in sorted(lacking.items()):
            if project in request.sibling:
                listing.append(("from_recipes", project))
                continue
            requirement = check_requirement(texts[0])
            for text in [*texts, *request.constrain]:
                if project_of(text) == project and (other := check_requirement(text)).marker is None:
                    requirement.specifier &= other.specifier
            if sdists := sdists_for(requirement, index, request):
                listing.append(save_newest(project, sdists, index, request))
    return listing


def resolve(request: argparse.Namespace) -> Listing:
    for text in request.require:
        check_requirement(text)
    forced = [write_metadata_wheel(description, request.work) for description in request.own]
    own = set(map(project_of, forced))
    forbid_urls(own)
    request.prefer = [pin for pin in request.prefer if project_of(pin) not in own]
    succeeded, log = try_download(request, request.constrain + forced + request.prefer)
    # Some indexes answer 403 for each project that they lack.
    troubled = any(NETWORK_TROUBLE.search(line) for line in log.splitlines() if ": 403 Client" not in line)
    if not succeeded and request.prefer and not troubled:
        print("Not all of the earlier pins still fit; keeping those that do.")
        try_first(request.prefer)
        succeeded, log = try_download(request, request.constrain + forced)
    if not succeeded:
        errors = re.findall(r"^\S+ ERROR: (.*)", without_secrets(log), re.MULTILINE)
        causes = [error for error in errors if error.startswith(("No matching", "Cannot install"))]
        lacking = without_wheels(request, log, own)
        if not lacking or set(lacking) - set(request.sibling):
            blame_index(log, f"cannot resolve {', '.join(request.require)}")
        if listing := what_to_build(request, lacking):
            return listing
        hint = f"each requirement needs an sdist, or a wheel for {request.abi} and {request.platform[0]}"
        raise PipError(f"pip: {[*causes, *errors, 'failed'][0]}", hint)
    for sentence in refusals(log):
        print(f"WARNING: {sentence}, so other places were used")
    wheels = sorted(path.name for path in (request.work / "files").iterdir())
    rows = sorted((project_of(name.split("-")[0]), name.split("-")[1], name) for name in wheels)
    return [("own_wheels", row[0]) if row[0] in own else row for row in rows]
