"""Requirement and constraint files, which pip's own reader takes."""

import hashlib
import tarfile

import pytest

from support.harness import TINY_PYPROJECT
from support.indexes import PackageIndex
from support.locks import Lock

pytest_plugins = ["support.fetching"]

COPYING_BACKEND = """
import os, shutil
def build_wheel(folder, *_, **__):
    return os.path.basename(shutil.copy("local-1.0-py3-none-any.whl", folder))
"""


@pytest.fixture
def index(server, tmp_path):
    return PackageIndex(server, tmp_path)


def write_step(project, keys):
    project.recipe(f"python: [3.12]\nsteps:\n  look: {{each: python, run: 'true', {keys}}}\n")


def pins(project):
    return {f"{file[0]} {file[1]}" for file in Lock.of(project).files(kind="requirements")}


def reads(run):
    return {step["title"] for name, step in run.steps.items() if "read-req" in name and step["changed"]}


def test_files_are_read_as_pip_reads_them_and_only_when_they_change(project, index):
    names = ["wide", "mac", "latin", "joined", "named", "nested"]
    for name in names:
        index.add_wheel(name, "1.0")
        index.add_wheel(name, "2.0")
    index.add_wheel("early", "1.0")
    index.add_wheel("early", "2.0rc1")
    files = {
        "all.txt": "# @\r\nwide<2\r\n-r 'more/old mac.txt'\r\n--constraint=more/pins.txt\r\n",
        "more/old mac.txt": "# @\rmac<2 # why\rlatin\rjoined\\\r<2\rnamed==${LEVEL}\r--pre\rearly\r",
        "more/pins.txt": "# coding: latin-1\n# café @\nlatin<2\nunused<2\n-r ../nested-cp312.txt\n",
        "nested-cp312.txt": "# @\nnested\t<2\nabsent; python_version < '3'",
    }
    for (name, text), encoding in zip(
        files.items(), ["utf-16", "ascii", "latin-1", "utf-8-sig"], strict=True
    ):
        project.write(name, "").write_bytes(text.replace("@", project.salt).encode(encoding))
    write_step(project, "env: {LEVEL: '1.0'}, requires: [-r all.txt, '-r nested-${{ python_tag }}.txt']")
    project.build(env=index.env | {"LEVEL": "2.0"})
    assert pins(project) == {f"{name} 1.0" for name in names} | {"early 2.0rc1"}
    assert not project.build("--locked", "--offline").changed

    project.write("nested-cp312.txt", "nested>1 # @SALT@")
    assert "look step requirements" in project.build("--locked", expect=2).err
    project.build(env=index.env)
    assert "nested 2.0" in pins(project)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"a\n\nb=1\n", "pins.txt:3: 'b=1' is not a requirement"),
        (b"a # caf\xe9\n", "pins.txt: pip cannot decode it"),
        (b"--frobnicate\n", "pins.txt:1: pip cannot read this line: no such option"),
        (b"-c absent.txt\n", "pins.txt:1: absent.txt: there is no such file"),
        (b"-c ./pins.txt\n", "pins.txt -> pins.txt"),
        (b"-c https://me:s3cret@host.invalid/more.txt\n", "cannot be pinned"),
        (b"a==${HOME}\n", "the variable HOME is not set"),
        (b"-i https://me:s3cret@host.invalid/\n", "--index-url is not honoured"),
        (b"a==1 --hash=sha512:00\n", "pins.txt:1: a --hash of sha512 cannot be checked"),
        (b"a @ file:a.whl --hash=sha256:00\n", "pins.txt:1: a --hash cannot be checked for a path"),
    ],
)
def test_a_fault_is_named_with_its_place(project, index, content, said):
    (project.path / "pins.txt").write_bytes(content)
    write_step(project, "requires: [a], constraints: [pins.txt]")
    text = project.run("lock", env=index.env, expect=2).text
    assert said in text and "s3cret" not in text


def test_a_hash_must_be_that_of_the_pinned_file(project, index):
    wheel = PackageIndex.wheel_of("sealed", "1.0")
    index.add("sealed", "sealed-1.0-py3-none-any.whl", wheel)
    write_step(project, "requires: [-r pins.txt]")
    project.write("pins.txt", f"sealed==1.0 \\\n  --hash=sha256:{'0' * 64}")
    assert "pins.txt:1: no --hash is that of sealed-1.0" in project.run("lock", env=index.env, expect=2).text
    project.write("pins.txt", f"{project.read('pins.txt')} --hash sha256:{hashlib.sha256(wheel).hexdigest()}")
    project.run("lock", env=index.env)
    assert pins(project) == {"sealed 1.0"}

    index.add_wheel("loose", "1.0")
    project.write("pins.txt", f"{project.read('pins.txt')}\nloose==1.0")
    assert "pins.txt: no --hash is that of loose-1.0" in project.run("lock", env=index.env, expect=2).text
    project.write("pins.txt", "--require-hashes\nloose==1.0")
    assert "pins.txt:1: no --hash is that of loose-1.0" in project.run("lock", env=index.env, expect=2).text


