"""Fixtures for steps with `network: pinned`: a site on loopback that stands in for example hosts."""

import json
import shutil

import pytest

from support.file_server import FileServer, make_certificate
from support.harness import Project
from support.locks import Lock

SITE = "https://downloads.example.org"
TOOLS = ["cmake", "curl", "git", "wget"]


class Site:
    """A project whose scripts find `server` behind SITE, over TLS, and can reach nothing else."""

    def __init__(self, project):
        self.project = project
        self.certificate = make_certificate(project.path)
        self.server = FileServer(self.certificate)
        self.mirrors([{"prefix": f"{SITE}/", "urls": [f"{self.server.url}/"]}])

    def mirrors(self, mirrors, **keys):
        self.project.write("mirrors.yaml", json.dumps({"mirrors": mirrors, "upstream": False} | keys))

    def open_own_url(self):
        """Lets scripts ask `server` by its own URL too, as they must to send it a login."""
        self.mirrors(
            [{"prefix": f"{url}/", "urls": [f"{self.server.url}/"]} for url in (SITE, self.server.url)]
        )

    def serve(self, path, *replies):
        self.server.serve(path, *replies)
        return SITE + path

    def recipe(self, script, top=None, **step):
        self.steps({"get": {"run": script} | step}, top)

    def steps(self, steps, top=None):
        common = {"network": "pinned", "export": True, "env": {"SALT": self.project.salt}}
        steps = {
            name: {k: v for k, v in (common | step).items() if v is not None} for name, step in steps.items()
        }
        recipe = {
            "name": "demo",
            "image": "manylinux2014",
            "python": ["3.12"],
            "tools": TOOLS,
            "steps": steps,
        }
        self.project.write("wheelworks.yaml", json.dumps(recipe | (top or {})))

    def run(self, *arguments, env=None, **options):
        env = {"WHEELWORKS_MIRRORS": str(self.project.path / "mirrors.yaml")} | (env or {})
        env["GIT_SSL_CAINFO"] = str(self.certificate)
        return self.project.run(*arguments, "--ca-file", self.certificate, env=env, **options)

    def build(self, *arguments, **options):
        return self.run("build", *arguments, **options)

    def output(self, name="file", step="get"):
        return next((self.project.path / "wheelhouse" / step).rglob(name)).read_bytes()

    def lock(self):
        return self.project.read("wheelworks.lock")

    def pins(self):
        return Lock.of(self.project).downloads()

    def replays(self, *options):
        """Whether the step gives the same with no network and no question to any server."""
        output, asked = self.output(), len(self.server.requests)
        self.build("--locked", "--offline", "--no-cache", *options)
        return self.output() == output and len(self.server.requests) == asked

    def forget_downloads(self):
        """Drops what was pinned from the cache, which other tests share."""
        for entry in self.pins().values():
            page = entry.get("facts", {}).get("page")
            for digest in [file[3] for file in entry.get("files", [])] + ([page] if page else []):
                (self.project.cache / "v1/blobs" / digest[:2] / digest).unlink(missing_ok=True)


@pytest.fixture(scope="session")
def tools_lock(tmp_path_factory, warm_cache):
    project = Project(tmp_path_factory.mktemp("tools") / "project", warm_cache)
    project.recipe(f"tools: {json.dumps(TOOLS)}\nsteps: {{warm: {{run: curl --version}}}}\n")
    project.build()
    return project.path / "wheelworks.lock"


@pytest.fixture
def site(project, tools_lock):
    shutil.copy(tools_lock, project.path)
    made = Site(project)
    yield made
    made.server.stop()
