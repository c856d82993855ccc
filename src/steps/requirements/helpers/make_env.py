"""Makes a virtual environment that holds the given wheels. Runs in the sandbox."""

from __future__ import annotations

import compileall
import gc
import importlib.util
import os
import py_compile
import sys
import venv
from pathlib import Path

from install_wheel import install

# Not by $JOBS, because a module's bytecode can depend on what its process compiled before.
MODULES_PER_PROCESS = 250


def lend_pip(env: Path, site_packages: Path) -> None:
    """Makes the image's pip importable, behind any pip that is installed in the environment."""
    spec = importlib.util.find_spec("pip")
    if spec is None or spec.origin is None:
        sys.exit(f"error: {sys.executable} has no pip")
    lent = env / "image-pip"
    lent.mkdir()
    (lent / "pip").symlink_to(Path(spec.origin).parent)
    (site_packages / "image-pip.pth").write_text(f"{lent}\n")
    for name in ("pip", "pip3", f"pip3.{sys.version_info[1]}"):
        launcher = env / "bin" / name
        launcher.write_text(f'#!/bin/sh\nexec {env}/bin/python -m pip "$@"\n')
        launcher.chmod(0o755)


def compile_modules(site_packages: Path, jobs: int) -> None:
    modules = sorted(str(path) for path in site_packages.rglob("*.py") if "tests" not in path.parts)
    shares = [modules[at : at + MODULES_PER_PROCESS] for at in range(0, len(modules), MODULES_PER_PROCESS)]
    # Checked by time, it would be stale in every checkout. Unchecked, it would outlive its module, which the
    # wheel under test may replace.
    mode = py_compile.PycInvalidationMode.CHECKED_HASH
    for started, share in enumerate(shares):
        if started >= jobs:
            wait_for_child()
        if os.fork() == 0:
            for module in share:
                compileall.compile_file(module, quiet=2, invalidation_mode=mode)
            os._exit(0)
    for _ in range(min(jobs, len(shares))):
        wait_for_child()


def wait_for_child() -> None:
    if os.wait()[1] != 0:
        sys.exit("error: a process that compiled bytecode did not finish")


def main(env: Path, packages: Path) -> None:
    venv.create(env, symlinks=True)
    site_packages = next(env.glob("lib/*/site-packages"))
    lend_pip(env, site_packages)
    for wheel in sorted(packages.glob("*.whl")):
        install(wheel, env, site_packages)
    # GraalPy cannot fork.
    if hasattr(os, "fork"):
        compile_modules(site_packages, int(os.environ["JOBS"]))


if __name__ == "__main__":
    gc.disable()
    main(Path(sys.argv[1]), Path(sys.argv[2]))
