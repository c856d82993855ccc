"""Every Python that a wheel's build starts loads this as `sitecustomize`. Runs in the sandbox.

It changes three things, as each module is imported. An extension that fails to build is noted for
build_watch.cpp, whoever catches the error. CFLAGS with no -O keep the level of Python's own flags.
And temporary files have the same names in each build.
"""

from __future__ import annotations

import os
import sys

# Importing `typing` would slow the start of each Python.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FAILED_EXTENSIONS = "/build/out/.findings/failed-extensions"


def note_failure(command: Any, extension: Any) -> None:
    # A probe is not among the command's extensions, or is a lone module outside of setup().
    is_listed = any(extension is each for each in getattr(command, "extensions", None) or [])
    is_real = (
        command.distribution.script_name or "." in extension.name or getattr(extension, "optional", False)
    )
    if is_listed and is_real and os.path.isdir(os.path.dirname(FAILED_EXTENSIONS)):
        package = getattr(command, "package", None)
        with open(FAILED_EXTENSIONS, "a", encoding="utf-8") as file:
            print(f"{package}.{extension.name}" if package else extension.name, file=file)


def note_failures(command_class: Any) -> None:
    import contextlib
    import functools

    plain = command_class.build_extension
    plain_filter: Any = vars(command_class).get("_filter_build_errors")

    @functools.wraps(plain)
    def build_extension(command: Any, extension: Any, *more: Any, **options: Any) -> Any:
        try:
            return plain(command, extension, *more, **options)
        except BaseException:
            note_failure(command, extension)
            raise

    # This one also sees what a project's own build_extension raises.
    @contextlib.contextmanager
    def filter_build_errors(command: Any, extension: Any) -> Any:
        with plain_filter(command, extension):
            try:
                yield
            except BaseException:
                note_failure(command, extension)
                raise

    command_class.build_extension = build_extension
    if plain_filter:
        command_class._filter_build_errors = filter_build_errors


def keep_level(compiler_class: Any) -> None:
    import sysconfig

    plain = compiler_class.set_executables

    def set_executables(self: Any, **commands: Any) -> None:
        plain(self, **commands)
        if "CFLAGS" not in os.environ and "CXXFLAGS" not in os.environ:
            return
        levels = [
            word for word in (sysconfig.get_config_var("CFLAGS") or "").split() if word.startswith("-O")
        ]
        for name in commands.keys() & {"compiler_so", "compiler_so_cxx"}:
            words = getattr(self, name)
            if words and not any(word.startswith(("-O", "@")) for word in words):
                setattr(self, name, [*words, *levels[-1:]])

    compiler_class.set_executables = set_executables


def seed_names(candidate_names: Any) -> None:
    """These end up in debug information and in Cython's tracebacks.

    No two processes may share a seed, since `mktemp` reserves no name. Each command counts its own runs, so
    the order of different commands does not matter. One that cannot count keeps its random names.
    """
    import contextlib
    import random

    # Other sandboxes write to the lasting caches at the same time, and have their own counts.
    if "CACHES" in os.environ:
        return
    with contextlib.suppress(OSError):
        command = random.Random(repr([os.getcwd(), getattr(sys, "orig_argv", sys.argv)])).getrandbits(64)
        with open(f"/tmp/.wheelworks-runs-{command:x}", "ab", buffering=0) as runs:
            runs.write(b".")
            candidate_names().rng.seed(f"{command} {runs.tell()}")


CHANGES = {
    "distutils.ccompiler": (keep_level, "CCompiler"),
    "distutils.command.build_ext": (note_failures, "build_ext"),
    "numpy.distutils.command.build_ext": (note_failures, "build_ext"),
    "setuptools.command.build_ext": (note_failures, "build_ext"),
    "setuptools_rust.build": (note_failures, "build_rust"),
    "tempfile": (seed_names, "_get_candidate_names"),
}


def change_module(name: str, module: Any) -> None:
    change, attribute = CHANGES[name]
    if hasattr(module, attribute):
        change(getattr(module, attribute))


class ChangingFinder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        if name not in CHANGES:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path, target)
        if spec is None:
            return None
        plain = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            plain(module)
            change_module(name, module)

        spec.loader.exec_module = exec_module
        return spec


def load_hidden_namesake() -> None:
    """The project or the image may have a `sitecustomize` of its own."""
    from importlib.machinery import PathFinder

    folder = os.path.dirname(__file__)
    spec: Any = PathFinder.find_spec(__name__, [each for each in sys.path if each != folder])
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        sys.modules[__name__] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


# A package's .pth file has run by now, and may have imported some.
for imported in CHANGES.keys() & sys.modules.keys():
    change_module(imported, sys.modules[imported])
sys.meta_path.insert(0, ChangingFinder)
load_hidden_namesake()
