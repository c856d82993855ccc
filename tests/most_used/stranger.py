"""Rebuilds a wheel from its statement alone, in surroundings as unlike those of its build as can be had."""

import contextlib
import re
import shutil
from pathlib import Path

from most_used.judge import run
from support.engines import Agent


def lend_cargo(agent: Agent) -> None:
    """A rebuild fetches crates with the host's, whose folder may be closed to the other user."""
    if shutil.which("rustc"):
        run("cp", "--archive", "--link", run("rustc", "--print", "sysroot").strip(), agent.folder / "rust")
        agent.env = {
            name: value
            for name, value in agent.env.items()
            if not name.endswith(("CARGO_HOME", "RUSTUP_HOME"))
        }
        agent.env["PATH"] = f"{agent.folder}/rust/bin:{agent.env['PATH']}"


def rebuild_fault(wheel: Path, statement: Path, engine: str, log: Path) -> str:
    """Empty if the bytes are the same. The cache is empty, and the user, folder, zone and -j are others."""
    with contextlib.closing(Agent(engine, ordinary=True)) as agent:
        lend_cargo(agent)
        shutil.copy(wheel, agent.folder)
        shutil.copy(statement, agent.folder)
        command = [agent.program, "rebuild", wheel.name, "-j3", "--engine", engine, "--out", "rebuilt"]
        process = agent.start(*command, env={"TZ": "Asia/Tokyo"})
        output: str = process.communicate()[0]
        log.write_text(output)
        if process.returncode == 0:
            return ""
        for rebuilt in agent.folder.glob("rebuilt/*"):
            shutil.copy(rebuilt, log.parent)
        return " ".join(re.split("FAILED|UNREACHABLE|wheelworks: ", output, maxsplit=1)[-1].split())[:200]
