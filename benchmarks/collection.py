"""A collection from source beside fromager, and how an unchanged one grows with its packages."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from measure import ROOT, WHEELWORKS, command, faster, figure, overhead, race, run
from support.collection import sdist_of, wheel_of
from support.harness import Project

FROMAGER = ROOT / "build" / "fromager"
# Compiling Cython itself would be most of either's time.
OVERRIDE = "cibuildwheel: false\nbuild: {env: {NO_CYTHON_COMPILE: 'true'}}\n"


def install_fromager() -> None:
    if (FROMAGER / "bin/fromager").exists():
        return
    run(
        [
            "micromamba",
            "create",
            "--yes",
            "--prefix",
            FROMAGER,
            "--channel",
            "conda-forge",
            "python=3.12",
            "pip",
        ]
    )
    run([FROMAGER / "bin/pip", "install", "fromager==0.101.0", "uv"])


def beside_fromager(folder: Path) -> None:
    install_fromager()
    project = Project(folder / "ours", folder / "cache")
    project.write("overrides/cython.yaml", OVERRIDE)
    # fromager builds PyYAML with the host's libyaml, if it has one.
    project.write("overrides/pyyaml.yaml", "cibuildwheel: false\nlibraries: {yaml: {package: yaml}}\n")
    project.recipe("python: [3.12]\ncollection: {requires: [jinja2, pyyaml], overrides: overrides}\n")
    project.build("--from-source=all")
    settings = Project(folder / "theirs")
    settings.write("overrides/settings/cython.yaml", "env: {NO_CYTHON_COMPILE: 'true'}\n")
    asked = subprocess.run(
        [FROMAGER / "bin/pip", "config", "get", "global.index-url"],
        capture_output=True,
        text=True,
        check=False,
    )
    env = project.environment()
    index = env.get("PIP_INDEX_URL", asked.stdout.strip())
    env["PATH"] = f"{FROMAGER / 'bin'}:{env['PATH']}"
    env["UV_CACHE_DIR"] = str(settings.path / "work-dir/uv")
    theirs: list[str | Path] = [
        FROMAGER / "bin/fromager",
        "bootstrap",
        *(["--sdist-server-url", index] if index else []),
        "jinja2",
        "pyyaml",
    ]
    ours: list[str | Path] = [WHEELWORKS, "build", "--from-source=all"]

    def forget() -> None:
        (project.path / "wheelworks.lock").unlink(missing_ok=True)
        for name in ("wheels-repo", "sdists-repo", "work-dir"):
            shutil.rmtree(settings.path / name, ignore_errors=True)

    cold, peer_cold = race(
        command([*ours, "--no-cache"], cwd=project.path, env=env, prepare=forget),
        command(theirs, cwd=settings.path, env=env),
        rounds=1,
        warm_up=False,
    )
    overhead("jinja2 and pyyaml with their backends, cold", cold, "fromager", peer_cold, at_most=1)
    again, peer_again = race(
        command(ours, cwd=project.path, env=env), command(theirs, cwd=settings.path, env=env), rounds=3
    )
    faster("with nothing changed", again, "fromager", peer_again, at_least=10)


def growth(folder: Path) -> None:
    links = folder / "links"
    links.mkdir()
    contestants = []
    for count in (1000, 100):
        project = Project(folder / f"of-{count}", folder / "made-up-cache")
        for number in range(count):
            name = f"p{number}"
            # As in real closures, most are pure.
            file = links / (f"{name}-1.0-py3-none-any.whl" if number % 10 else f"{name}-1.0.tar.gz")
            if not file.exists():
                file.write_bytes(wheel_of(name, "1.0") if number % 10 else sdist_of(name, "1.0"))
        project.write("requirements.txt", "".join(f"p{number}\n" for number in range(count)))
        project.recipe("python: [3.12]\ncollection: {requirements: requirements.txt}\n")
        env = project.environment({"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(links)})
        contestants.append(command([WHEELWORKS, "build"], cwd=project.path, env=env))
    large, small = race(*contestants, rounds=3)
    overhead("1,000 unchanged packages, a tenth of them compiled", large, "100", small, at_most=12)
    figure("their memory", large.peak_memory / 1e6, "MB", at_most=500)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        beside_fromager(Path(folder))
        growth(Path(folder))


if __name__ == "__main__":
    main()
