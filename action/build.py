"""Runs `wheelworks build` for the GitHub Action, and turns its report into annotations and a job summary."""

from __future__ import annotations

import argparse
import html
import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

Report = dict[str, Any]


def annotate(level: str, title: str, text: str) -> None:
    def escaped(value: str, letters: str) -> str:
        return "".join(f"%{ord(each):02X}" if each in letters else each for each in value)

    name, message = escaped(title, "%\r\n:,"), escaped(text, "%\r\n")
    print(f"::{level} title={name}::{message}")


def errors_in(report: Report) -> dict[str, list[str]]:
    """Each cause, with the steps that failed of it."""
    errors: dict[str, list[str]] = {}
    if failure := report["failure"]:
        errors["\n".join(filter(None, [failure["message"], failure["hint"]]))] = ["wheelworks"]
    for step in report["steps"]:
        if step["status"] in ("failed", "unreachable") and (cause := step["cause"]):
            errors.setdefault("\n".join(filter(None, [cause["text"], cause["hint"]])), []).append(
                step["name"]
            )
    return errors


def warnings_in(report: Report) -> dict[str, list[str]]:
    warnings: dict[str, list[str]] = {}
    for note in report["notes"]:
        if note.get("warning"):
            warnings.setdefault(note["text"].removeprefix("warning: "), []).append(
                note["step"] or "wheelworks"
            )
    return warnings


def table(headings: list[str], rows: list[list[str]]) -> str:
    """It is HTML on one line, so that nothing in a cell is taken for Markdown."""

    def row(tag: str, cells: list[str]) -> str:
        texts = ("<br>".join(html.escape(cell).splitlines()) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    return (
        f"<table>{row('th', headings)}{''.join(row('td', each) for each in rows)}</table>\n\n" if rows else ""
    )


def summary_of(report: Report) -> str:
    release = [
        [each.get("package") or each["platform"], each["python"], each["wheel"] or "missing", each["tests"]]
        for each in report["release"]
    ]
    return (
        f"### wheelworks: {report['result']}\n\n"
        + table(["Failed", "Cause"], [[", ".join(steps), text] for text, steps in errors_in(report).items()])
        + table(
            ["Step", "Warning"], [[", ".join(steps), text] for text, steps in warnings_in(report).items()]
        )
        + table(["For", "Python", "Wheel", "Tests"], release)
    )


def identity_of(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None


def build(arguments: list[str]) -> int:
    # A log could otherwise hold lines that GitHub takes for its commands.
    token = os.urandom(16).hex()
    print(f"::stop-commands::{token}", flush=True)
    process = subprocess.Popen(["wheelworks", "build", *arguments])
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: process.send_signal(received))
    status = process.wait()
    print(f"::{token}::")
    return status if status >= 0 else 128 - status


def main() -> int:
    try:
        arguments = shlex.split(os.environ.pop("WHEELWORKS_ARGS"))
    except ValueError as error:
        annotate("error", "wheelworks", f"`args` cannot be split into words: {error}")
        return 2
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--report-dir", default="")
    parser.add_argument("--replay")
    known = parser.parse_known_args(arguments)[0]
    path = Path(
        known.report_dir or ("wheelworks-replay" if known.replay else "wheelworks-report"), "report.json"
    )
    earlier = identity_of(path)
    status = build(arguments)
    if identity_of(path) == earlier:
        if status != 0:
            annotate(
                "error", "wheelworks", f"it exited with {status} and wrote no report; see this step's log"
            )
        return status
    report = json.loads(path.read_text(encoding="utf-8"))
    for level, found in (("error", errors_in(report)), ("warning", warnings_in(report))):
        for text, steps in found.items():
            annotate(level, ", ".join(steps), text)
    with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as file:
        file.write(summary_of(report))
    return status


if __name__ == "__main__":
    sys.exit(main())
