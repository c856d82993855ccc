"""wheelworks replaces and removes only its own files, wherever it is pointed."""

import hashlib
import json
import os
import random
import shutil
import signal
import sqlite3
import threading
import time
import zipfile
from contextlib import closing

import pytest

from support.checkouts import commit, git, write
from support.file_server import reply
from support.harness import ROOT, wait_until
from support.oci import file, layer, small_image

pytest_plugins = ["support.nightly"]

OTHER_WHEEL = "other-1.0-py3-none-any.whl"
BESIDE = f"""
    notes.txt {OTHER_WHEEL} docs/notes.txt night.used.lock logs/docs.docs.log groups/staff.lock
    2020-01-01/provenance.json sha256/notes.txt cas/notes.txt ac/notes.txt
""".split()
IN_THE_WAY = [
    ".gitignore",
    "docs/page",
    "index.html",
    "report.json",
    "report.css",
    "junit.xml",
    "trace.json",
    "docs.used.lock",
    "latest",
    "v1/scratch/exp/notes.txt",
    "v1/locks/api.py",
    "v1/checkouts/cart.py",
    "v1/areas/north/map.csv",
    "v1/blobs/photo",
    "history.sqlite",
    "history.sqlite-journal",
    "wheelworks.lock",
    "wheelworks.yaml",
    "image.lock",
]


def state_of(folder):
    paths = [path for path in folder.rglob("*") if path.is_symlink() or path.is_file()]
    return {
        str(path.relative_to(folder)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in paths
    }


def visible(folder):
    return {name: text for name, text in state_of(folder).items() if not name.startswith(".")}


@pytest.fixture
def small(cold_project, tmp_path):
    """A project with a small image and a cache of its own. `exports(script)` gives it the step `docs`."""
    image = small_image().write_archive(tmp_path / "image.tar")

    def exports(script, **more):
        steps = {"docs": {"run": f"cd $OUT; {script}", "export": True, **more}}
        cold_project.recipe(f"image: {image}\nvars: {{v: 1}}\nsteps: {json.dumps(steps)}\n")

    cold_project.exports = exports
    cold_project.docs = cold_project.path / "wheelhouse/docs"
    return cold_project


@pytest.fixture
def demo(project):
    project.write_extension()
    project.recipe("python: [3.12]\nsource: {path: src}\n")
    return project


def writing_commands(project, theirs, wheel):
    """Each command that takes a place to write in, with each such place pointed at `theirs` in turn."""
    places = dict.fromkeys(("--out", "--report-dir", "--cache-dir", "--state-dir"), theirs)
    places["--lock"] = theirs / "wheelworks.lock"
    commands = [
        ["build", "docs.yaml", "--group", "g", "--supersede"],
        ["lock", "docs.yaml", "--upgrade"],
        ["fetch", "docs.yaml"],
        ["verify", "docs.yaml"],
        ["shell", "docs/docs", "docs.yaml"],
        ["plan", "docs.yaml"],
        ["mirrors export", "mirror", "docs.yaml"],
        ["report"],
        ["report", "shard"],
        ["repair", wheel],
        ["cache gc", "--max-size", "0"],
        ["cache verify"],
        ["doctor", "--engine", "bwrap"],
    ]
    for name, *rest in commands:
        usage = project.run(*name.split(), "--help").out
        for option, place in places.items():
            if f"  {option} " in usage:
                yield [*name.split(), *rest, option, place]
    yield ["build", "--out", theirs]
    yield ["build", "--set", f"public={theirs}"]
    yield ["build", "docs.yaml", "--cache-dir", "cache", "--remote-cache-write", "--remote-cache", theirs]
    yield ["mirrors", "export", theirs, "docs.yaml"]
    if (theirs / "image.lock").exists():
        yield ["init", theirs]
        yield ["image", "lock", theirs / "image.yaml"]


@pytest.mark.parametrize("in_the_way", [True, False])
def test_no_option_of_any_command_harms_a_folder_of_the_users(project, tmp_path, in_the_way):
    project.write_extension()
    project.recipe("""
        python: [3.12]
        source: {path: src}
        vars: {public: public}
        publish: {dir: "${{ public }}", keep: 1}
        """)
    image = small_image().write_archive(tmp_path / "image.tar")
    step = "{run: echo page > $OUT/page; echo made, export: true}"
    project.write("docs.yaml", f"name: docs\nimage: {image}\nsteps: {{docs: {step}}}\n")
    project.build("--report-dir", "shard")
    (wheel,) = project.wheels()

    theirs = tmp_path / "theirs"
    write(theirs, dict.fromkeys([*BESIDE, *([*IN_THE_WAY, wheel.name] if in_the_way else [])], "mine\n"))
    if in_the_way:
        shutil.copy(ROOT / "containers/manylinux2014.yaml", theirs / "image.yaml")
    for path in theirs.rglob("*"):
        os.utime(path, (0, 0))
    before = state_of(theirs)

    refused = set()
    for command in writing_commands(project, theirs, wheel):
        run = project.run(*command, expect=None if in_the_way else 0)
        assert before.items() <= state_of(theirs).items(), command
        if run.code != 0:
            assert str(theirs) in run.text, command
            refused.add(command[-2])
    options = {"--out", "--report-dir", "--cache-dir", "--state-dir", "--lock", "--set", "init", "lock"}
    assert refused == (options if in_the_way else set())
    assert in_the_way or not (theirs / ".gitignore").exists()


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("index.html", "--report-dir"),
        ("demo.used.lock", "--report-dir"),
        ("docs", "--out"),
        ("v1/api.py", "--cache-dir"),
        ("history.sqlite", "--state-dir"),
    ],
)
def test_a_file_in_the_way_is_named_before_anything_runs(small, name, option):
    small.exports("echo page > page")
    path = small.write(f"theirs/{name}", "mine")
    if name.endswith(".sqlite"):
        path.unlink()
        with closing(sqlite3.connect(path)) as database:
            database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE visits (url)")
    before = state_of(small.path)
    run = small.build(option, "theirs", expect=2)
    assert f"theirs/{name} is in the way" in run.err and option in run.err
    assert run.out == "" and state_of(small.path) == before


