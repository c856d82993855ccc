"""Judges a wheel against the one that its makers publish."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WHEELWORKS = Path(os.environ.get("WHEELWORKS", ROOT / "build/wheelworks")).resolve()
COMPILED = re.compile(r"(?:[^/]+\.data/platlib/)?((?:\w+/)*\w+)(?:\.(?:cpython-[\w-]+|abi3))?\.so")
GLIBC = re.compile(r"manylinux_2_(\d+)")
# Each in a process of its own, which prints the name if all went well.
IMPORT_EACH = """
import importlib, os, sys
report = os.dup(1)
os.dup2(2, 1)
for name in sys.argv[1:]:
    if os.fork() == 0:
        try:
            importlib.import_module(name)
            os.write(report, f"{name}\\n".encode())
        finally:
            os._exit(0)
    os.wait()
"""


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{Path(command[0]).name}: {done.stderr.strip()[-300:]}")
    return done.stdout


def runnable_parts(wheel: Path) -> set[str]:
    """Its compiled modules and programs. mypyc names its shared module after a digest."""
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        scripts = [name for name in names if ".data/scripts/" in name and not name.endswith("/")]
        programs = {f"bin/{Path(name).name}" for name in scripts if archive.open(name).read(4) == b"\x7fELF"}
    found = filter(None, map(COMPILED.fullmatch, names))
    return programs | {each[1].replace("/", ".") for each in found if "__mypyc" not in each[1]}


def published_wheel(ours: Path, python: str, folder: Path) -> Path:
    name, version = ours.name.split("-")[:2]
    options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={python}", "--dest"]
    # psycopg2's makers publish their Linux wheels under another name.
    their_name = {"psycopg2": "psycopg2-binary"}.get(name, name)
    run(sys.executable, "-m", "pip", "download", *options, folder, f"{their_name}=={version}")
    return next(folder.glob("*.whl"))


def that_work(wheel: Path, modules: set[str], python: Path, env: Path) -> set[str]:
    run("uv", "venv", "--quiet", "--python", python, env)
    install = ["install", "--quiet", "--no-compile", "--only-binary=:all:"]
    run(sys.executable, "-m", "pip", "--python", env / "bin/python", *install, wheel)
    programs = {name for name in modules if name.startswith("bin/")}
    for name in programs:
        run(env / name, "--version")
    return programs | set(
        run(env / "bin/python", "-I", "-c", IMPORT_EACH, *sorted(modules - programs)).split()
    )


def has_consent(wheel: Path) -> bool:
    tag: str = json.loads(run(sys.executable, "-m", "auditwheel", "show", "--json", wheel))["overall_tag"]
    needed, claimed = ([int(minor) for minor in GLIBC.findall(text)] for text in (tag, wheel.name))
    return bool(needed and claimed) and needed[0] <= min(claimed)


def some(names: set[str]) -> str:
    return ", ".join(sorted(names)[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def losses(ours: Path, theirs: Path) -> list[dict[str, str]]:
    # `compare` pairs wheels by their project's name.
    renamed = theirs.parent / "renamed" / f"{ours.name.split('-')[0]}-{theirs.name.partition('-')[2]}"
    renamed.parent.mkdir(exist_ok=True)
    shutil.copy(theirs, renamed)
    done = subprocess.run(
        [WHEELWORKS, "compare", "--json", ours, renamed], capture_output=True, text=True, check=False
    )
    if not done.stdout:
        raise RuntimeError(f"compare: {done.stderr.strip()[-300:]}")
    return list(json.loads(done.stdout)["losses"])


def fault_of(ours: Path, theirs: Path, python: Path, scratch: Path) -> str:
    """Empty if the wheel is right."""
    for loss in losses(ours, theirs):
        if loss["kind"] in ("compiled-module", "program"):
            return loss["text"]
    # Where the makers leave a library to their users, auditwheel refuses their wheel too.
    if not has_consent(ours) and has_consent(theirs):
        return "auditwheel does not consent to its tag"
    wanted = runnable_parts(theirs)
    broken = wanted - that_work(ours, wanted, python, scratch / "ours")
    # Some are plain libraries, or cannot be imported alone.
    if broken and (broken := that_work(theirs, broken, python, scratch / "theirs")):
        return f"{some(broken)} cannot be imported"
    return ""
