"""Lists what scripts can rely on: commands, flags and JSON fields.

To record a release's, run `python -m support.interface FOLDER` in tests/, where FOLDER holds its build.
"""

import json
import re
import sys
from pathlib import Path

from support.harness import Project


def commands_and_flags(project):
    found = set()
    for command in re.findall(r"(?m)^  ([a-z]+(?: [a-z]+)?)  ", project.run("--help").out):
        found.add(command)
        for flags in re.findall(r"(?m)^  (-\S+)", project.run(*command.split(), "--help").out):
            found |= {f"{command} {flag}" for flag in flags.split(",")}
    return found


def fields(value, path):
    if isinstance(value, list):
        return set().union(*(fields(item, f"{path}[]") for item in value))
    if isinstance(value, dict):
        return set().union(*(fields(item, f"{path}.{name}") for name, item in value.items()))
    kinds = {bool: "boolean", int: "number", float: "number", str: "string"}
    return {path} if value is None else {path, f"{path}: {kinds[type(value)]}"}


def json_fields(project):
    """Of a project that has just built and published a wheel."""
    project.write("failed.log", "x.c:1:10: fatal error: y.h: No such file or directory\n")
    documents = {
        "report.json": project.read("wheelworks-report/report.json"),
        "trace.json": project.read("wheelworks-report/trace.json"),
        "provenance.json": project.read("public/latest/provenance.json"),
        "plan": project.run("plan", "--locked", "--format", "json").out,
        "audit": project.run("audit", "--json", project.wheels()[0]).out,
        "history": project.run("history", "--json", "--limit", "1").out,
        "diagnose": project.run("diagnose", "--json", "failed.log").out,
    }
    return set().union(*(fields(json.loads(text), name) for name, text in documents.items()))


def interface(project):
    return commands_and_flags(project) | json_fields(project)


if __name__ == "__main__":
    print(*sorted(interface(Project(Path(sys.argv[1])))), sep="\n")
