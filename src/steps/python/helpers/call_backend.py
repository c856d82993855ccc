"""Calls one PEP 517 hook of the project in the current folder. Runs in the sandbox.

Hooks may print anything, so answers go to a file: $OUT/lines, one requirement a line.
"""

from __future__ import annotations

import argparse
import atexit
import email
import gc
import hashlib
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from functools import lru_cache
from pathlib import Path
from typing import Any, Callable

OUT = Path("/build/out")
HOOK_VARIABLE = "WHEELWORKS_HOOK"
# A backend may change both.
COMMAND, FOLDER = list(sys.argv), os.getcwd()


def load_backend(name: str, backend_path: list[str]) -> Any:
    # The project's folder is importable only where backend-path says so, and ours never.
    sys.path[:1] = [str(Path(folder).resolve()) for folder in backend_path]
    module, _, attributes = name.partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


def metadata_of(backend: Any, settings: dict[str, Any] | None) -> bytes:
    folder = Path(tempfile.mkdtemp())
    if hasattr(backend, "prepare_metadata_for_build_wheel"):
        dist_info: str = backend.prepare_metadata_for_build_wheel(str(folder), settings)
        return (folder / dist_info / "METADATA").read_bytes()
    with zipfile.ZipFile(folder / backend.build_wheel(str(folder), settings)) as wheel:
        return wheel.read(next(name for name in wheel.namelist() if name.endswith(".dist-info/METADATA")))


def answer(backend: Any, question: str, settings: dict[str, Any] | None, out: Path) -> None:
    if question == "dependencies":
        lines = email.message_from_bytes(metadata_of(backend, settings)).get_all("Requires-Dist", [])
    elif question == "metadata":
        fields = email.message_from_bytes(metadata_of(backend, settings))
        lines = [fields["Name"], fields["Version"], *fields.get_all("Requires-Dist", [])]
    else:
        product = "wheel" if question == "requirements" else "sdist"
        lines = getattr(backend, f"get_requires_for_build_{product}", lambda _settings: [])(settings)
    (out / "lines").write_text(
        "".join(" ".join(str(line).split()) + "\n" for line in lines), encoding="utf-8"
    )


def in_new_process(name: str, hook: Callable[[], object]) -> int:
    """For GraalPy, which cannot fork. This program starts again, and passes over its other hooks."""
    wanted = os.environ.get(HOOK_VARIABLE)
    if wanted is None:
        return subprocess.call(
            [sys.executable, *COMMAND], env={**os.environ, HOOK_VARIABLE: name}, cwd=FOLDER
        )
    if wanted == name:
        hook()
        sys.exit()
    return 0


def in_child(name: str, hook: Callable[[], object]) -> int:
    """Gives its exit status. A frontend starts a process for each hook, and that ends in the usual way."""
    if not hasattr(os, "fork"):
        return in_new_process(name, hook)
    # Or the child's last collection would go through, and so copy, all of the parent's memory.
    if sys.implementation.name == "cpython":
        gc.freeze()
    sys.stdout.flush()
    if os.fork() == 0:
        hook()
        sys.exit()
    status = os.wait()[1]
    return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def build_wheel(
    backend: Callable[[], Any], settings: dict[str, Any] | None, out: Path, after: list[str]
) -> None:
    scratch = Path("/build/hooks")
    scratch.mkdir(exist_ok=True)

    def prepare_metadata() -> None:
        if hasattr(backend(), "prepare_metadata_for_build_wheel"):
            folder = scratch / backend().prepare_metadata_for_build_wheel(str(scratch), settings)
            (scratch / "prepared").symlink_to(folder)

    hooks = {
        "requirements": lambda: answer(backend(), "requirements", settings, scratch),
        "metadata": prepare_metadata,
    }
    for name in after:
        if status := in_child(name, hooks[name]):
            sys.exit(status)
    prepared = scratch / "prepared"
    # The wheel is whole once the hook returns, so this process can do without a last collection.
    if sys.implementation.name == "cpython":
        atexit.register(gc.freeze)
    backend().build_wheel(str(out), settings, os.readlink(prepared) if prepared.exists() else None)


def settings_from(pairs: list[str]) -> dict[str, Any]:
    lists: dict[str, list[str]] = {}
    for name, _, value in (pair.partition("=") for pair in pairs):
        lists.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in lists.items()}


def main() -> None:
    # A worker of `multiprocessing` imports this file again, when our folder has left the path.
    from parallel_setuptools import use_cores

    parser = argparse.ArgumentParser()
    questions = ["requirements", "dependencies", "requirements-and-dependencies", "sdist-requirements"]
    parser.add_argument("verb", choices=["build", "sdist", "metadata", *questions])
    parser.add_argument("backend")
    parser.add_argument("--backend-path", action="append", default=[])
    parser.add_argument("--after", action="append", default=[], choices=["requirements", "metadata"])
    parser.add_argument("--unless-edited", metavar="DIGEST")
    parser.add_argument("--setting", action="append", default=[])
    request = parser.parse_args()
    settings = settings_from(request.setting) or None

    if not any(Path(name).exists() for name in ("pyproject.toml", "setup.py", "setup.cfg")):
        # setuptools would make an empty wheel.
        sys.exit(
            f"error: there is no pyproject.toml or setup.py in {Path.cwd()}; "
            "if the project lies in a folder of the source, name that in `source.subdir`"
        )
    on_path = shutil.which("python") or sys.executable
    if "CIBUILDWHEEL_BUILD_IDENTIFIER" in os.environ and not os.path.samefile(on_path, sys.executable):
        sys.exit(f"error: `python` is {on_path}, not the Python to build for; add to the end of PATH instead")

    # A script may have changed it, and then the requirements that the backend needs to start.
    settings_file = Path("pyproject.toml")
    is_watched = request.unless_edited is not None and settings_file.is_file()
    if is_watched and hashlib.sha256(settings_file.read_bytes()).hexdigest() != request.unless_edited:
        shutil.copyfile(settings_file, OUT / settings_file)
        return

    @lru_cache
    def backend() -> Any:
        loaded = load_backend(request.backend, request.backend_path)
        if "setuptools" in sys.modules:
            jobs = os.environ.get("JOBS", "")
            use_cores(int(jobs) if jobs.isdigit() else 1)
        return loaded

    # The hooks share the slow import, unless the backend is the project's own and may read what a hook wrote.
    if not request.backend_path:
        backend()
    if request.verb == "build":
        build_wheel(backend, settings, OUT, request.after)
    elif request.verb == "sdist":
        backend().build_sdist(str(OUT), settings)
    elif request.verb != "requirements-and-dependencies":
        answer(backend(), request.verb, settings, OUT)
    elif status := in_child("requirements", lambda: answer(backend(), "requirements", settings, OUT)):
        sys.exit(status)
    elif not (OUT / "lines").read_bytes():
        (OUT / "ahead").mkdir(exist_ok=True)
        in_child("dependencies", lambda: answer(backend(), "dependencies", settings, OUT / "ahead"))


if __name__ == "__main__":
    # Backends and Cython keep most of what they make, so frequent collections only cost time.
    if sys.implementation.name == "cpython":
        gc.set_threshold(50_000)
    main()
