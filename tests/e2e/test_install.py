"""Each way of installing gives a program that works outside the checkout."""

import os
import re
import shlex
import shutil
import sys

import pytest

from support.stand_in_images import apt_sources
from support.workshop import ROOT, WHEELWORKS, auditwheel_tag, run

BUILD = WHEELWORKS.parent


def commands():
    listing = run(WHEELWORKS, "--help").stdout
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", listing, re.MULTILINE)


def complete(line):
    """What bash offers after `wheelworks <line>`."""
    words = ["wheelworks", *re.split(r" |(=)", line)]
    words = [word for word in words if word is not None]
    script = f"""source <({shlex.quote(str(WHEELWORKS))} completion)
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _wheelworks; echo "${{COMPREPLY[@]}}" """
    return run("bash", "-c", script).stdout.split()


def test_completion():
    assert {command.split()[0] for command in commands()} <= set(complete(""))
    assert complete("cache g") == ["gc"]
    assert complete("build demo.yaml --fail") == ["--fail-fast"]
    assert complete("plan --format j") == complete("plan --format=j") == ["json"]
    assert complete("build --out ") == complete("build de") == []


def complete_in_fish(line, folder):
    script = f"{WHEELWORKS} completion fish | source; complete -C {shlex.quote('wheelworks ' + line)}"
    return run("fish", "--no-config", "-c", script, cwd=folder).stdout.split()


def complete_in_zsh(line, folder):
    """The words of the command line after a tab, in a terminal of zsh's own."""
    (folder / "functions").mkdir(exist_ok=True)
    (folder / "functions/_wheelworks").write_text(run(WHEELWORKS, "completion", "zsh").stdout)
    script = f"""zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell 'fpath+=$PWD/functions; autoload compinit; compinit -Du'
        zpty -w shell 'wheelworks() {{ print -r -- $@ >typed; exit; }}'
        zpty -w shell 'wheelworks {line}\t'; zpty -r shell >/dev/null"""
    run("timeout", "60", "zsh", "-fc", script, cwd=folder)
    return (folder / "typed").read_text().split()


@pytest.mark.parametrize("complete_in", [complete_in_fish, complete_in_zsh])
def test_completion_in_other_shells(complete_in, tmp_path):
    (tmp_path / "demo.yaml").touch()
    for line, last in [
        ("reb", "rebuild"),
        ("cache g", "gc"),
        ("cache gc --max-s", "--max-size"),
        ("build demo.yaml --fail", "--fail-fast"),
        ("plan --format j", "json"),
        ("plan --format=j", "--format=json"),
        ("build de", "demo.yaml"),
        ("build --lock de", "demo.yaml"),
    ]:
        assert complete_in(line, tmp_path)[-1:] == [last], line


def test_help_has_the_common_options_first_and_an_example():
    assert re.search(r"\n\nCommon options:\n(  -.*\n){10}\n", run(WHEELWORKS, "build", "--help").stdout)
    for command in commands():
        assert f"Example: wheelworks {command}" in run(WHEELWORKS, *command.split(), "--help").stdout


def test_the_manual_has_every_command_and_option():
    page = run(
        "groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=400n", input=run(WHEELWORKS, "manual").stdout
    )
    assert page.stderr == ""
    assert len(commands()) > 10
    for command in commands():
        assert f"\n   {command}" in page.stdout
        for option in re.findall(
            r"^ +(?:-\w, ?)?(--[\w-]+)", run(WHEELWORKS, *command.split(), "--help").stdout, re.M
        ):
            assert option in page.stdout


def check_builds_a_wheel(program, project):
    project.write_extension()
    project.recipe("python: [3.12]\nsource: {path: src}\ntest: {run: python -c 'import demo'}\n")
    out = program.parent.parent / "wheels"
    run(program, "build", "--out", out, cwd=project.path, env=project.environment())
    assert len(list(out.glob("demo-1.0-cp312-cp312-manylinux*.whl"))) == 1


def check_installed(prefix, project):
    assert (prefix / "share/man/man1/wheelworks.1").read_text().startswith(".TH WHEELWORKS 1")
    assert "_wheelworks" in (prefix / "share/bash-completion/completions/wheelworks").read_text()
    assert (prefix / "share/zsh/vendor-completions/_wheelworks").read_text().startswith("#compdef")
    check_builds_a_wheel(prefix / "bin/wheelworks", project)


# One test, because both write in the build folder.
def test_cmake_install_and_the_debian_package(project, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "local")
    check_installed(tmp_path / "local", project)
    assert (tmp_path / "local/share/doc/wheelworks/recipes.md").exists()

    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("wheelworks_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert "bubblewrap" in depends
    assert "libyaml-cpp" in depends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    check_installed(tmp_path / "root/usr", project)


@pytest.mark.slow
def test_pip_installs_from_git(project, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", f"git+{ROOT.as_uri()}")
    check_installed(tmp_path / "venv", project)


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="the root's packages are installed as root")
def test_the_wheel_of_wheelworks_builds_markupsafe_in_a_bare_debian(project, tmp_path):
    project.build(ROOT / "recipes/wheelworks.yaml", "--locked")
    (wheel,) = project.wheels()
    assert auditwheel_tag(wheel) in wheel.name and wheel.stat().st_size < 25e6
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--no-index", wheel)
    check_installed(tmp_path / "venv", project)

    root = tmp_path / "debian"
    run(
        "mmdebstrap",
        "--variant=minbase",
        "--include=python3-venv,bubblewrap",
        "bookworm",
        root,
        *apt_sources(),
    )
    for file in (wheel, *ROOT.glob("recipes/markupsafe.*")):
        shutil.copy(file, root / "root")
    # That root has no network, so a mirror stands in for the indexes.
    project.run("mirrors", "export", root / "root/mirror", root / "root/markupsafe.yaml", "--python=3.12")
    script = f"""python3 -m venv tools && tools/bin/pip install --no-index {wheel.name}
        tools/bin/wheelworks build markupsafe.yaml --python 3.12 --locked --offline --mirrors mirror"""
    inside = ["bwrap", "--bind", root, "/", "--dev", "/dev", "--bind", "/proc", "/proc", "--unshare-net"]
    inside += ["--cap-add", "ALL", "--chdir", "/root", "env", "-i", "HOME=/root", "PATH=/usr/bin"]
    assert "Release: 1 of 1 delivered" in run(*inside, "sh", "-ec", script).stdout
