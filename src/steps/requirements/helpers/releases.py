"""The releases that a collection may take for one target, the file of each, and what it needs."""

from __future__ import annotations

import argparse
import email
import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from pathlib import Path
from typing import Any

from index_files import Index, comparable_wheel, shared_objects
from pip_access import INDEX_HINT, Listing, PipError, check_requirement, pip_module
from resolving import implementation_of

Version = pip_module("_vendor.packaging.version").Version
SpecifierSet = pip_module("_vendor.packaging.specifiers").SpecifierSet


@dataclass
class Release:
    name: str
    version: Any  # None for a project from another source, until its backend has said
    links: list[Any] = field(default_factory=list)
    file: Any = None  # the link to take; None for a wheel that the run makes itself
    wheel: Any = None  # the published one that suits the target best
    pure: Any = None
    requires: list[str] | None = None
    requires_python: str = ""
    is_sure: bool = True  # of `requires`


def metadata_in(path: Path) -> bytes:
    wanted = re.compile(r"[^/]+\.dist-info/METADATA" if path.suffix == ".whl" else r"(\./)?[^/]+/PKG-INFO")
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                return next(
                    (archive.read(name) for name in archive.namelist() if wanted.fullmatch(name)), b""
                )
        with tarfile.open(path) as tar:
            found = next((tar.extractfile(each) for each in tar if wanted.fullmatch(each.name)), None)
            return found.read() if found else b""
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        # Its build will say what is wrong, and fail alone.
        return b""