def test_only_the_saved_locks_and_logs_of_the_last_run_are_cleared(small):
    small.exports("echo made")
    small.build()
    reports = small.path / "wheelworks-report"
    shutil.copy(reports / "demo.used.lock", reports / "night-212.used.lock")
    small.write("wheelworks-report/logs/console.log", "mine")
    small.write("wheelworks.yaml", small.read("wheelworks.yaml").replace("name: demo", "name: renamed"))
    small.build()
    assert sorted(path.name for path in reports.glob("*.lock")) == [
        "night-212.used.lock",
        "renamed.used.lock",
    ]
    assert [path.name for path in reports.glob("logs/*.log")] == ["console.log"]


def test_an_export_replaces_the_last_one_without_the_cache_and_spares_the_rest(small):
    small.exports("mkdir -p folder/deep old; touch folder/deep/f old/f file edited; ln -s old link")
    small.build()
    small.write("wheelhouse/docs/old/mine", "mine")
    small.write("wheelhouse/docs/edited", "mine")
    for folder in (small.cache, small.state, small.path / "wheelworks-report"):
        shutil.rmtree(folder)
    small.exports("mkdir file link; touch folder file/f link/f")
    small.build()
    assert visible(small.docs) == {
        "folder": b"",
        "file/f": b"",
        "link/f": b"",
        "old/mine": b"mine",
        "edited": b"mine",
    }


@pytest.mark.parametrize("kind", ["edited", "new", "link to a folder"])
def test_an_export_that_meets_a_file_of_the_users_changes_nothing(small, kind):
    small.exports("echo 1 > a; echo 1 > z; echo 1 > stale")
    small.build()
    if kind == "link to a folder":
        (small.docs / "sub").symlink_to(small.write("elsewhere/f", "mine").parent)
    else:
        small.write("wheelhouse/docs/" + ("z" if kind == "edited" else "sub/f"), "mine")
    before = state_of(small.docs)
    small.exports("mkdir sub; echo 2 > a; echo 2 > z; echo 2 > sub/f")
    assert "is in the way" in small.build(expect=2).out
    assert state_of(small.docs) == before


