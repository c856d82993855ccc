"""Asks pip for files, with the user's own pip settings. Runs on the host, and runs no package's code.

Resolving goes through pip's command line. That cannot fetch one exact file, and would run an sdist's build
backend, so `Index` uses pip's internals. The lock pins the pip that this runs with.

WORK/authorities.pem holds more certificates to trust. Downloads go to WORK/files, and are named in
WORK/listing. A failure is described in WORK/failure.
"""

from __future__ import annotations

import argparse
import ast
import hashlib
import importlib
import io
import logging
import os
import platform
import re
import runpy
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from http import HTTPStatus
from pathlib import Path
from types import SimpleNamespace
from typing import Any

# pip passes over a page that it cannot get, and says why only in its debugging log.
NETWORK_TROUBLE = re.compile(r"Retrying \(|HTTP error|Could not fetch URL \S+: (?!4(?:04|10) )")
REFUSAL = re.compile(r"\b(401|403|429) (?:Client Error|error responses)")
INDEX_HINT = "check the network and pip's index settings, or give --mirrors"
LOGIN_HINT = "check the login in pip's index URL, ~/.netrc or keyring, and its rights"
RATE_HINT = "try again later, or give --mirrors"
UNPINNED = "0" * 64

Listing = list[tuple[str, ...]]


class PipError(Exception):
    def __init__(self, message: str, hint: str, *, unreachable: bool = False) -> None:
        super().__init__(message)
        self.lines = ["unreachable" if unreachable else "unsatisfiable", " ".join(message.split()), hint]


def without_secrets(text: str) -> str:
    return re.sub(r"//[^/\s]+@|(?<=\S)\?\S+", lambda found: "//" if found[0][0] == "/" else "", text)


def refusals(log: str) -> dict[str, int]:
    """Each 401, 403 or 429 that the log tells of, as a sentence."""
    found = {}
    for line in without_secrets(log).splitlines():
        if refusal := REFUSAL.search(line):
            status = HTTPStatus(int(refusal[1]))
            url = re.search(r"https?://\S*[^\s:]", line)
            place = f" for {url[0]}" if url else ""
            found[f"pip's index answered {status.value} {status.phrase}{place}"] = status.value
    return found


def blame_index(log: str, outcome: str) -> None:
    """Raises if an index did not give its answer, which then may be all that is wrong."""
    for sentence, status in reversed(refusals(log).items()):
        raise PipError(f"{sentence}: {outcome}", RATE_HINT if status == 429 else LOGIN_HINT, unreachable=True)
    if NETWORK_TROUBLE.search(log):
        reasons = re.findall(r"Could not fetch URL (.*) - skipping", without_secrets(log))
        reason = f" ({reasons[-1]})" if reasons else ""
        raise PipError(f"pip cannot reach its index{reason}: {outcome}", INDEX_HINT, unreachable=True)


def run_pip(*arguments: str) -> bool:
    """As `python -m pip`, but in this process, which pretend_to_be() may have changed."""
    sys.argv = ["pip", *arguments]
    try:
        runpy.run_module("pip", run_name="__main__")
    except SystemExit as ending:
        return not ending.code
    return True


def pip_module(name: str) -> Any:
    return importlib.import_module(f"pip.{name}")


def trust(bundle: Path) -> None:
    """pip takes one bundle, and only on Python 3.10 or later the host's too. So all go into this one."""
    with redirect_stdout(io.StringIO()) as settings:
        run_pip("config", "list")
    configured = re.findall(r"^(?:global|download|:env:)\.cert=(.*)$", settings.getvalue(), re.MULTILINE)
    places = {pip_module("_vendor.certifi").where(), *map(ast.literal_eval, configured)}
    places.update(os.environ.get(name) for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"))
    with bundle.open("ab") as out:
        for place in (Path(os.path.expanduser(each)) for each in places if each):
            for file in [place, *place.glob("????????.[0-9]")]:
                if file.is_file():
                    out.write(b"\n" + file.read_bytes())
    os.environ.update(PIP_CERT=str(bundle), REQUESTS_CA_BUNDLE=str(bundle))


@contextmanager
def pip_complaints() -> Iterator[io.StringIO]:
    """Collects pip's log, down to the level at which it tells of an index that did not answer."""
    text = io.StringIO()
    handler = logging.StreamHandler(text)
    loggers = [logging.getLogger(name) for name in ("pip._internal", "pip._vendor.urllib3")]
    loggers[0].setLevel(logging.DEBUG)
    for logger in loggers:
        logger.addHandler(handler)
    try:
        yield text
    finally:
        for logger in loggers:
            logger.removeHandler(handler)


def full_version(request: argparse.Namespace) -> str:
    """The Python that runs this is of the image, or of one like it."""
    own = ".".join(map(str, sys.version_info[:3]))
    wanted = request.python
    return str(request.release or (own if own.startswith(f"{wanted}.") else f"{wanted}.0"))


def pretend_to_be(release: str, machine: str, is_pypy: bool) -> None:
    """pip evaluates markers for the Python that runs it, whatever --python-version says."""
    vars(platform).update(machine=lambda: machine)
    if is_pypy:
        markers = pip_module("_vendor.packaging.markers")
        ours = markers.default_environment
        theirs = {"implementation_name": "pypy", "platform_python_implementation": "PyPy"}
        markers.default_environment = lambda: {**ours(), **theirs}
    major, minor, micro = map(int, release.split("."))
    if sys.version_info[:3] != (major, minor, micro):
        vars(platform).update(
            python_version=lambda: release, python_version_tuple=lambda: tuple(release.split("."))
        )
        version = SimpleNamespace(major=major, minor=minor, micro=micro, releaselevel="final", serial=0)
        vars(sys.implementation).update(version=version)


def forbid_building() -> None:
    """A requirement that names a URL escapes --only-binary, and pip would run its build backend here."""

    def refuse(distribution: Any, *_arguments: Any, **_options: Any) -> None:
        error = pip_module("_internal.exceptions").InstallationError
        raise error(f"{distribution.req} must be built, so name it among the recipe's own `requires`")

    pip_module("_internal.distributions.sdist").SourceDistribution.prepare_distribution_metadata = refuse


def write_stand_in(description: str, folder: Path) -> str:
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
        f"--implementation={'pp' if request.abi.startswith('pypy') else 'cp'}",
        f"--python-version={request.release}",
        *(["--pre"] if request.pre else []),
        f"--abi={request.abi}",
        *(f"--platform={tag}" for tag in request.platform),
        *(wanted or request.require),
    )
    return succeeded, log.read_text(encoding="utf-8", errors="replace")


