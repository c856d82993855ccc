"""Which files of a source reach a step, with which times, and what is said of the others."""

import json
import os
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from support.checkouts import age, commit, git, members, warnings_of, write
from support.harness import DEMO_C, SETUP_PY, wait_until
from support.sources import tar_of


def run_in(project, source, script, *options, **more):
    """Gives the run, and the words that the script printed."""
    step = {"source": source, "run": f"({script}) > $OUT/said", "export": True}
    project.recipe(f"steps: {json.dumps({'look': step})}")
    run = project.build(*options, **more)
    return run, project.read("wheelhouse/look/said").split() if run.code == 0 else None


def files_of(project, **source):
    run, said = run_in(
        project, {"path": "src", **source}, "find . -name .git -prune -o -type f -printf '%P\\n'"
    )
    return set(said) - {".gitignore"}, warnings_of(run)


def newer(project, source, first, second):
    script = f"stat -c %Y {first} {second}"
    first, second = map(int, run_in(project, source, script)[1])
    return (first > second) - (first < second)


@pytest.fixture
def src(project):
    (project.path / "src").mkdir()
    return project.path / "src"


def test_include_and_exclude_choose(project, src):
    write(src, {".gitignore": "*.mo\ngenerated/\n", "a.c": "", "docs/big.png": "", "lib/docs/a.txt": ""})
    commit(src)
    write(src, {"pkg/de.mo": "", "pkg/new.py": "", "generated/deep/t.c": "", "generated/t.h": ""})
    files, said = files_of(project)
    assert files == {"a.c", "docs/big.png", "lib/docs/a.txt", "pkg/new.py"}
    assert "git ignores them: generated/deep/t.c, generated/t.h, pkg/de.mo" in said

    files, said = files_of(project, include=["*.mo", "generated/**/*.c", "*.typo"], exclude=["/docs", "t.h"])
    assert files == {"a.c", "lib/docs/a.txt", "pkg/new.py", "pkg/de.mo", "generated/deep/t.c"}
    assert "match no file: *.typo" in said and "ignores" not in said


def test_a_bare_star_takes_what_git_ignores_but_no_clutter(project, src):
    write(src, {".gitignore": "*\n", "setup.py": "open('.version'); 'fast'"})
    git(src, "init", "-q")
    git(src, "add", "-f", ".gitignore", "setup.py")
    needed = {".version", "pkg/__init__.py", "pkg/static/.vite/m.json", "pkg/pip.whl", "build/lib/libx.a"}
    clutter = {".env", ".idea/w.xml", "run.log", "dist/a.whl", "a.o", "d.egg-info/SOURCES.txt", ".a.c.swp"}
    leftovers = {"venv/pyvenv.cfg", "venv/lib/a.so", "out/CMakeCache.txt", "pkg/fast.abi3.so"}
    leftovers |= {"build/temp.linux-x86_64-cpython-312/a.c", "target/CACHEDIR.TAG", "pkg/__pycache__/a.pyc"}
    write(src, dict.fromkeys(needed | clutter | leftovers, ""))
    assert files_of(project, include="*") == (needed | {"setup.py"}, "")
    assert files_of(project, include=["*", ".env", "*.so"])[0] == needed | {
        "setup.py",
        ".env",
        "pkg/fast.abi3.so",
    }


def test_a_compiled_module_that_nothing_would_make_again_is_taken(project, src):
    write(src, {"pkg/a.pyx": "", "pkg/a.abi3.so": "", "pkg/vendor.abi3.so": ""})
    assert files_of(project) == ({"pkg/a.pyx", "pkg/vendor.abi3.so"}, "")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"path": "src", "subdir": "../x"}, "`subdir` must lie inside the source"),
        ({"path": "src", "subdir": "pyhton"}, "there is no folder"),
        ({"path": "src", "exclude": "!keep"}, "`!keep` is not a pattern"),
        ({"pypi": "demo", "include": "*.c"}, "`include` goes with `path`"),
        ({"pypi": "demo", "history": True}, "an archive has no git history"),
    ],
)
def test_a_bad_choice_is_refused(project, src, source, message):
    assert message in run_in(project, source, "true", expect=2)[0].err


def test_an_archive_has_a_subdir_and_exclusions_too(project):
    (project.path / "a.tar.gz").write_bytes(tar_of({"top/py/a": b"", "top/py/b": b"", "top/c": b""}))
    source = {"path": "a.tar.gz", "subdir": "py/", "exclude": "b"}
    assert run_in(project, source, "ls . $SOURCE")[1] == [".:", "a", "/build/src:", "c", "py"]
    assert (
        "the source has no folder top/py"
        in run_in(project, source | {"subdir": "top/py"}, "ls", expect=1)[0].out
    )


