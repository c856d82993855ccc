"""Rebuilds a wheel from its statement alone, in surroundings as unlike those of its build as can be had."""

import contextlib
import shutil
from pathlib import Path

from support.engines import Agent


def rebuild_fault(wheel: Path, statement: Path, engine: str, log: Path) -> str:
    """Empty if the bytes are the same. The cache is empty, and the user, folder, zone and -j are others."""
    with contextlib.closing(Agent(engine, ordinary=True)) as agent:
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
        return " ".join(output.partition("error:")[2].split())[:200] or "see its log"