def check_requirement(text: str) -> Any:
    requirements = pip_module("_vendor.packaging.requirements")
    try:
        requirement = requirements.Requirement(text)
    except requirements.InvalidRequirement as error:
        raise PipError(f"'{text}' is not a requirement", "write it as in 'name>=1.0'") from error
    if requirement.url:
        hint = "name a package on the index, a path, or a URL of https or git"
        raise PipError(f"the requirement on {requirement.name} names a URL, which cannot be pinned", hint)
    return requirement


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
    forbid_building()
    forced = [write_stand_in(description, request.work) for description in request.own]
    own = set(map(project_of, forced))
    request.prefer = [pin for pin in request.prefer if project_of(pin) not in own]
    succeeded, log = try_download(request, request.constrain + forced + request.prefer)
    # Some indexes answer 403 for each project that they lack.
    troubled = any(NETWORK_TROUBLE.search(line) for line in log.splitlines() if ": 403 Client" not in line)
    if not succeeded and request.prefer and not troubled:
        print("The earlier pins no longer fit; resolving afresh.")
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


class Index:
    """Every file that the user's indexes list for a project, whichever Python it is for."""

    def __init__(self, command: Any) -> None:
        options, _ = command.parse_args([])
        options.format_control = type(options.format_control)()
        self.session = command.get_default_session(options)
        self.finder = command._build_package_finder(options, self.session, ignore_requires_python=True)
        pip_module("_internal.models.wheel").Wheel.supported = lambda _wheel, _tags: True
        self.log = ""  # of the last search

    def candidates(self, project: str) -> list[Any]:
        with pip_complaints() as log:
            found = list(self.finder.find_all_candidates(project))
        self.log = log.getvalue()
        if not found:
            blame_index(self.log, f"cannot look for {project}")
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
            outcome = f"cannot download {link.filename}"
            blame_index(str(error), outcome)
            raise PipError(
                f"pip {outcome}: {without_secrets(str(error))}", INDEX_HINT, unreachable=True
            ) from error
        return digest.hexdigest()


@contextmanager
def open_index() -> Iterator[Index]:
    command = pip_module("_internal.commands").create_command("download")
    with command.main_context():
        yield Index(command)


def sdists_for(requirement: Any, index: Index, request: argparse.Namespace) -> list[Any]:
    """Those that meet it, and that suit the request's Python if it has one."""
    is_exact = any(
        clause.operator in ("==", "===") and "*" not in clause.version for clause in requirement.specifier
    )
    check_python = pip_module("_internal.index.package_finder")._check_link_requires_python
    sdists = [
        each
        for each in index.candidates(requirement.name)
        if not each.link.is_wheel
        and (is_exact or not each.link.is_yanked)
        and (not request.release or check_python(each.link, tuple(map(int, request.release.split(".")))))
    ]
    versions = set(requirement.specifier.filter({each.version for each in sdists}, request.pre or None))
    return [each for each in sdists if each.version in versions]