def test_a_submodule_that_is_not_checked_out_is_named(project, src, tmp_path):
    write(tmp_path / "library", {"t.txt": ""})
    commit(tmp_path / "library")
    git(src, "init", "-q")
    git(src, "submodule", "-q", "add", tmp_path / "library", "vendor/lib")
    commit(src)
    assert files_of(project) == ({".gitmodules", "vendor/lib/t.txt"}, "")
    git(src, "submodule", "-q", "deinit", "--all")
    assert "not checked out: vendor/lib" in files_of(project)[1]


def test_symlinks_that_cannot_be_followed_are_named(project, src):
    write(project.path, {"src/a": "", "shared/b": ""})
    for name, target in {
        "src/up": "..",
        "src/gone": "../none",
        "src/in": "a",
        "src/shared": "../shared",
    }.items():
        (project.path / name).symlink_to(target)
    (project.path / "shared/back").symlink_to("../src")
    assert "shared -> ../shared" in files_of(project)[1]
    commit(project.path)
    files, said = files_of(project)
    assert files == {"a", "shared/b"}
    assert "sandbox: gone -> ../none, shared/back -> ../src, up -> .. (" in said

    subprocess.run(["tar", "cf", "src.tar", "src"], cwd=project.path, check=True)
    for _ in ("fresh", "cached"):
        assert "out of the source: gone -> ../none" in warnings_of(
            run_in(project, {"path": "src.tar"}, "ls")[0]
        )


def test_a_symlink_reaches_edits_but_neither_gits_folder_nor_what_it_ignores(project, src):
    write(project.path, {".gitignore": ".env", ".env": "secret", "shared/b": "", "c": "", "src/Makefile": ""})
    for name, target in {"env": "../.env", "config": "../.git/config", "s": "../shared", "c": "../c"}.items():
        (src / name).symlink_to(target)
    commit(project.path)
    age(project.path, "src/Makefile", "shared/b", "c")
    files, said = files_of(project)
    assert files == {"Makefile", "s/b", "c"} and "ignores them: env" in said and "config -> " in said
    for name, link in ("shared/b", "s/b"), ("c", "c"):
        write(project.path, {name: "edited"})
        assert newer(project, {"path": "src"}, link, "Makefile") == 1


def test_project_and_package_are_apart_for_a_project_in_a_subfolder(project):
    settings = """
        [tool.cibuildwheel]
        before-build = "test -d core && cp {project}/core/demo.c {package}"
        test-command = "python {package}/check.py {project}/core/demo.c"
    """
    check = "import demo, sys; open(sys.argv[1]); print('checked', demo.answer())"
    write(project.path, {"core/demo.c": DEMO_C + f"// {project.salt}", "py/setup.py": SETUP_PY})
    write(project.path, {"py/pyproject.toml": settings, "py/check.py": check})
    commit(project.path)
    project.build("py", "--python", "3.12")
    assert "checked 42" in project.log("demo/cp312/test")
    project.run("init", "py")
    assert "subdir: py\n" in project.read("py/wheelworks.yaml")
    assert "demo/cp312/build" not in project.build("py", "--python", "3.12").changed


def test_a_source_without_a_project_at_its_top_gives_no_empty_wheel(project):
    project.write_extension("src/python", setuptools=True)
    project.recipe("python: [3.12]\nsource: {path: src}\nbuild: {before: cd python}")
    assert "name that in `source.subdir`" in project.build(expect=1).out
    project.recipe("python: [3.12]\nsource: {path: src, subdir: python}\nbuild: {before: test -f setup.py}")
    project.build()
    assert any(name.startswith("demo.cpython-312") for name in members(project.wheels()[0]))


def test_a_release_has_one_time_and_what_is_patched_is_newer(project, src):
    write(src, {"m.pyx": "old\n", "m.c": "old\n", "Makefile": ""})
    age(src, "m.c")
    subprocess.run(["tar", "cf", "release.tar", "src"], cwd=project.path, check=True)
    for name in ("m.pyx", "m.c"):
        project.write(f"{name}.patch", f"--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-old\n+new\n")
    for patches, order in ([], 0), (["m.pyx.patch"], 1), (["m.pyx.patch", "m.c.patch"], -1):
        assert newer(project, {"path": "release.tar", "patches": patches}, "m.pyx", "m.c") == order


@pytest.mark.parametrize("kind", ["path", "git"])
def test_a_committed_product_is_older_than_an_input_committed_after_it(project, src, kind):
    write(src, {"Makefile": "t.h: t.txt\n\tfalse\n", "t.h": "1", "t.txt": "1", "m.pyx": "1", "m.c": "1"})
    commit(src)
    write(src, {"t.txt": "2", "m.pyx": "2", "m.c": "2"})
    commit(src)
    assert newer(project, {kind: "src"}, "t.txt", "t.h") == 1
    assert newer(project, {kind: "src"}, "m.pyx", "m.c") == 0