def test_a_steps_own_source_gives_its_files_and_each_kind_of_path(project, index):
    index.add_wheel("tool", "1.0")
    index.add_wheel("tool", "2.0")
    project.write("src/req.txt", "tool==2.0")
    for folder, name in [("docs", "local"), ("packed-1.0", "packed")]:
        wheel = project.write(f"{folder}/{name}-1.0-py3-none-any.whl", "")
        wheel.write_bytes(PackageIndex.wheel_of(name, "1.0"))
        project.write(f"{folder}/pyproject.toml", TINY_PYPROJECT.replace("demo", name))
        project.write(f"{folder}/backend.py", COPYING_BACKEND.replace("local", name))
    project.write("docs/vendor/kept-1.0-py3-none-any.whl", "").write_bytes(
        PackageIndex.wheel_of("kept", "1.0")
    )
    with tarfile.open(project.path / "docs/vendor/packed-1.0.tar.gz", "w:gz") as sdist:
        sdist.add(project.path / "packed-1.0", "packed-1.0")
    lines = [
        "tool==1.0",
        "-e .",
        "./vendor/kept-1.0-py3-none-any.whl ; python_version == '3.12'",
        "vendor/packed-1.0.tar.gz",
        "./absent ; sys_platform == 'win32'",
    ]
    project.write("docs/req.txt", "\n".join(lines))
    project.recipe("""
        python: [3.12]
        source: {path: src}
        steps:
          look:
            each: python
            source: {path: docs}
            requires: [-r $SOURCE/req.txt]
            run: python -c 'import kept, local, packed, tool'
    """)
    project.build("--only", "look", env=index.env)
    assert pins(project) == {"tool 1.0"}

    index.add("packed", "packed-1.0.tar.gz", (project.path / "docs/vendor/packed-1.0.tar.gz").read_bytes())
    project.write("docs/req.txt", "--only-binary :all:\npacked")
    said = project.run("lock", env=index.env, expect=2).text
    assert "req.txt:1: --only-binary forbids building packed-1.0.tar.gz" in said


def test_a_projects_files_come_from_its_source_and_may_name_the_project(project, index):
    for name, version in [("tool", "1.0"), ("tool", "2.0"), ("plot", "1.0")]:
        index.add_wheel(name, version)
    project.write_extension(".")
    extra = "Version: 1.0\\nRequires-Dist: plot; extra == 'test'\\nRequires-Dist: absent; extra == 'win'\\n"
    project.write("backend.py", project.read("backend.py").replace('Version: 1.0\\n"', extra + '"', 1))
    settings = """
[tool.cibuildwheel]
build = "cp312-manylinux*"
manylinux-x86_64-image = "manylinux2014"
test-requires = ["-r", "{project}/ci/test.list", "demo[win]; os_name == 'nt'"]
test-command = "python -c 'import demo, local, plot, tool'"
"""
    project.write("pyproject.toml", TINY_PYPROJECT + settings)
    project.write("ci/pins.list", "tool<2 # @SALT@")
    project.write("plugin/local-1.0-py3-none-any.whl", "").write_bytes(PackageIndex.wheel_of("local", "1.0"))
    project.write("plugin/pyproject.toml", TINY_PYPROJECT.replace("demo", "local"))
    project.write("plugin/backend.py", COPYING_BACKEND)
    lines = f"-e .[test]\ntool\n-c pins.list\n--no-index # {project.salt}\nlocal @ file:plugin"
    lines += "\n.[win] ; sys_platform == 'win32'"
    (project.path / "ci/test.list").write_bytes(lines.encode("utf-16"))
    assert "--no-index is not honoured" in project.build(".", env=index.env).text
    assert pins(project) == {"tool 1.0", "plot 1.0"}

    project.write("notes", "an edit elsewhere")
    assert reads(project.build(".", env=index.env)) == set()
    project.write("ci/pins.list", "tool # @SALT@")
    assert reads(project.build(".", env=index.env)) == {"read $SOURCE/ci/pins.list"}

    project.write("ci/pins.list", "-r ../../outside.txt")
    with tarfile.open(project.path / "demo-1.0.tar.gz", "w:gz") as sdist:
        for name in ("pyproject.toml", "backend.py", "demo.c", "ci", "plugin"):
            sdist.add(project.path / name, f"demo-1.0/{name}")
    said = project.run("lock", "demo-1.0.tar.gz", env=index.env, expect=2).text
    assert "$SOURCE/ci/pins.list:1: ../../outside.txt lies outside the source" in said
