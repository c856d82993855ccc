"""Lists and downloads single files of the user's indexes.

pip's command line cannot fetch one exact file, and would run an sdist's build backend, so this uses its
internals. The lock pins the pip that it runs with.
"""

from __future__ import annotations

import argparse
import hashlib
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from pip_access import (
    INDEX_HINT,
    Listing,
    PipError,
    blame_index,
    check_requirement,
    pip_complaints,
    pip_module,
    refusals,
    without_secrets,
)

UNPINNED = "0" * 64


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


def note_upload_times() -> dict[str, str]:
    """By file name, filled as pip reads pages. pip itself keeps only some of them, and only of late."""
    times: dict[str, str] = {}
    links = pip_module("_internal.models.link").Link

    def listen(reader: str, field: str) -> None:
        read = getattr(links, reader)

        def read_and_note(fields: dict[str, Any], *arguments: Any, **options: Any) -> Any:
            link = read(fields, *arguments, **options)
            if link and re.fullmatch(r"[\w:.+-]+", str(fields.get(field) or ""), re.ASCII):
                times[link.filename] = str(fields[field])
            return link

        setattr(links, reader, read_and_note)

    listen("from_json", "upload-time")
    listen("from_element", "data-upload-time")
    return times


def hide_young_files(request: argparse.Namespace) -> None:
    """From every search of pip's, unless their release is pinned already."""
    times = note_upload_times()
    last = (datetime.now(timezone.utc) - timedelta(seconds=request.min_age)).isoformat()[:19]
    finder = pip_module("_internal.index.package_finder").PackageFinder
    find = finder.find_all_candidates
    pinned = set(request.prefer)

    def find_old(self: Any, project: str) -> list[Any]:
        found = list(find(self, project))
        name = re.sub(r"[-_.]+", "-", project).lower()
        new = [each for each in found if f"{name}=={each.version}" not in pinned and not each.link.is_file]
        if unknown := next((each.link.filename for each in new if each.link.filename not in times), None):
            message = f"the index does not say when {unknown} was uploaded"
            raise PipError(message, "`min_age` needs an index that gives upload times (PEP 700)")
        young = {each.link.filename for each in new if times[each.link.filename][:19] > last}
        return [each for each in found if each.link.filename not in young]

    finder.find_all_candidates = find_old


def list_files(request: argparse.Namespace, index: Index) -> Listing:
    times = note_upload_times()
    found = {each.link.filename: each for each in index.candidates(request.require[0])}
    # A script's choice from a part of the list would be pinned. Some indexes say 403 for what they lack.
    failures = re.findall(r"Could not fetch URL \S+: (?!4(?:03|04|10) ).*", index.log)
    blame_index("\n".join(failures), f"cannot list all files of {request.require[0]}")
    return [
        (
            str(each.version),
            name,
            " ".join((each.link.requires_python or "").split()),
            str(each.link.is_yanked),
            times.get(name, ""),
        )
        for name, each in sorted(found.items())
        if name.isprintable()
    ]


def comparable_wheel(links: list[Any], machine: str) -> Any:
    """The newest Python's among the manylinux wheels for that machine, or None."""
    is_alike = re.compile(rf"-(cp3\d+|py\S+)-(cp3\d+|abi3|none)-\S*manylinux\S*{machine}").search
    alike = (link for link in links if is_alike(link.filename))
    return max(alike, key=lambda link: (len(link.filename.split("-")[2]), link.filename), default=None)


def shared_objects(path: Path) -> list[str]:
    """The members of a wheel that may be compiled modules."""
    with zipfile.ZipFile(path) as wheel:
        return [name for name in wheel.namelist() if name.endswith(".so") and name.isprintable()]


def published_modules(request: argparse.Namespace, index: Index) -> Listing:
    """The shared objects of one wheel that the makers publish for this release."""
    links = [
        each.link for each in index.candidates(request.require[0]) if str(each.version) == request.release
    ]
    link = comparable_wheel(links, request.machine)
    if not link:
        return []
    path = request.work / "published.whl"
    index.save(link, path)
    return [("published_modules", member) for member in shared_objects(path)]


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