class Releases:
    def __init__(self, request: argparse.Namespace, index: Index) -> None:
        self.request = request
        self.index = index
        supported = pip_module("_internal.utils.compatibility_tags").get_supported(
            request.python.replace(".", ""),
            request.platform,
            implementation_of(request.abi),
            [request.abi],
        )
        self.ranks = {tag: rank for rank, tag in reversed(list(enumerate(supported)))}
        self.preferred = set(request.prefer)
        self.known: dict[str, list[Release]] = {
            name: [Release(name, None, requires=[])] for name in request.local
        }
        for name, version, *requires in (each.strip().split("\n") for each in request.own):
            self.known[name] = [Release(name, Version(version), requires=requires)]
        self.ours = set(self.known)
        described = (each.strip().split("\n") for each in request.metadata)
        self.corrected = {(name, Version(version)): requires for name, version, *requires in described}
        self.pinned = [each.split(" ", 3) for each in request.file]

    def is_ours(self, name: str) -> bool:
        return name in self.ours

    def matching(self, name: str, specifiers: list[Any]) -> Iterator[Release]:
        """The likeliest first."""
        releases = self.releases_of(name)
        if releases and releases[0].version is None:
            yield from releases
            return
        wanted = reduce(and_, specifiers, SpecifierSet())
        usual = set(wanted.filter([each.version for each in releases], self.request.pre or None))
        for each in releases:
            is_chosen = name in self.ours or self.is_preferred(each)
            if not (each.version in usual or (is_chosen and wanted.contains(each.version, True))):
                continue
            is_exact = any(one.operator in ("==", "===") and "*" not in one.version for one in wanted)
            if not is_chosen and each.file.is_yanked and not is_exact:
                continue
            self.requirements_of(each)
            if self.suits_python(each.requires_python):
                yield each

    def describe(self, name: str) -> str:
        versions = sorted(each.version for each in self.releases_of(name) if each.version)
        if not versions:
            return f"the index has no sdist or wheel of {name} for Python {self.request.python}"
        age = ", and `min_age` may rule out the newest" if self.request.min_age else ""
        return f"for Python {self.request.python}, {name} has {', '.join(map(str, versions[-5:]))}{age}"

    def is_preferred(self, release: Release) -> bool:
        return f"{release.name}=={release.version}" in self.preferred

    def suits_python(self, requires_python: str | None) -> bool:
        try:
            return bool(SpecifierSet(requires_python or "").contains(self.request.release, True))
        except ValueError:
            # pip passes over one that it cannot read.
            return True

    def releases_of(self, name: str) -> list[Release]:
        if name in self.known:
            return self.known[name]
        by_version: dict[Any, Release] = {}
        for each in self.index.candidates(name):
            if self.suits_python(each.link.requires_python):
                by_version.setdefault(each.version, Release(name, each.version)).links.append(each.link)
        # A pin outlives its release, for as long as the cache has the file.
        for project, text, file, stored in self.pinned:
            if project != name:
                continue
            links = by_version.setdefault(Version(text), Release(name, Version(text))).links
            if all(each.filename != file for each in links):
                copy = Path(shutil.copyfile(stored, self.request.work / file))
                links.append(pip_module("_internal.models.link").Link(copy.as_uri()))
        found = [each for each in by_version.values() if self.choose_file(each)]
        self.known[name] = sorted(
            found, key=lambda each: (self.is_preferred(each), each.version), reverse=True
        )
        return self.known[name]

    def rank_of(self, link: Any) -> tuple[bool, int, int] | None:
        """Lower for a better wheel, and None for one that does not suit the target."""
        parts = link.filename[:-4].split("-")
        tags = pip_module("_vendor.packaging.tags").parse_tag("-".join(parts[-3:]))
        ranks = [self.ranks[tag] for tag in tags if tag in self.ranks]
        build = re.match(r"\d+", parts[2]) if len(parts) > 5 else None
        return (link.is_yanked, min(ranks), -int(build[0]) if build else 0) if ranks else None

    def choose_file(self, release: Release) -> Any:
        ranked = {each: rank for each in release.links if each.is_wheel and (rank := self.rank_of(each))}
        wheels = sorted(ranked, key=ranked.__getitem__)
        sdists = sorted(
            (each for each in release.links if not each.is_wheel),
            key=lambda each: (each.is_yanked, each.filename),
        )
        release.wheel = next(iter(wheels), None)
        release.pure = next((each for each in wheels if each.filename.endswith("-any.whl")), None)
        choice = "pure" if self.request.from_source == "compiled" else "build"
        for kind, text in (each.split(" ", 1) for each in self.request.override):
            rule = check_requirement(text)
            if rule.name == release.name and rule.specifier.contains(release.version, True):
                choice = kind
        if (
            release.pure
            and release.pure.is_yanked
            and sdists
            and not sdists[0].is_yanked
            and choice == "pure"
        ):
            choice = "build"
        if choice == "published":
            release.file = release.wheel
        else:
            # A wheel that stands in for a missing sdist is refused later, with the override that accepts it.
            release.file = (choice == "pure" and release.pure) or next(iter(sdists), None) or release.wheel
        return release.file

    def download(self, link: Any) -> Path:
        path: Path = self.request.work / "seen" / link.filename
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            digest = self.index.save(link, path)
            if link.hash_name == "sha256" and link.hash != digest:
                message = f"{link.filename} does not have the digest that the index lists"
                raise PipError(message, INDEX_HINT, unreachable=True)
        return path

    def requirements_of(self, release: Release) -> list[str]:
        if release.requires is not None:
            return release.requires
        # An sdist's own metadata binds its wheels only if it says so. A published wheel shows what they get.
        link = release.file if release.file.is_wheel else release.wheel or release.file
        fields = email.message_from_bytes(metadata_in(self.download(link)))
        release.requires = [" ".join(str(each).split()) for each in fields.get_all("Requires-Dist", [])]
        release.requires_python = fields.get("Requires-Python", "")
        dynamic = [each.lower() for each in fields.get_all("Dynamic", [])]
        is_binding = (
            not re.match(r"1\.|2\.[01]$", fields.get("Metadata-Version", "1.0"))
            and "requires-dist" not in dynamic
        )
        release.is_sure = link.is_wheel or is_binding
        requires: list[str] = self.corrected.get((release.name, release.version), release.requires)
        release.requires = requires
        return requires

    def rows_for(self, release: Release) -> Listing:
        """See lock::PinnedResolution."""
        if release.file is None:
            return [("own_wheels", release.name)]
        file = release.file.filename
        shutil.copyfile(self.download(release.file), self.request.work / "files" / file)
        rows: Listing = [(release.name, str(release.version), file)]
        if release.file.is_wheel:
            return rows
        if not release.is_sure:
            rows.append(("unknown_needs", file))
        if release.pure:
            return [*rows, ("may_be_pure", file)]
        published = comparable_wheel([release.wheel] if release.wheel else [], self.request.machine)
        published = published or comparable_wheel(release.links, self.request.machine)
        members = shared_objects(self.download(published)) if published else []
        return rows + [(f"modules of {file}", member) for member in members]
