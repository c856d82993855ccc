"""Asks pip for files, with the user's own pip settings. Runs on the host, and runs no package's code.

`pip download` would run an sdist's build backend, so sdists are found through pip's internals instead.
The lock pins the pip that this runs with.

Downloads go to WORK/files, and are named in WORK/listing. A failure is described in WORK/failure.
"""

from __future__ import annotations

import argparse
import hashlib
import importlib
import io
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

NETWORK_TROUBLE = re.compile(
    r"Retrying \(|Could not fetch URL .*(?:connection error|ssl|timed out|5\d\d)|HTTP error"
)
INDEX_HINT = "check the network and pip's index settings, or give --mirrors"


class PipError(Exception):
    def __init__(self, message: str, hint: str, *, unreachable: bool = False) -> None:
        super().__init__(message)
        self.lines = ["unreachable" if unreachable else "unsatisfiable", " ".join(message.split()), hint]


def pip_module(name: str) -> Any:
    return importlib.import_module(f"pip.{name}")


@contextmanager
def pip_complaints() -> Iterator[io.StringIO]:
    """Collects pip's log, down to the level at which it tells of an index that did not answer."""
    text = io.StringIO()
    handler = logging.StreamHandler(text)
    # pip replaces the root logger's handlers, so listen below it.
    loggers = [logging.getLogger(name) for name in ("pip._internal", "pip._vendor.urllib3")]
    handler.setFormatter(logging.Formatter("%(levelname)s: %(message)s"))
    loggers[0].setLevel(logging.DEBUG)
    for logger in loggers:
        logger.addHandler(handler)
    try:
        yield text
    finally:
        for logger in loggers:
            logger.removeHandler(handler)


def pretend_to_be(python: str, machine: str) -> None:
    """pip evaluates markers for the Python that runs it, whatever --python-version says."""
    markers = pip_module("_vendor.packaging.markers")
    environment = dict(markers.default_environment())
    if environment["python_version"] != python:
        full = f"{python}.0"
        environment.update(python_version=python, python_full_version=full, implementation_version=full)
    environment["platform_machine"] = machine
    markers.default_environment = environment.copy


def try_download(request: argparse.Namespace, constraints: list[str]) -> str | None:
    """Returns pip's log if it fails."""
    constraints_file = request.work / "constraints.txt"
    constraints_file.write_text("".join(f"{line}\n" for line in constraints), encoding="utf-8")
    version = request.python.removesuffix("t")
    arguments = [
        f"--dest={request.work / 'files'}",
        f"--constraint={constraints_file}",
        "--only-binary=:all:",
    ]
    arguments += [
        "--implementation=cp",
        f"--python-version={version}",
        f"--abi=cp{request.python.replace('.', '')}",
    ]
    arguments += [f"--platform={tag}" for tag in request.platform]
    command = pip_module("_internal.commands").create_command("download")
    with pip_complaints() as log:
        status = command.main([*arguments, "--progress-bar=off", *request.require])
    return log.getvalue() if status != 0 else None


def check_requirement(text: str) -> Any:
    requirements = pip_module("_vendor.packaging.requirements")
    try:
        requirement = requirements.Requirement(text)
    except requirements.InvalidRequirement as error:
        raise PipError(f"'{text}' is not a requirement", "write it as in 'name>=1.0'") from error
    if requirement.url:
        hint = "name a package on the index, or download it with `files`"
        raise PipError(f"the requirement on {requirement.name} names a URL, which cannot be pinned", hint)
    return requirement


def resolve(request: argparse.Namespace) -> list[tuple[str, str, str]]:
    for text in request.require:
        check_requirement(text)
    pretend_to_be(request.python.removesuffix("t"), request.machine)
    log = try_download(request, request.constrain + request.prefer)
    if log is not None and request.prefer and not NETWORK_TROUBLE.search(log):
        print("The earlier pins no longer fit; resolving afresh.")
        log = try_download(request, request.constrain)
    if log is not None:
        errors = [
            line.partition(": ")[2] for line in log.splitlines() if line.startswith(("ERROR", "CRITICAL"))
        ]
        causes = (
            [error for error in errors if error.startswith(("No matching", "Cannot install"))]
            or errors
            or ["failed"]
        )
        if NETWORK_TROUBLE.search(log):
            raise PipError(f"pip cannot reach its index: {causes[0]}", INDEX_HINT, unreachable=True)
        hint = f"each requirement needs a wheel for Python {request.python} and {request.platform[0]}"
        raise PipError(f"pip: {causes[0]}", hint)
    utils = pip_module("_vendor.packaging.utils")
    wheels = sorted(path.name for path in (request.work / "files").iterdir())
    return sorted((str(utils.parse_wheel_filename(name)[0]), name.split("-")[1], name) for name in wheels)


