"""Resolves a collection: the closure of some requirements, where a release counts if it has an sdist.

pip would choose among the releases that have a wheel for the target, or else run an sdist's backend. So this
drives pip's own resolver library with what the index says of each release. No package's code is run.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from index_files import Index
from pip_access import Listing, PipError, check_requirement, pip_module
from releases import Release, Releases
from resolving import project_of

resolvelib = pip_module("_vendor.resolvelib")
packaging_requirements = pip_module("_vendor.packaging.requirements")


@dataclass(frozen=True)
class Candidate:
    """A release, or one of its extras, which needs the release itself."""

    name: str
    version: Any
    extra: str
    release: Release = field(compare=False)


@dataclass(frozen=True)
class Need:
    name: str
    specifier: Any
    extra: str = ""

    def __str__(self) -> str:
        return f"{self.name}{f'[{self.extra}]' if self.extra else ''}{self.specifier}"


def needs_of(requirement: Any) -> list[Need]:
    plain = Need(project_of(requirement.name), requirement.specifier)
    return [plain, *(replace(plain, extra=project_of(extra)) for extra in sorted(requirement.extras))]


def applies(requirement: Any, extra: str = "") -> bool:
    return not requirement.marker or bool(requirement.marker.evaluate({"extra": extra}))


class Provider(resolvelib.AbstractProvider):  # type: ignore[misc, name-defined]
    def __init__(self, releases: Releases, constraints: list[Any]) -> None:
        self.releases = releases
        self.constraints: dict[str, list[Any]] = {}
        for each in filter(applies, constraints):
            self.constraints.setdefault(project_of(each.name), []).append(each.specifier)

    def identify(self, requirement_or_candidate: Need | Candidate) -> tuple[str, str]:
        return requirement_or_candidate.name, requirement_or_candidate.extra

    def get_preference(
        self,
        identifier: tuple[str, str],
        information: Mapping[Any, Iterator[Any]],
        backtrack_causes: Sequence[Any],
        **_others: Any,
    ) -> tuple[bool, bool, tuple[str, str]]:
        is_exact = any("==" in str(each.requirement.specifier) for each in information[identifier])
        is_disputed = any(each.requirement.name == identifier[0] for each in backtrack_causes)
        return not is_exact, not is_disputed, identifier

    def find_matches(
        self,
        identifier: tuple[str, str],
        requirements: Mapping[Any, Iterator[Need]],
        incompatibilities: Mapping[Any, Iterator[Candidate]],
    ) -> Any:
        name, extra = identifier
        specifiers = [
            each.specifier for key in {identifier, (name, "")} for each in requirements.get(key, ())
        ]
        specifiers += self.constraints.get(name, [])
        refused = {each.version for each in incompatibilities[identifier]}
        # A function, so that metadata is fetched only for the releases that are tried.
        return lambda: (
            Candidate(name, each.version, extra, each)
            for each in self.releases.matching(name, specifiers)
            if each.version not in refused
        )

    def is_satisfied_by(self, requirement: Need, candidate: Candidate) -> bool:
        return candidate.version is None or bool(requirement.specifier.contains(candidate.version, True))

    def get_dependencies(self, candidate: Candidate) -> list[Need]:
        needs = []
        if candidate.extra:
            exact = "" if candidate.version is None else f"==={candidate.version}"
            needs.append(Need(candidate.name, check_requirement(f"a{exact}").specifier))
        for text in self.releases.requirements_of(candidate.release):
            try:
                requirement = packaging_requirements.Requirement(text)
            except packaging_requirements.InvalidRequirement as error:
                message = f"{candidate.name} {candidate.version} has the invalid requirement '{text}'"
                raise PipError(message, "rule that release out with a constraint, or patch it") from error
            if not applies(requirement, candidate.extra):
                continue
            if requirement.url and not self.releases.is_ours(project_of(requirement.name)):
                message = f"{candidate.name} needs {requirement.name} from a URL"
                raise PipError(message, "name that place among your own requirements")
            needs += needs_of(requirement)
        return needs


def describe_conflict(causes: list[Any], provider: Provider) -> PipError:
    def asker(parent: Candidate | None) -> str:
        return f"{parent.name} {parent.version} needs" if parent else "the requirements ask for"

    parts = [f"{asker(each.parent)} {each.requirement}" for each in causes]
    names = sorted({each.requirement.name for each in causes})
    parts += [
        f"a constraint says {name}{each}" for name in names for each in provider.constraints.get(name, [])
    ]
    offers = "; ".join(provider.releases.describe(name) for name in names)
    return PipError("no set of releases fits: " + "; ".join(list(dict.fromkeys(parts))[:8]), offers)


def resolve_closure(request: argparse.Namespace, index: Index) -> Listing:
    releases = Releases(request, index)
    provider = Provider(releases, [check_requirement(each) for each in request.constrain])
    wanted = [
        need for each in filter(applies, map(check_requirement, request.require)) for need in needs_of(each)
    ]
    try:
        result = resolvelib.Resolver(provider, resolvelib.BaseReporter()).resolve(wanted, max_rounds=200_000)
    except resolvelib.ResolutionImpossible as error:
        raise describe_conflict(error.causes, provider) from error
    except resolvelib.ResolutionTooDeep as error:
        raise PipError(
            "the requirements take too long to resolve", "add lower bounds, or constraints"
        ) from error
    chosen = [each.release for (_, extra), each in sorted(result.mapping.items()) if not extra]
    return [row for release in chosen for row in releases.rows_for(release)]