def test_an_uncommitted_edit_is_newer_until_it_is_undone(project, src):
    write(src, {"Makefile": "", "t.h": "1", "t.txt": project.salt})
    commit(src)
    age(src, "Makefile", "t.h")
    assert newer(project, {"path": "src"}, "t.txt", "t.h") == 0
    write(src, {"t.txt": "edited"})
    assert newer(project, {"path": "src"}, "t.txt", "t.h") == 1
    git(src, "checkout", "t.txt")
    assert project.build().total("changed") == 0


def test_a_script_that_compares_times_sees_them(project, src):
    write(src, {"input": "", "product": ""})
    age(src, "product")
    compare = "[ input -nt product ] && echo stale"
    assert run_in(project, {"path": "src"}, compare)[1] == ["stale"]
    write(src, {"tools/far/below/compare.sh": compare})
    assert run_in(project, {"path": "src"}, "bash tools/far/below/compare.sh")[1] == ["stale"]


def test_two_fresh_clones_give_the_same_keys_and_bytes(project, tmp_path):
    origin = tmp_path / "origin"
    write(origin, {"Makefile": "", "m.pyx": "", "m.c": project.salt})
    commit(origin, "v1")
    commit(origin)
    seen = []
    for number, name in enumerate(["m.pyx", "m.c"]):
        shutil.rmtree(project.path / "src", ignore_errors=True)
        git(project.path, "clone", "-q", *(["--no-local"] if number else []), origin, "src")
        age(project.path / "src", name)
        run, said = run_in(project, {"path": "src"}, "git describe; stat -c %Y *", "--no-cache")
        seen.append((said, {name: (step["key"], step["output"]) for name, step in run.steps.items()}))
    assert seen[0] == seen[1]


def pause_while_reading(project, name):
    process = project.start("build")

    def is_reading():
        try:
            return any(os.readlink(fd).endswith(name) for fd in Path(f"/proc/{process.pid}/fd").iterdir())
        except OSError:
            return False

    wait_until(is_reading, f"{name} to be opened")
    process.send_signal(signal.SIGSTOP)
    return process


@pytest.mark.parametrize("race", ["edit both", "swap a folder", "remove a file"])
def test_a_snapshot_is_a_state_that_the_folder_had(project, src, race):
    project.use_private_cache()
    write(project.path, {"src/0": "A\n", "src/z/f": "A\n", "src/z/g": "", "other/f": "B\n", "other/g": ""})
    with (src / "big").open("wb") as big:
        big.truncate(300 << 20)
    # Old enough to be remembered.
    time.sleep(2.1)
    project.recipe("steps: {look: {source: {path: src}, run: 'cat 0 z/f > $OUT/said', export: true}}")
    process = pause_while_reading(project, "src/big")
    if race == "edit both":
        write(src, {"0": "B\n", "z/f": "B\n"})
    elif race == "swap a folder":
        (src / "z").rename(project.path / "mine")
        (project.path / "other").rename(src / "z")
    else:
        (src / "z/g").unlink()
    process.send_signal(signal.SIGCONT)
    project.finish(process)
    assert project.read("wheelhouse/look/said") == project.read("src/0") + project.read("src/z/f")

    if race == "swap a folder":
        (src / "z").rename(project.path / "other")
        (project.path / "mine").rename(src / "z")
        project.build()
        assert project.read("wheelhouse/look/said") == "A\nA\n"
    shutil.rmtree(project.cache)


def test_files_that_come_and_go_and_a_growing_log_do_no_harm(project, src):
    write(src, {f"{number}.c": project.salt for number in range(300)})
    stop = threading.Event()

    def disturb():
        number = 0
        while not stop.wait(0.0005):
            number += 1
            for name in (".a.c.swp", f"tmp{number}"):
                (src / name).write_text("draft")
                (src / name).unlink()
            with (src / "server.txt").open("a") as log:
                log.write("line\n")

    thread = threading.Thread(target=disturb)
    thread.start()
    try:
        for _ in range(5):
            assert run_in(project, {"path": "src"}, "ls *.c | wc -l")[1] == ["300"]
    finally:
        stop.set()
        thread.join()


def test_the_runs_own_output_is_no_part_of_its_source(project, src):
    write(src, {"a": project.salt})
    with (src / "out.txt").open("w") as out:
        assert run_in(project, {"path": "src"}, "ls", stdout=out)[1] == ["a"]
