"""Has setuptools compile several files at once. Runs in the sandbox.

Only code of setuptools' own is run in threads, since a project's may change the compiler between two files.
"""

from __future__ import annotations

import copy
import importlib
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import PurePath
from typing import Any

OWN_MODULES = ("setuptools.", "distutils.", "Cython.Distutils.")


def is_unchanged(instance: Any, *methods: str) -> bool:
    found = [getattr(instance, name) for name in methods if hasattr(instance, name)]
    own = (__name__, *OWN_MODULES)
    return all(hasattr(each, "__self__") and (each.__module__ or "").startswith(own) for each in found)


def is_plain(compiler: Any) -> bool:
    return is_unchanged(compiler, "_compile", "spawn", "call", "_setup_compile", "detect_language")


def are_independent(extensions: list[Any]) -> bool:
    sources = [PurePath(source) for each in extensions for source in each.sources]
    names = {each.name.rpartition(".")[2] for each in extensions}
    linked = " ".join(
        str(word)
        for each in extensions
        for word in [*each.libraries, *each.extra_objects, *each.extra_link_args]
    )
    return (
        all(source.suffix in (".c", ".cc", ".cpp", ".cxx") for source in sources)
        and len({source.with_suffix("") for source in sources}) == len(sources)
        and len({each.name for each in extensions}) == len(extensions)
        and not any(type(each).__name__ == "Library" for each in extensions)
        and not any(name in linked for name in [*names, "build/", ".so"])
    )


def compile_files_at_once(jobs: int) -> None:
    compiler_class = importlib.import_module("distutils.ccompiler").CCompiler
    one_by_one = compiler_class.compile

    def compile(compiler: Any, *arguments: Any, **options: Any) -> Any:
        if not is_plain(compiler):
            return one_by_one(compiler, *arguments, **options)
        started: dict[str, Future[None]] = {}
        with ThreadPoolExecutor(jobs) as pool:

            def compile_one(*words: Any) -> None:
                if not any(each.done() and each.exception() for each in list(started.values())):
                    compiler._compile(*words)

            def start(target: str, *rest: Any) -> None:
                if target in started:
                    started[target].result()
                started[target] = pool.submit(compile_one, target, *rest)

            stand_in = copy.copy(compiler)
            stand_in._compile = start
            objects = one_by_one(stand_in, *arguments, **options)
            wait(started.values())
        for each in started.values():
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
            and are_independent(command.extensions)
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
