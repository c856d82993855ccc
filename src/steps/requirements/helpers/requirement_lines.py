"""Has pip read WORK/requirements, and lists what each line asks for in WORK/listing.

A row holds the line's number, a kind and that kind's fields. A file that a line names is only listed, so the
listing depends on nothing but the bytes of this one and the variables in WORK/variables.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from pip_access import pip_module, without_secrets

Row = tuple[str, ...]

req_file = pip_module("_internal.req.req_file")
constructors = pip_module("_internal.req.constructors")
requirements = pip_module("_vendor.packaging.requirements")

# By the names under which pip keeps them. These options have rows of their own, or choose no other package.
UNREMARKABLE = {"requirements", "constraints", "editables", "hashes", "pre", "require_hashes"}
UNREMARKABLE |= {"prefer_binary", "no_require_hashes", "trusted_hosts", "features_enabled"}


class LineError(Exception):
    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.row = ("fault", " ".join(without_secrets(message).split()), hint)


def without_variables(text: str) -> str:
    """pip leaves a variable that is not set as it stands."""
    if found := req_file.ENV_VAR_RE.search(text):
        raise LineError(f"the variable {found['name']} is not set", "give it a value in the step's `env`")
    return text


def local_path(place: str) -> str | None:
    """Of what a requirement names in place of a version, if that is on this machine."""
    url = urlsplit(place)
    if url.scheme == "file":
        return os.path.join(unquote(url.path), *parse_qs(url.fragment).get("subdirectory", []))
    is_path = constructors._looks_like_path(place) or constructors.is_archive_file(place)
    return place if is_path and not constructors.is_url(place) else None


def requirement_rows(text: str, hashes: dict[str, list[str]]) -> Iterator[Row]:
    """`hashes` are those of its --hash options, by algorithm."""
    named, _, marker = text.partition("; " if constructors.is_url(text) else ";")
    parts = re.fullmatch(r"(?:[\w.-]+\s*(\[[^]]*\])?\s*@\s*)?(.*?)(\[[^]]*\])?", named.strip(), re.DOTALL)
    place = parts[2] if parts else ""
    digests = {(algorithm, digest) for algorithm, each in hashes.items() for digest in each}
    digests.update(re.findall(r"[#&](md5|sha\d+)=([^&]*)", place))
    sha256 = sorted(digest for algorithm, digest in digests if algorithm == "sha256")
    if parts and (path := local_path(place)):
        if digests:
            yield "unchecked hash", "a --hash cannot be checked for a path", "remove it"
        yield "path", path, (parts[1] or parts[3] or "") + (f";{marker}" if marker else "")
        return
    if not constructors.is_url(text):
        try:
            requirements.Requirement(text)
        except requirements.InvalidRequirement as error:
            raise LineError(f"{text!r} is not a requirement", "write it as in 'name>=1.0'") from error
    if digests and not sha256:
        yield "unchecked hash", f"a --hash of {min(digests)[0]} cannot be checked", "give that of sha256"
    elif digests and constructors.is_url(place):
        # A download takes its digest from the URL's fragment.
        if not place.startswith("http") or len(sha256) > 1 or not re.fullmatch("[0-9a-f]{64}", sha256[0]):
            yield "unchecked hash", "this --hash cannot be checked for a URL", "give one sha256, of a file"
        elif f"sha256={sha256[0]}" not in place:
            text = text.replace(place, f"{place}{'&' if '#' in place else '#'}sha256={sha256[0]}", 1)
    yield "requirement", text, " ".join(sha256)


def changed_options(options: Any, defaults: Any) -> list[str]:
    """Only their names, since a value may hold a password."""
    names: dict[str, list[str]] = {}
    for factory in req_file.SUPPORTED_OPTIONS + req_file.SUPPORTED_OPTIONS_REQ:
        option = factory()
        if option.dest == "format_control":
            names[option.dest] = ["--no-binary"] if options.format_control.no_binary else []
        elif option.dest not in UNREMARKABLE and vars(options)[option.dest] != vars(defaults)[option.dest]:
            names.setdefault(option.dest, []).append(option.get_opt_string())
    return [" or ".join(each) for each in names.values() if each]


def rows_of(line: Any, defaults: Any) -> Iterator[Row]:
    """As pip's handle_line() and its following of -r and -c would take the line."""
    options = line.opts
    if line.requirement is not None:
        yield from requirement_rows(without_variables(line.requirement.strip()), options.hashes or {})
        if options.config_settings:
            yield "option", "--config-settings"
    elif options.requirements or options.constraints:
        path = without_variables((options.requirements or options.constraints)[0])
        if req_file.SCHEME_RE.search(path):
            raise LineError(
                f"the file {path} is at a URL, which cannot be pinned", "keep a copy, and name that"
            )
        yield "requirement file" if options.requirements else "constraint file", path
    else:
        if options.pre:
            yield ("prereleases",)
        if options.require_hashes:
            yield ("require hashes",)
        yield from (("only binary", name) for name in sorted(options.format_control.only_binary))
        yield from (("option", name) for name in changed_options(options, defaults))


def read(file: Path) -> Iterator[Row]:
    parse_line = req_file.get_line_parser(None)
    _, defaults = parse_line("")
    number = 0
    try:
        for number, text in req_file.preprocess(req_file.get_file_content(str(file), None)[1]):
            line = req_file.ParsedLine(str(file), number, *parse_line(text), False)
            for row in rows_of(line, defaults):
                yield (str(number), *row)
    except LineError as error:
        yield (str(number), *error.row)
    except (UnicodeError, LookupError) as error:
        yield ("0", *LineError(f"pip cannot decode it: {error}", "save it as UTF-8").row)
    except (req_file.OptionParsingError, ValueError) as error:
        reason = str(getattr(error, "msg", error)).rpartition("error: ")[2]
        yield (str(number), *LineError(f"pip cannot read this line: {reason}", "correct or remove it").row)


def main(work: Path) -> None:
    variables = {file.name: os.fsdecode(file.read_bytes()) for file in (work / "variables").iterdir()}
    # They are only for pip's ${NAME}, and must not reach this process's own environment.
    vars(os).update(environ=variables)
    rows = ("\t".join(re.sub(r"\s", " ", field) for field in row) for row in read(work / "requirements"))
    (work / "listing").write_text("".join(f"{row}\n" for row in rows), "utf-8", "backslashreplace")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
