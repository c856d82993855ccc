"""Fixtures for tests of sources: loopback servers, and a recipe whose step hands back what it was given."""

import json
import shutil

import pytest

from support.file_server import FileServer

COPY = "cp -R . $OUT; find $OUT -name .git -prune -exec rm -rf {} +"


class Job:
    def __init__(self, project):
        self.project = project
        self.folder = project.path
        self.out = project.path / "wheelhouse"
        self.report_dir = project.path / "wheelworks-report"
        self.lock = project.path / "wheelworks.lock"

    def _run(self, command, sources, options, run=COPY, env=None, **more):
        steps = {name: {"source": source, "run": run, "export": True} for name, source in sources.items()}
        self.project.recipe(f"steps: {json.dumps(steps)}\n")
        shutil.rmtree(self.out, ignore_errors=True)
        env = {"no_proxy": "127.0.0.1"} | {name: str(value) for name, value in (env or {}).items()}
        return self.project.run(*command.split(), *options, env=env, **more)

    def run(self, command, source, *options, **more):
        return self._run(command, {"copy": source}, options, **more)

    def build(self, source, *options, **more):
        return self.run("build", source, *options, **more)

    def build_many(self, sources, *options, **more):
        return self._run("build", sources, options, **more)

    def files(self, step="copy"):
        folder = self.out / step
        return {
            str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()
        }

    def lock_text(self):
        return self.lock.read_text() if self.lock.exists() else ""

    def mirror_file(self, mirrors, **keys):
        """Writes one, and gives the options that use it."""
        return "--mirrors", self.project.write("mirrors.yaml", json.dumps({"mirrors": mirrors, **keys}))


@pytest.fixture
def job(project):
    return Job(project)


@pytest.fixture
def servers():
    started = []

    def start(certificate=None):
        started.append(FileServer(certificate))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def server(servers):
    return servers()
