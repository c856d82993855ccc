"""Drives the real wheelworks binary in a folder of its own."""

import json
import os
import re
import shutil
import subprocess
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WHEELWORKS = Path(os.environ.get("WHEELWORKS", ROOT / "build" / "wheelworks")).resolve()
# Lasts between test runs, because assembling an image takes a while.
SHARED_CACHE = Path(os.environ.get("WHEELWORKS_TEST_CACHE", ROOT / "build" / "test-cache"))
NOBODY = 65534

SETUP_PY = """\
from setuptools import Extension, setup
setup(name="demo", version="1.0", ext_modules=[Extension("demo", ["demo.c"])])
"""
DEMO_C = """\
#include <Python.h>
static PyObject *answer(PyObject *self, PyObject *args) { return PyLong_FromLong(42); }
static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "demo", NULL, -1, methods};
PyMODINIT_FUNC PyInit_demo(void) { return PyModule_Create(&module); }
"""
# A build backend with no requirements, so that a test of something else asks no index and starts quickly.
TINY_BACKEND = """\
import base64, hashlib, os, subprocess, sys, sysconfig, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    module = "demo" + sysconfig.get_config_var("EXT_SUFFIX")
    include = sysconfig.get_path("include")
    subprocess.check_call(f"gcc -shared -fPIC -I{include} $CFLAGS demo.c -o {module} $LDFLAGS", shell=True)
    python = "cp%d%d" % sys.version_info[:2]
    tag = f"{python}-{python}{sys.abiflags}-linux_{os.uname().machine}"
    files = {name: open(name, "rb").read() for name in sorted(os.listdir()) if name.endswith((".so", ".txt"))}
    files["demo-1.0.dist-info/METADATA"] = b"Metadata-Version: 2.1\\nName: demo\\nVersion: 1.0\\n"
    fields = f"Wheel-Version: 1.0\\nRoot-Is-Purelib: false\\nTag: {tag}\\n"
    files["demo-1.0.dist-info/WHEEL"] = fields.encode()
    digest = lambda data: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    record = "".join(f"{name},sha256={digest(data)},{len(data)}\\n" for name, data in files.items())
    files["demo-1.0.dist-info/RECORD"] = (record + "demo-1.0.dist-info/RECORD,,\\n").encode()
    with zipfile.ZipFile(f"{folder}/demo-1.0-{tag}.whl", "w") as wheel:
        for name, data in files.items():
            wheel.writestr(name, data)
    return f"demo-1.0-{tag}.whl"
"""
TINY_PYPROJECT = """\
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "demo"
version = "1.0"
"""


@dataclass
class Run:
    code: int
    out: str
    err: str
    report: dict | None

    @property
    def text(self):
        return self.out + self.err

    @property
    def recap(self):
        """{"demo/cp312": {"ok": 4, "changed": 1, ...}}"""
        lines = re.findall(r"^(\S+) +: (ok=.*)$", self.out, re.MULTILINE)
        return {
            host: {key: int(count) for key, count in re.findall(r"(\w+)=(\d+)", rest)} for host, rest in lines
        }

    def total(self, column):
        assert self.recap, self.text
        return sum(counts[column] for counts in self.recap.values())

    @property
    def steps(self):
        return {step["name"]: step for step in self.report["steps"]}

    @property
    def changed(self):
        return {name for name, step in self.steps.items() if step["changed"]}