def test_a_file_of_the_users_stays_theirs_although_an_export_had_the_same(small):
    small.write("docs/page", "same\n")
    small.exports("echo same > page")
    small.build("--out", ".")
    small.exports("echo other > other")
    small.build("--out", ".")
    assert visible(small.path / "docs") == {"page": b"same\n", "other": b"other\n"}


@pytest.mark.parametrize("lost", ["wheelworks-report", "../project-state"])
def test_an_export_from_before_ledgers_is_known_by_the_report_or_the_history(small, lost):
    small.exports("echo ${{ v }} > page; echo > page-${{ v }}")
    small.build()
    (small.path / "wheelhouse/.gitignore").unlink()
    for folder in ("wheelhouse/.wheelworks-exports", small.cache, lost):
        shutil.rmtree(small.path / folder)
    small.build("--set", "v=2")
    assert visible(small.docs) == {"page": b"2\n", "page-2": b"\n"}
    small.build("--set", "v=2")
    assert (small.path / "wheelhouse/.gitignore").exists()


def test_an_export_from_before_ledgers_is_known_by_its_note_in_the_cache(small):
    small.exports("echo ${{ v }} > page; ln -s page-${{ v }} link")
    output = small.build().steps["demo/docs"]["output"]
    note = small.cache / "v1/areas/exports" / hashlib.sha256(f"{small.docs}/".encode()).hexdigest()
    note.parent.mkdir()
    shutil.copy(small.cache / "v1/blobs" / output[:2] / output, note)
    for folder in ("wheelhouse/.wheelworks-exports", "wheelworks-report", small.state):
        shutil.rmtree(small.path / folder)
    small.build("--set", "v=2")
    assert visible(small.docs) == {"page": b"2\n", "link": "page-2"}


MANY_FILES = "for i in {1..200}; do echo ${{ v }} > f$i; done; echo ${{ v }} > only-${{ v }}"


def test_two_runs_in_one_folder_leave_the_export_and_the_reports_of_one(small):
    small.exports(MANY_FILES)
    for _ in range(4):
        small.build("--set", "v=3")
        for process in [small.start("build", "--set", f"v={v}") for v in (1, 2)]:
            small.finish(process)
        files = visible(small.docs)
        assert len(files) == 201 and len(set(files.values())) == 1
        number = json.loads(small.read("wheelworks-report/report.json"))["run"]
        assert f"<title>Run {number} " in small.read("wheelworks-report/index.html")


def test_a_killed_export_mixes_nothing_and_the_next_one_finishes_it(small):
    small.exports(MANY_FILES)
    small.build()
    moments = random.Random(1)
    for marker in ["docs/.wheelworks-draft.tmp", ".wheelworks-exports/*.next"] * 3:
        process = small.start("build", "--set", "v=2")
        while process.poll() is None and not any((small.path / "wheelhouse").glob(marker)):
            pass
        time.sleep(moments.uniform(0, 0.01))
        process.send_signal(signal.SIGKILL)
        small.finish(process, expect=None)
        assert len(set(visible(small.docs).values())) <= 1
        small.build()
        assert list(state_of(small.docs).values()) == [b"1\n"] * 201


@pytest.mark.parametrize("slow_command", ["fetch", "lock"])
def test_two_runs_in_one_folder_lose_no_pin(small, service, slow_command):
    archive = reply(200, layer(file("top/f")))
    go_on = threading.Event()
    service.serve("/1.tar", lambda handler: go_on.wait(60) and archive(handler))
    service.serve("/2.tar", archive)
    steps = {f"s{v}": {"run": "true", "source": {"url": f"{service.url}/{v}.tar"}} for v in (1, 2)}
    small.exports("true")
    head = small.read("wheelworks.yaml").split("steps:")[0]
    for name, step in steps.items():
        small.write(f"{name}.yaml", f"{head}steps: {json.dumps({name: step})}")

    slow = small.start(slow_command, "s1.yaml", "--lock", "both.lock")
    wait_until(lambda: service.requests, "the first run to have read the lock")
    small.run("fetch", "s2.yaml", "--lock", "both.lock")
    go_on.set()
    small.finish(slow)
    for name in steps:
        small.build(f"{name}.yaml", "--lock", "both.lock", "--locked")


