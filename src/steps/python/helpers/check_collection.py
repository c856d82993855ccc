"""Installs a collection's wheels with no index, and imports each package. Runs in the test's sandbox.

Beside this file, collection.txt has the requirements, and imports.txt lines of a package and its modules.
"""

from __future__ import annotations

import importlib
import os
import re
import subprocess
import sys
import traceback
import zipfile
from pathlib import Path

HERE = Path(__file__).parent
LACKS_MODULE = 2


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def modules_of(wheel: Path) -> list[str]:
    """The one that is named after the project, or else the public ones that no other of them holds."""
    with zipfile.ZipFile(wheel) as archive:
        names = [re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", name) for name in archive.namelist()]
    found = (
        re.fullmatch(r"([\w/]+?)(/__init__)?(\.py|\.(cpython-[\w-]+|(pypy|graalpy)[\w-]+|abi3)\.so)", name)
        for name in names
    )
    modules = {each[1].replace("/", ".") for each in found if each}
    # Any other plain .so may be a library.
    modules |= {name[:-3] for name in names if name.lower() == wheel.name.split("-")[0].lower() + ".so"}
    tops = sorted(
        each
        for each in modules
        if not any(each[: dot.start()] in modules for dot in re.finditer(r"\.", each))
    )
    own = [each for each in tops if normalised(each) == normalised(wheel.name.split("-")[0])]
    # Some wheels ship such folders by accident, and their files are no modules.
    unwanted = re.compile(
        r"_|(tests?|testing|docs?|examples?|benchmarks?|scripts|setup|conftest)(\.|$)|.*__mypyc|.*\._"
    )
    return own or [each for each in tops if not unwanted.match(each)]


def try_import(module: str) -> int:
    """Gives an exit status. In a process of its own, a module can neither crash nor help another."""
    sys.stdout.flush()
    if not hasattr(os, "fork"):
        return min(1, abs(subprocess.call([sys.executable, "-c", f"import {module}"])))
    if os.fork() == 0:
        try:
            importlib.import_module(module)
        except BaseException as error:
            traceback.print_exc()
            os._exit(LACKS_MODULE if isinstance(error, ModuleNotFoundError) else 1)
        os._exit(0)
    status = os.wait()[1]
    return os.WEXITSTATUS(status) if os.WIFEXITED(status) else 1


def failures_among(modules: list[str], are_stated: bool) -> list[str]:
    statuses = {module: try_import(module) for module in modules}
    # Of a package with many top-level modules, some are for its extras.
    excused = (0, LACKS_MODULE) if 0 in statuses.values() and not are_stated else (0,)
    return [module for module, status in statuses.items() if status not in excused]


def install(folder: Path) -> None:
    pip = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check", "install", "-q"]
    # pip resolves the requirements anew, so this also checks every dependency, and those of the extras.
    options = ["--no-index", f"--find-links={folder}", "--force-reinstall", "--no-compile"]
    if subprocess.run([*pip, *options, "-r", str(HERE / "collection.txt")], check=False).returncode:
        sys.exit(1)
    # Only a Python that starts now reads the packages' .pth files.
    os.execv(sys.executable, [sys.executable, "-B", __file__, str(folder), "installed"])


def import_all(folder: Path) -> None:
    wheels = sorted(folder.glob("*.whl"))
    del sys.path[0]
    stated = {
        name: modules for name, *modules in map(str.split, (HERE / "imports.txt").read_text().splitlines())
    }
    failed = []
    for wheel in wheels:
        name = normalised(wheel.name.split("-")[0])
        modules = stated[name] if name in stated else modules_of(wheel)
        failed += [f"{module} of {name}" for module in failures_among(modules, name in stated)[:1]]
    if failed:
        sys.exit(
            f"ImportError: the collection cannot import {', '.join(failed)} "
            "(if that is as it should be, name other modules, or none, under `imports` in its override)"
        )
    print(f"{len(wheels)} packages are installed and imported")


if __name__ == "__main__":
    (import_all if sys.argv[2:] else install)(Path(sys.argv[1]))
