"""Has setuptools compile several files at once. Runs in the sandbox.

Only code of setuptools' own is run in threads, since a project's may change the compiler between two files.
"""

from __future__ import annotations

import copy
import importlib
import os
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

OWN_MODULES = ("setuptools.", "distutils.", "Cython.Distutils.")
# A file of another language, such as Fortran or an assembler's, may need what an earlier one leaves.
SUFFIXES = (".c", ".cc", ".cpp", ".cxx")


def is_unchanged(instance: Any, *methods: str) -> bool:
    found = [getattr(instance, name) for name in methods if hasattr(instance, name)]
    own = (__name__, *OWN_MODULES)
    return all(hasattr(each, "__self__") and (each.__module__ or "").startswith(own) for each in found)


def is_plain(compiler: Any) -> bool:
    return is_unchanged(
        compiler, "_compile", "spawn", "call", "_setup_compile", "detect_language", "object_filenames"
    )


def have_own_objects(compiler: Any, sources: list[Any], folder: str | None) -> bool:
    """Whether all are C or C++, and no two give one object, however their paths are spelt."""
    paths = [os.fspath(source) for source in sources]
    if not all(path.endswith(SUFFIXES) for path in paths):
        return False
    objects = compiler.object_filenames(paths, output_dir=folder or compiler.output_dir or "")
    return len({os.path.realpath(each) for each in objects}) == len(paths)


def are_independent(command: Any) -> bool:
    extensions = command.extensions
    sources = [source for each in extensions for source in each.sources]
    names = {each.name.rpartition(".")[2] for each in extensions}
    linked = " ".join(
        str(word)
        for each in extensions
        for word in [*each.libraries, *each.extra_objects, *each.extra_link_args]
    )
    return (
        have_own_objects(command.compiler, sources, command.build_temp)
        and len({each.name for each in extensions}) == len(extensions)
        and not any(type(each).__name__ == "Library" for each in extensions)
        and not any(name in linked for name in [*names, "build/", ".so"])
    )


def compile_files_at_once(jobs: int) -> None:
    compiler_class = importlib.import_module("distutils.ccompiler").CCompiler
    one_by_one = compiler_class.compile

    def compile(compiler: Any, sources: Any, output_dir: Any = None, *arguments: Any, **options: Any) -> Any:
        if not is_plain(compiler) or not have_own_objects(compiler, sources, output_dir):
            return one_by_one(compiler, sources, output_dir, *arguments, **options)
        started: list[Future[None]] = []
        with ThreadPoolExecutor(jobs) as pool:

            def compile_one(*words: Any) -> None:
                if not any(each.done() and each.exception() for each in list(started)):
                    compiler._compile(*words)

            queueing = copy.copy(compiler)
            queueing._compile = lambda *words: started.append(pool.submit(compile_one, *words))
            objects = one_by_one(queueing, sources, output_dir, *arguments, **options)
        for each in started:
            each.result()
        return objects

    compiler_class.compile = compile


def build_extensions_at_once(jobs: int) -> None:
    command_class = importlib.import_module("distutils.command.build_ext").build_ext
    one_by_one = command_class._build_extensions_serial

    def build(command: Any) -> None:
        compiler = command.compiler
        if (
            is_unchanged(command, "build_extension", "get_libraries", "swig_sources")
            and is_unchanged(compiler, "compile", "link", "link_shared_object")
            and is_plain(compiler)
            and are_independent(command)
        ):
            command.parallel = jobs
            command._build_extensions_parallel()
        else:
            one_by_one(command)

    command_class._build_extensions_serial = build


def use_cores(jobs: int) -> None:
    if jobs > 1:
        compile_files_at_once(jobs)
        build_extensions_at_once(jobs)
