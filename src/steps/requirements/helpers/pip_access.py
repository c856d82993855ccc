"""Runs pip in this process, and reads from its log what went wrong."""

from __future__ import annotations

import ast
import importlib
import io
import logging
import os
import re
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from http import HTTPStatus
from pathlib import Path
from typing import Any

# pip passes over a page that it cannot get, and says why only in its debugging log.
NETWORK_TROUBLE = re.compile(r"Retrying \(|HTTP error|Could not fetch URL \S+: (?!4(?:04|10) )")
REFUSAL = re.compile(r"\b(401|403|429) (?:Client Error|error responses)")
INDEX_HINT = "check the network and pip's index settings, or give --mirrors"
LOGIN_HINT = "check the login in pip's index URL, ~/.netrc or keyring, and its rights"
RATE_HINT = "try again later, or give --mirrors"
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


def take_only_files() -> None:
    """pip would take the body of any 2xx, such as 202, for the page or the file that it asked for."""
    session = pip_module("_vendor.requests").Session
    send = session.send

    def checked(*arguments: Any, **options: Any) -> Any:
        response = send(*arguments, **options)
        if response.status_code // 100 == 2 and response.status_code not in (200, 203, 206):
            response.status_code, response.reason = 502, f"the answer was a {response.status_code}"
        return response

    session.send = checked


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
