"""`prepare`, and the libraries that a build leaves in its own folders."""

import contextlib

import pytest

from support import oci
from support.engines import ENGINES, Agent
from support.workshop import auditwheel_tag, members

LIBRARY = "gcc -shared -fPIC -Wl,-soname,lib{0}.so -o {1}/lib{0}.so -x c - <<<'{2}'"
CHECK = "test: {run: python -c 'import demo; assert demo.answer() == 42'}"


def link_to(project, expression, declarations):
    project.write_extension()
    code = project.read("src/demo.c").replace("(42)", f"({expression})")
    project.write("src/demo.c", f"{declarations}\n{code}")


def bundled(project):
    (wheel,) = project.wheels()
    assert auditwheel_tag(wheel) in wheel.name
    return sorted(name.split("/")[1].split("-")[0] for name in members(wheel) if ".libs/" in name)


def test_what_it_leaves_anywhere_reaches_each_build_and_the_repair(project):
    link_to(
        project, "local() + scratch() + IN_PROJECT", '#include <local.h>\n#include "made.h"\nint scratch();'
    )
    project.write("src/stale.txt", "removed by the script")
    project.recipe(f"""
        python: [3.12]
        source: {{path: src}}
        prepare: |
          test $(id -u) = 0
          echo 'int local(void);' >/usr/local/include/local.h
          {LIBRARY.format("local", "/usr/local/lib", "int local(void) { return 20; }")}
          mkdir /tmp/deps
          {LIBRARY.format("scratch", "/tmp/deps", "int scratch(void) { return 20; }")}
          echo '#define IN_PROJECT 2' >made.h; rm stale.txt; touch ~/note
        build:
          before: test -e ~/note
          env: {{LDFLAGS: -llocal -L/tmp/deps -lscratch, LD_LIBRARY_PATH: "/tmp/deps:$LD_LIBRARY_PATH"}}
        test:
          run: |
            test ! -e /usr/local/lib/liblocal.so
            python -c 'import demo; assert demo.answer() == 42'
        """)
    project.build()
    assert bundled(project) == ["liblocal", "libscratch"]
    assert "stale.txt" not in members(project.wheels()[0])
    assert not (project.path / "src/made.h").exists()
    assert not project.build().changed


def test_it_runs_once_for_all_pythons_and_only_its_own_files_run_it_again(project):
    project.write_extension()
    project.write("src/ci/setup.sh", "test ! -e demo.c; echo @SALT@ >made.txt")
    project.recipe("""
        python: [3.12, 3.13]
        source: {path: src}
        prepare: {run: bash -e ci/setup.sh, reads: [ci/]}
        """)
    assert [name for name in project.build().changed if name.endswith("/prepare")] == ["demo/prepare"]
    assert [members(wheel)["made.txt"].decode().strip() for wheel in project.wheels()] == [project.salt] * 2
    project.write("src/demo.c", project.read("src/demo.c") + "/* edited */")
    assert "demo/prepare" not in project.build("--python", "3.13").changed
    project.write("src/ci/setup.sh", "echo other @SALT@ >made.txt")
    assert {"demo/prepare", "demo/cp313/build"} <= project.build("--python", "3.13").changed


@pytest.mark.parametrize(("engine", "ordinary"), [*((engine, True) for engine in ENGINES), ("docker", False)])
def test_it_works_on_each_engine_and_leaves_only_our_files(engine, ordinary):
    with contextlib.closing(Agent(engine, ordinary)) as agent:
        image = oci.small_image().write_archive(agent.folder / "small.tar")
        recipe = {"prepare": "echo system >/etc/note; mkdir -m 700 /tmp/own; echo tmp >/tmp/own/note"}
        assert agent.output_of(image, "cat /etc/note /tmp/own/note", recipe=recipe) == "system\ntmp"
        assert {path.lstat().st_uid for path in agent.cache.rglob("*")} == {agent.uid}


@pytest.mark.parametrize(
    ("flags", "exported"),
    [("-Wl,-rpath,$SOURCE/built", ""), ("", "export LD_LIBRARY_PATH=built")],
    ids=["rpath", "relative-library-path"],
)
def test_a_library_in_the_builds_own_tree_is_bundled_with_what_it_needs(project, flags, exported):
    link_to(project, "outer()", "int outer(void);")
    inner = LIBRARY.format("inner", "/tmp/inner", "int inner(void) { return 42; }")
    outer = LIBRARY.format("outer", "built", "int inner(void); int outer(void) { return inner(); }")
    project.recipe(f"""
        python: [3.12]
        source: {{path: src}}
        build:
          env: {{LDFLAGS: "-Lbuilt -louter {flags}"}}
          before: |
            mkdir built /tmp/inner
            {inner}
            {outer} -L/tmp/inner -linner -Wl,-rpath,/tmp/inner
            {exported}
        {CHECK}
        """)
    project.build()
    assert bundled(project) == ["libinner", "libouter"]


def test_a_program_that_it_installs_with_pip_can_be_run(project):
    for name, text in {
        "tool.py": "def main(): print('the tool ran')\n",
        "tool-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: tool\nVersion: 1\n",
        "tool-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "tool-1.dist-info/entry_points.txt": "[console_scripts]\ntool = tool:main\n",
        "tool-1.dist-info/RECORD": "",
    }.items():
        project.write(f"src/tool/{name}", text)
    project.write_extension()
    project.recipe("""
        python: [3.12]
        source: {path: src}
        prepare: |
          python -m zipfile -c /tmp/tool-1-py3-none-any.whl tool/*
          pip install --no-index /tmp/*.whl
          tool
        """)
    project.build()
    assert "the tool ran" in project.log("demo/prepare")