def test_a_wheel_is_replaced_only_if_wheelworks_wrote_it(demo):
    demo.build()
    (wheel,) = demo.wheels()
    # Nothing but the wheel itself is left to go by.
    first = shutil.copy(wheel, demo.write(f"copies/{OTHER_WHEEL}", "mine").parent)
    demo.write("src/new.txt", "")
    demo.build("--out", "copies")
    assert "new.txt" in zipfile.ZipFile(first).namelist()
    assert sorted(os.listdir(demo.path / "copies")) == [wheel.name, OTHER_WHEEL]
    for epoch in ("1700000000", "1800000000"):
        demo.run("repair", wheel, "--out", "repaired", env={"SOURCE_DATE_EPOCH": epoch})

    # The same members in the same order, as a backend would write them.
    (repaired,) = demo.wheels("repaired")
    with zipfile.ZipFile(repaired) as ours, zipfile.ZipFile(wheel, "w") as theirs:
        for member in ours.infolist():
            theirs.writestr(member, ours.read(member), compresslevel=1)
    before = wheel.read_bytes()
    repaired.write_bytes(before)
    assert f"{wheel.name} is in the way" in demo.build(expect=2).out
    assert f"{repaired.name} is in the way" in demo.run("repair", first, "--out", "repaired", expect=2).err
    assert wheel.read_bytes() == repaired.read_bytes() == before


def test_an_expired_set_loses_only_what_was_published(demo):
    demo.write("wheelworks.yaml", demo.read("wheelworks.yaml") + "publish: {dir: public, keep: 1}\n")
    demo.build()
    first = (demo.path / "public/latest").resolve()
    (first / "wheel.asc").write_text("a signature")
    demo.write("src/new.txt", "")
    assert "what wheelworks did not write is still there" in demo.build().out
    assert os.listdir(first) == ["wheel.asc"]

    (demo.path / "public/latest").unlink()
    (demo.path / "public/latest").symlink_to("/not/mounted/today")
    assert "public/latest is in the way" in demo.build(expect=3).err


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize("option", ["--out", "--report-dir", "--cache-dir", "--state-dir"])
def test_a_folder_that_is_written_in_hides_no_source(small, option, in_git):
    small.exports(
        "shopt -s globstar dotglob; cd $SOURCE; echo src/** > $OUT/seen",
        source={"path": ".", "history": False},
    )
    write(small.path, {"src/pkg/a.py": "", "src/b.py": ""})
    if in_git:
        commit(small.path)
    small.write("src/untracked.py", "")
    seen = "src/docs/seen" if option == "--out" else "wheelhouse/docs/seen"
    for is_first in (True, False):
        run = small.build(option, "src")
        assert small.read(seen).split() == ["src/", "src/b.py", "src/pkg", "src/pkg/a.py", "src/untracked.py"]
        assert is_first or run.total("changed") == 0


@pytest.mark.parametrize(
    "folders", [("wheelhouse", "wheelworks-report"), ("out", "out"), ("out", "out/reports"), ("ready", "a/b")]
)
def test_the_output_and_report_folders_ignore_themselves(small, folders):
    small.exports("echo page > page", source={"path": ".", "history": False})
    small.run("lock")
    commit(small.path)
    (small.path / "ready").mkdir()
    small.build("--out", folders[0], "--report-dir", folders[1])
    small.run("report", "--report-dir", "again")
    assert git(small.path, "status", "--porcelain") == ""
    # Nor does a run with other folders take these for source.
    run = small.build("--out", "next")
    assert "warning" not in run.out and "demo/docs" not in run.changed