class Project:
    """A working folder with its own history. It shares the warm cache unless told otherwise.

    Results in that cache outlive a test run, so a test that must see a step run puts `salt` in its recipe,
    where `write` fills it in for @SALT@.
    """

    def __init__(self, path, cache=SHARED_CACHE):
        self.path = path
        self.cache = cache
        self.salt = os.urandom(8).hex()
        self.state = path.parent / f"{path.name}-state"
        path.mkdir(parents=True, exist_ok=True)

    def write(self, name, text, mode=None):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(textwrap.dedent(text).replace("@SALT@", self.salt).encode())
        if mode is not None:
            file.chmod(mode)
        return file

    def recipe(self, text):
        """Writes wheelworks.yaml, with a name and an image unless it has its own."""
        text = textwrap.dedent(text).lstrip("\n")
        defaults = {"name": "demo", "image": "manylinux2014"}
        head = "".join(
            f"{key}: {value}\n" for key, value in defaults.items() if not re.search(f"(?m)^{key}:", text)
        )
        return self.write("wheelworks.yaml", head + text)

    def write_extension(self, folder="src", setuptools=False):
        """The project `demo`, a C module whose answer() is 42."""
        self.write(f"{folder}/demo.c", DEMO_C + "/* @SALT@ */\n")
        if setuptools:
            self.write(f"{folder}/setup.py", SETUP_PY)
        else:
            self.write(f"{folder}/backend.py", TINY_BACKEND)
            self.write(f"{folder}/pyproject.toml", TINY_PYPROJECT)

    def use_private_cache(self, path=None):
        """A cache that starts with only the image, and may be trimmed or damaged."""
        self.cache = path or self.path.parent / f"{self.path.name}-cache"
        for step in warm_up(self.path.parent / f"{self.path.name}-warm").steps.values():
            copy_result(step["key"], step["output"], self.cache)

    def environment(self, env=None):
        own = {"WHEELWORKS_CACHE": str(self.cache), "WHEELWORKS_STATE": str(self.state)}
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("WHEELWORKS_", "CIBW_", "GITHUB_"))
        }
        return {name: value for name, value in (inherited | own | (env or {})).items() if value is not None}

    def start(self, *arguments, env=None, prefix=(), **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.path, "text": True, "errors": "replace"} | pipes | options
        return subprocess.Popen(
            [*prefix, WHEELWORKS, *map(str, arguments)], env=self.environment(env), **options
        )

    def finish(self, process, expect=0, stdin=None):
        try:
            out, err = process.communicate(stdin, timeout=900)
        finally:
            process.kill()
        assert expect in (None, process.returncode), f"exit {process.returncode}, not {expect}\n{out}\n{err}"
        report = self.path / "wheelworks-report" / "report.json"
        return Run(
            process.returncode,
            out or "",
            err or "",
            json.loads(report.read_text()) if report.exists() else None,
        )

    def run(self, *arguments, expect=0, stdin=None, **options):
        """Fails the test unless the exit code is `expect`; None takes any."""
        if stdin is not None:
            options["stdin"] = subprocess.PIPE
        return self.finish(self.start(*arguments, **options), expect, stdin)

    def build(self, *arguments, **options):
        return self.run("build", *arguments, **options)

    def wheels(self, folder="wheelhouse"):
        return sorted((self.path / folder).glob("*.whl"))

    def read(self, name):
        return (self.path / name).read_text()

    def log(self, step):
        path = self.path / "wheelworks-report" / "logs" / f"{step.replace('/', '.')}.log"
        return path.read_text(errors="replace") if path.exists() else ""

    def wait_for_log(self, step, text):
        wait_until(lambda: text in self.log(step), f"'{text}' in the log of {step}")

    def copy_recipe(self, name):
        """One of recipes/, with its lock."""
        for file in (ROOT / "recipes").glob(f"{name}.*"):
            shutil.copy(file, self.path)
        return f"{name}.yaml"


def warm_up(folder):
    """Has manylinux2014, its ccache and its Python 3.12 assembled in the shared cache."""
    project = Project(folder)
    step = "steps: {warm: {each: python, run: python -V}}\n"
    project.recipe("python: [3.12]\nlibraries: {warm: {run: cc -v}}\n" + step)
    return project.build()


def copy_result(key, tree, cache):
    listing = (SHARED_CACHE / "v1/blobs" / tree[:2] / tree).read_bytes()
    blobs = {digest.decode() for digest in re.findall(rb"[\n\0][fx] ([0-9a-f]{64}) ", listing)}
    for part, digest in [("results", key), *(("blobs", blob) for blob in {tree} | blobs)]:
        name = f"v1/{part}/{digest[:2]}/{digest}"
        (cache / name).parent.mkdir(parents=True, exist_ok=True)
        if not (cache / name).exists():
            shutil.copy(SHARED_CACHE / name, cache / name)


def wait_until(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


def processes_mentioning(text):
    found = []
    for cmdline in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if text.encode() in cmdline.read_bytes():
                found.append(int(cmdline.parent.name))
        except OSError:
            continue
    return found