class Index:
    """Every file that the user's indexes list for a project, whichever Python it is for."""

    def __init__(self, command: Any) -> None:
        options, _ = command.parse_args([])
        options.format_control = type(options.format_control)()
        self.session = command.get_default_session(options)
        self.finder = command._build_package_finder(options, self.session, ignore_requires_python=True)
        pip_module("_internal.models.wheel").Wheel.supported = lambda _wheel, _tags: True

    def candidates(self, project: str) -> list[Any]:
        with pip_complaints() as log:
            found = list(self.finder.find_all_candidates(project))
        if not found and NETWORK_TROUBLE.search(log.getvalue()):
            print(log.getvalue())
            raise PipError(f"pip cannot reach its index to look for {project}", INDEX_HINT, unreachable=True)
        return found

    def save(self, link: Any, path: Path) -> str:
        """Returns the file's SHA-256."""
        digest = hashlib.sha256()
        network = pip_module("_internal.network.utils")
        print(f"Downloading {link.filename}")
        try:
            response = self.session.get(link.url_without_fragment, headers=network.HEADERS, stream=True)
            network.raise_for_status(response)
            with path.open("wb") as file:
                for chunk in network.response_chunks(response):
                    digest.update(chunk)
                    file.write(chunk)
        except Exception as error:
            reason = re.sub(r"//[^/@\s]+@", "//", str(error))
            raise PipError(
                f"pip cannot download {link.filename}: {reason}", INDEX_HINT, unreachable=True
            ) from error
        return digest.hexdigest()


def find_sdist(request: argparse.Namespace, index: Index) -> list[tuple[str, str, str]]:
    requirement = check_requirement(request.require[0])
    is_exact = any(clause.operator in ("==", "===") for clause in requirement.specifier)
    candidates = index.candidates(requirement.name)
    sdists = [each for each in candidates if not each.link.is_wheel and (is_exact or not each.link.is_yanked)]
    versions = list(requirement.specifier.filter(sorted({each.version for each in sdists})))
    if not versions:
        newest = ", ".join(str(version) for version in sorted({each.version for each in sdists})[-5:])
        hint = (
            f"the newest versions with an sdist are {newest}"
            if newest
            else "check the name, or use a `git` or `url` source"
        )
        raise PipError(f"the index has no sdist for '{requirement}'", hint)
    version = max(versions)
    link = min((each.link for each in sdists if each.version == version), key=lambda each: each.filename)
    digest = index.save(link, request.work / "files" / link.filename)
    if link.hash_name == "sha256" and link.hash != digest:
        raise PipError(
            f"{link.filename} does not have the digest that the index lists", INDEX_HINT, unreachable=True
        )
    return [(requirement.name, str(version), link.filename)]


def download(request: argparse.Namespace, index: Index) -> list[tuple[str, str, str]]:
    listing = []
    for name, version, file, pinned in (text.split(" ") for text in request.file):
        links = [each.link for each in index.candidates(name) if each.link.filename == file]
        if not any(index.save(link, request.work / "files" / file) == pinned for link in links):
            problem = (
                f"{file} from the index does not have the lock's digest"
                if links
                else f"the index no longer has {file}"
            )
            hint = "give --mirrors with a copy of it, or pin afresh with `wheelworks lock --upgrade`"
            raise PipError(problem, hint, unreachable=True)
        listing.append((name, version, file))
    return listing


def serve(request: argparse.Namespace) -> list[tuple[str, str, str]]:
    if request.verb == "resolve":
        return resolve(request)
    command = pip_module("_internal.commands").create_command("download")
    with command.main_context():
        return (find_sdist if request.verb == "sdist" else download)(request, Index(command))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("work", type=Path)
    parser.add_argument("verb", choices=["resolve", "sdist", "download"])
    for option in ("--python", "--machine"):
        parser.add_argument(option)
    for option in ("--platform", "--require", "--constrain", "--prefer", "--file"):
        parser.add_argument(option, action="append", default=[])
    request = parser.parse_args()

    os.environ.update(
        PIP_NO_INPUT="1", PIP_REQUIRE_VIRTUALENV="0", PIP_DISABLE_PIP_VERSION_CHECK="1", PIP_NO_CACHE_DIR="1"
    )
    (request.work / "files").mkdir()
    try:
        listing = serve(request)
    except PipError as error:
        (request.work / "failure").write_text("\n".join(error.lines), encoding="utf-8")
        sys.exit(1)
    (request.work / "listing").write_text("".join("\t".join(row) + "\n" for row in listing), encoding="utf-8")


if __name__ == "__main__":
    main()
