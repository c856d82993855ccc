"""Writes small cibuildwheel projects at random. Each wheel shows what its build saw."""

import json
import random

from support.checkouts import commit, write

PYTHONS = ["3.12", "3.13"]
# Each list is downloaded in one go, so that a package can be there in two versions.
WHEELS = [["six", "idna", "iniconfig", "setuptools-scm"], ["six==1.15.0"]]

MODULE = r"""
#include <Python.h>
#include "facts.h"
#define TEXT(x) #x
#define VALUE(x) TEXT(x)
static PyObject *report(PyObject *self, PyObject *args) {
  return Py_BuildValue("ssss", FACTS, VALUE(LEVEL), VALUE(SETTING), VALUE(NDEBUG));
}
static PyMethodDef methods[] = {{"report", report, METH_NOARGS, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "native", NULL, -1, methods};
PyMODINIT_FUNC PyInit_native(void) { return PyModule_Create(&module); }
"""

SETUP = """\
import importlib.metadata, json, os, pathlib, shutil, subprocess, sys
from setuptools import Extension, setup
from setuptools.command.egg_info import egg_info

def version_of(name):
    return next((each.version for each in importlib.metadata.distributions(name=name)), None)

class WritesAFile(egg_info):
    def run(self):
        pathlib.Path("sample/from_hook.txt").write_text("hook")
        super().run()

facts = {name: version_of(name) for name in ("six", "idna", "iniconfig")}
facts |= {name: os.environ.get(name) for name in ("COLOUR", "SHAPE", "CIBUILDWHEEL", "LEAKED")}
facts |= {"built for": sys.version_info[1], "prepared": os.path.exists("/usr/local/prepared")}
pathlib.Path("facts.h").write_text("#define FACTS " + json.dumps(json.dumps(facts)))
stable = @STABLE@
setup(
    packages=["sample"],
    package_data={"sample": ["*.txt"]},
    ext_modules=[Extension("sample.native", ["native.c"], py_limited_api=stable)],
    options={"bdist_wheel": {"py_limited_api": "cp312"}} if stable else {},
    @MORE@
)
"""

