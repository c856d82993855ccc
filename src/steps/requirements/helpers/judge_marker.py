"""Has pip judge a marker for another Python and machine, and writes True or False in WORK/listing."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from pip_access import PipError, pip_module
from resolving import full_version, pretend_to_be


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("work", type=Path)
    for option in ("--python", "--abi", "--release", "--machine", "--marker"):
        parser.add_argument(option)
    request = parser.parse_args()
    pretend_to_be(full_version(request), request.machine, request.abi.startswith("pypy"))
    try:
        holds = pip_module("_vendor.packaging.markers").Marker(request.marker).evaluate({"extra": ""})
    except (ValueError, KeyError):
        error = PipError(f"{request.marker!r} is not a marker", "write it as in 'sys_platform == \"linux\"'")
        (request.work / "failure").write_text("\n".join(error.lines), encoding="utf-8")
        sys.exit(1)
    (request.work / "listing").write_text(f"{holds}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