def save_newest(
    project: str, sdists: list[Any], index: Index, request: argparse.Namespace
) -> tuple[str, ...]:
    """Or the one that was pinned before."""
    for sentence in refusals(index.log):
        print(f"WARNING: {sentence}, so other places were used")
    version = max(
        sdists, key=lambda each: (f"{project}=={each.version}" in request.prefer, each.version)
    ).version
    links = [each.link for each in sdists if each.version == version]
    link = min(links, key=lambda each: (each.is_yanked, each.filename))
    digest = index.save(link, request.work / "files" / link.filename)
    if link.hash_name == "sha256" and link.hash != digest:
        raise PipError(
            f"{link.filename} does not have the digest that the index lists", INDEX_HINT, unreachable=True
        )
    return project, str(version), link.filename


def find_sdist(request: argparse.Namespace, index: Index) -> Listing:
    requirement = check_requirement(request.require[0])
    if sdists := sdists_for(requirement, index, request):
        return [save_newest(requirement.name, sdists, index, request)]
    blame_index(index.log, f"cannot look for {requirement.name}")
    versions = sorted(
        {each.version for each in sdists_for(check_requirement(requirement.name), index, request)}
    )
    hint = (
        f"the newest versions with an sdist are {', '.join(map(str, versions[-5:]))}"
        if versions
        else "check the name, or use a `git` or `url` source"
    )
    raise PipError(f"the index has no sdist for '{requirement}'", hint)


def list_files(request: argparse.Namespace, index: Index) -> Listing:
    found = {each.link.filename: each for each in index.candidates(request.require[0])}
    return [
        (
            str(each.version),
            name,
            " ".join((each.link.requires_python or "").split()),
            str(each.link.is_yanked),
        )
        for name, each in sorted(found.items())
        if name.isprintable()
    ]


def published_modules(request: argparse.Namespace, index: Index) -> Listing:
    """The compiled modules of one wheel that the makers publish for this release."""
    is_alike = re.compile(rf"-(cp3\d+|py\S+)-(cp3\d+|abi3|none)-\S*manylinux\S*{request.machine}").search
    links = [
        each.link
        for each in index.candidates(request.require[0])
        if str(each.version) == request.release and is_alike(each.link.filename)
    ]
    if not links:
        return []
    path = request.work / "published.whl"
    index.save(max(links, key=lambda link: (len(link.filename.split("-")[2]), link.filename)), path)
    with zipfile.ZipFile(path) as wheel:
        names = [re.sub(r"^[^/]+\.data/platlib/", "", name) for name in wheel.namelist()]
    found = (re.fullmatch(r"((?:\w+/)*\w+)(\.(cpython-[\w-]+|abi3))?\.so", name) for name in names)
    # mypyc names its shared module after a digest.
    return sorted({(each[1].replace("/", "."),) for each in found if each and "__mypyc" not in each[1]})


def is_wanted(link: Any, digest: str, pinned: str) -> bool:
    if pinned != UNPINNED:
        return digest == pinned
    return bool(link.hash_name != "sha256" or link.hash == digest)


def download(request: argparse.Namespace, index: Index) -> Listing:
    listing: Listing = []
    for name, version, file, pinned in (text.split(" ") for text in request.file):
        links = [each.link for each in index.candidates(name) if each.link.filename == file]
        if not any(
            is_wanted(link, index.save(link, request.work / "files" / file), pinned) for link in links
        ):
            blame_index(index.log, f"cannot look for {file}")
            whose = "listed" if pinned == UNPINNED else "lock's"
            problem = (
                f"{file} from the index does not have the {whose} digest"
                if links
                else f"the index no longer has {file}"
            )
            hint = "give --mirrors with a copy of it, or pin afresh with `wheelworks lock --upgrade`"
            raise PipError(problem, hint, unreachable=True)
        listing.append((name, version, file))
    return listing


def serve(request: argparse.Namespace) -> Listing:
    if request.verb == "resolve":
        return resolve(request)
    verbs = {"sdist": find_sdist, "download": download, "list": list_files, "modules": published_modules}
    with open_index() as index:
        return verbs[request.verb](request, index)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("work", type=Path)
    parser.add_argument("verb", choices=["resolve", "sdist", "download", "list", "modules"])
    for option in ("--python", "--abi", "--release", "--machine"):
        parser.add_argument(option)
    parser.add_argument("--pre", action="store_true")
    for option in ("--platform", "--require", "--constrain", "--prefer", "--file", "--own", "--sibling"):
        parser.add_argument(option, action="append", default=[])
    request = parser.parse_args()

    os.environ.update(
        PIP_NO_INPUT="1", PIP_REQUIRE_VIRTUALENV="0", PIP_DISABLE_PIP_VERSION_CHECK="1", PIP_NO_CACHE_DIR="1"
    )
    (request.work / "files").mkdir()
    if request.verb == "resolve":
        request.release = full_version(request)
        pretend_to_be(request.release, request.machine, request.abi.startswith("pypy"))
    trust(request.work / "authorities.pem")
    try:
        listing = serve(request)
    except PipError as error:
        (request.work / "failure").write_text("\n".join(error.lines), encoding="utf-8")
        sys.exit(1)
    (request.work / "listing").write_text("".join("\t".join(row) + "\n" for row in listing), encoding="utf-8")


if __name__ == "__main__":
    main()
