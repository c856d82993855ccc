"""Compares the builds that `wheelworks init` accounts for with those that cibuildwheel selects."""

import json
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
    pythons = [python for record in recipe.get("matrix", [{}]) for python in (recipe | record)["python"]]
    built = [f"cp{python.replace('.', '')}-manylinux_{platform.machine()}" for python in pythons]
    return sorted(built + " ".join(re.findall(r"^# - not built .*: (.*)$", text, re.MULTILINE)).split())


def due_wheels(project, *arguments, env=None):
    """What `plan` has as due, as cibuildwheel's identifiers."""
    wheels = json.loads(project.run("plan", *arguments, "--format=json", env=env).out)["wheels"]
    return sorted(
        re.sub(r"linux_\d+_\d+", "linux", f"{each['python']}-{each['platform']}") for each in wheels
    )