VALUES = [
    "plain",
    "'two  words'",
    '"$CIBUILDWHEEL"',
    '"${COLOUR:-none}"',
    "{project}",
    "'{package}/x'",
    "'#{project}'",
    '"$(basename "$PWD")"',
    '"it\'s; pip install idna"',
    "$((6 * 7))",
]
TRUE = ["true", "test -f setup.py", '[ "$(uname -s)" = Linux ]', "! command -v apk >/dev/null"]
FALSE = ["false", '[ "$(uname -m)" = s390x ]', "test -d absent", "apt-get --version 2>/dev/null"]
INSTALLS = [
    "pip install six==1.15.0",
    "pip3 install -q idna",
    "python -m pip install -r {package}/more.txt",
    "pip install --group extra",
    "pip install iniconfig | tee install.log",
    "pip install 'six>=99' || echo going on",
    "sh ci/install.sh",
]
SEES_SIX = "python -c 'import six; print(six.__version__)' >sample/six.txt 2>/dev/null || true"
ASSIGNMENTS = [
    "COLOUR=red",
    'COLOUR="$(echo dark) blue"',
    'SHAPE="${COLOUR} square"',
    'SHAPE="$COLOUR-$(pwd)"',
    "SHAPE='$HOME'",
    'CFLAGS="-O2 -DLEVEL=3"',
    "CPPFLAGS=-DLEVEL=5",
    "PIP_CONSTRAINT=pins.txt",
    "PATH=$PATH:/nowhere",
]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.file_count = 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def write_file(self):
        self.file_count += 1
        name, value = f"made{self.file_count}.txt", self.pick(*VALUES)
        return self.pick(
            f"echo {value} >sample/{name}",
            f"echo {value} | tr a-z A-Z | tee sample/{name}",
            f"cd sample && echo {value} >{name} && cd ..",
            f"(cd sample; pwd >{name})",
            f"cat >sample/{name} <<END\npip install {self.pick('six', '$COLOUR')}\nEND\ntrue",
            f"for each in a b; do echo $each {value}; done >sample/{name}",
        )

    def command(self, may_install, depth=0):
        def inner():
            return self.command(may_install, depth + 1)

        kinds = [self.write_file, self.write_file, lambda: "export LEAKED=yes"]
        if may_install:
            kinds += [lambda: self.pick(*INSTALLS), lambda: f"{self.pick(*INSTALLS)}; {SEES_SIX}"]
        else:
            kinds += [lambda: "mkdir -p /usr/local && touch /usr/local/prepared"]
        if depth < 2:
            kinds += [
                lambda: f"if {self.pick(*TRUE, *FALSE)}; then {inner()}; else {inner()}; fi",
                lambda: f"{self.pick(*TRUE, *FALSE)} && {inner()}\n{inner()}",
                lambda: f"{self.pick(*TRUE, *FALSE)} || {inner()}",
                lambda: f"{self.pick(*FALSE)} && yum install -y libatomic\n{inner()}",
                lambda: f"false; {inner()}",
            ]
        return self.pick(*kinds)()

    def commands(self, may_install):
        commands = [self.command(may_install) for _ in range(self.random.randint(1, 3))]
        commands += ["false"] * self.chance(0.02)
        return self.pick(commands, "\n".join(commands))

    def environment(self):
        return " ".join(self.random.sample(ASSIGNMENTS, self.random.randint(1, 3)))

    def settings(self):
        settings = {"build": self.pick("cp312-manylinux*", "cp31[23]-manylinux*")}
        options = {
            "before-all": (0.4, lambda: self.commands(may_install=False)),
            "before-build": (0.8, lambda: self.commands(may_install=True)),
            "environment": (0.7, self.environment),
            "config-settings": (0.15, lambda: "'--build-option=build_ext --define=SETTING'"),
            "build-frontend": (
                0.35,
                lambda: self.pick("pip", "pip; args: -v", "build; args: --no-isolation"),
            ),
        }
        settings |= {name: make() for name, (share, make) in options.items() if self.chance(share)}
        if "no-isolation" in settings.get("build-frontend", ""):
            settings["before-build"] = ["pip install setuptools setuptools-scm six", self.command(True)]
        # Whether `pip wheel` passes it on to a build depends on pip's version.
        if settings.get("build-frontend", "").startswith("pip") and "environment" in settings:
            settings["environment"] = settings["environment"].replace(
                "PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT"
            )
        return settings

    def override(self, stable):
        if stable == "by override":
            return {"select": "cp312-*", "environment": "STABLE=1"}
        name, value = self.pick(("environment", self.environment()), ("before-build", self.command(True)))
        inherit = self.pick("none", "append", "prepend")
        return {"select": self.pick("cp312-*", "cp313-*"), name: value, f"inherit.{name}": inherit}


def as_table(heading, table):
    return heading + "\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in table.items())


def generate_project(folder, seed):
    generator = Generator(seed)
    versions = generator.pick("stated", "stated", "setuptools-scm", "git describe")
    stable = generator.pick("never", "never", "always", "by override")
    requires = ["setuptools", *["six"] * generator.chance(0.4)] + ["setuptools-scm"] * ("scm" in versions)
    version = {"version": "1.0"} if versions == "stated" else {"dynamic": ["version"]}
    tables = [
        as_table("[build-system]", {"requires": requires, "build-backend": "setuptools.build_meta"}),
        as_table("[project]", {"name": "sample"} | version),
        as_table("[dependency-groups]", {"extra": ["idna", "six"]}),
        "[tool.setuptools_scm]\n" * ("scm" in versions),
    ]
    settings = generator.settings()
    tables.append(as_table("[tool.cibuildwheel]", settings))
    if stable == "by override" or ("build-frontend" not in settings and generator.chance(0.4)):
        tables.append(as_table("[[tool.cibuildwheel.overrides]]", generator.override(stable)))

    more = ['cmdclass={"egg_info": WritesAFile},'] * generator.chance(0.3)
    if versions == "git describe":
        more.append('version=subprocess.getoutput("git describe --abbrev=0"),')
    is_stable = {"never": "False", "always": "True", "by override": '"STABLE" in os.environ'}[stable]
    files = {
        "pyproject.toml": "\n".join(tables),
        "setup.py": SETUP.replace("@STABLE@", is_stable).replace("@MORE@", " ".join(more)),
        "native.c": MODULE,
        "sample/__init__.py": "",
        "more.txt": "iniconfig\nsix<1.16\n",
        "pins.txt": "six<1.16\n",
        "ci/install.sh": "pip3 install idna six\n",
    }
    write(folder, files)
    if versions != "stated":
        commit(folder, tag="2.5")
        if generator.chance(0.5):
            commit(folder)
