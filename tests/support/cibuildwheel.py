"""Compares the builds that `wheelworks init` accounts for with those that cibuildwheel selects."""

import platform
import re
import sys

import yaml

from support.workshop import WHEELWORKS, run


def init(folder, *arguments, env=None, expect=0):
    return run(WHEELWORKS, "init", *arguments, cwd=folder, env=env, expect=expect)


def identifiers_of_cibuildwheel(folder, env=None):
    argv = ["-m", "cibuildwheel", "--platform=linux", "--archs=native", "--print-build-identifiers"]
    return sorted(run(sys.executable, *argv, cwd=folder, env=env).stdout.split())


def identifiers_of_recipe(text):
    """Those that it builds, and those that its notes name as left out."""
    recipe = yaml.load(text, yaml.BaseLoader)
    pythons = [python for record in recipe.get("matrix", [recipe]) for python in record["python"]]
    built = [f"cp{python.replace('.', '')}-manylinux_{platform.machine()}" for python in pythons]
    return sorted(built + " ".join(re.findall(r"^# - not built .*: (.*)$", text, re.MULTILINE)).split())
