"""Asks pip for files, with the user's own pip settings. Runs on the host, and runs no package's code.

WORK/authorities.pem holds more certificates to trust. Downloads go to WORK/files, and are named in
WORK/listing. A failure is described in WORK/failure.
"""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from closure import resolve_closure
from index_files import download, find_sdist, hide_young_files, list_files, open_index, published_modules
from pip_access import Listing, PipError, take_only_files, trust
from resolving import full_version, judge_marker, pretend_to_be, resolve

ON_INDEX = {
    "closure": resolve_closure,
    "sdist": find_sdist,
    "download": download,
    "list": list_files,
    "modules": published_modules,
}


def serve(request: argparse.Namespace) -> Listing:
    if request.verb == "marker":
        return judge_marker(request)
    trust(request.work / "authorities.pem")
    take_only_files()
    if request.min_age:
        hide_young_files(request)
    if request.verb == "resolve":
        return resolve(request)
    with open_index() as index:
        return ON_INDEX[request.verb](request, index)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("work", type=Path)
    parser.add_argument("verb", choices=["resolve", "marker", *ON_INDEX])
    for option in ("--python", "--abi", "--release", "--machine", "--marker", "--from-source"):
        parser.add_argument(option)
    parser.add_argument("--pre", action="store_true")
    for option in ("--platform", "--require", "--constrain", "--prefer", "--file", "--own", "--sibling"):
        parser.add_argument(option, action="append", default=[])
    for option in ("--override", "--local", "--metadata"):
        parser.add_argument(option, action="append", default=[])
    parser.add_argument("--min-age", type=float)
    request = parser.parse_args()

    os.environ.update(
        PIP_NO_INPUT="1", PIP_REQUIRE_VIRTUALENV="0", PIP_DISABLE_PIP_VERSION_CHECK="1", PIP_NO_CACHE_DIR="1"
    )
    (request.work / "files").mkdir()
    if request.verb in ("resolve", "closure", "marker"):
        request.release = full_version(request)
        pretend_to_be(request.release, request.machine, request.abi)
    try:
        listing = serve(request)
    except PipError as error:
        (request.work / "failure").write_text("\n".join(error.lines), encoding="utf-8")
        sys.exit(1)
    (request.work / "listing").write_text("".join("\t".join(row) + "\n" for row in listing), encoding="utf-8")


if __name__ == "__main__":
    main()
