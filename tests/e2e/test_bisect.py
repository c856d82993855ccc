"""`bisect`, `build --bisect`, and the commits that a new failure lists."""

import re

import pytest

from support.indexes import PackageIndex
from support.sources import Repository

pytest_plugins = ["support.fetching"]

# A quick stand-in for a build: it fails with what the file `state` holds.
BUILD = """
python: [3.12]
build:
  run: |
    [ ! -s state ] || { echo "error: $(cat state)"; exit 1; }
    cp *.whl $OUT # @SALT@
"""


class History(Repository):
    def __init__(self, project, folder, top=""):
        super().__init__(folder)
        self.top = top
        wheel = PackageIndex.wheel_of("demo", "1.0")
        self.commit({f"{top}demo-1.0-py3-none-any.whl": wheel, f"{top}salt": project.salt.encode()})

    def add(self, subject, state=None):
        (self.folder / self.top / subject.replace(" ", "-")).write_text("")
        if state is not None:
            (self.folder / self.top / "state").write_text(state)
        self.git("add", "--all")
        self.git("commit", "--message", subject, f"--author=Zoë of {subject} <zoe@example.org>")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def upstream(project, tmp_path):
    """It has had one good night."""
    repository = History(project, tmp_path / "upstream")
    project.recipe(f"source: {{git: {repository.folder}, ref: main}}\npublish: {{dir: public}}{BUILD}")
    project.build()
    return repository


def probes_in(run):
    return int(re.search(r"found in (\d+) probe", run.out)[1])


@pytest.mark.parametrize(("guilty", "stretch"), [(23, range(0)), (47, range(25, 36))])
def test_one_of_sixty_commits_is_found_in_eight_probes(project, upstream, guilty, stretch):
    states = {n: "the fault" if n >= guilty else "another matter" * (n in stretch) for n in range(1, 61)}
    culprit = {number: upstream.add(f"change {number}", state) for number, state in states.items()}[guilty]
    night = project.build("--update", expect=1)
    assert "60 commits since then" in night.out
    commits = night.steps["demo/cp312/build"]["trend"]["commits"]
    assert len(commits) == 60
    assert f"{culprit[:12]} change {guilty} (Zoë of change {guilty})" in commits
    before = project.read("wheelworks.lock"), project.run("history").out, list(project.path.glob("public/*"))

    found = project.run("bisect")
    named = f"commit {culprit[:12]} (change {guilty}) broke it"
    assert named in found.out.splitlines()[-1]
    assert found.out.endswith(f"its author is Zoë of change {guilty} <zoe@example.org>\n")
    assert probes_in(found) <= 8
    assert ("skipped" in found.out) == bool(stretch)
    after = project.read("wheelworks.lock"), project.run("history").out, list(project.path.glob("public/*"))
    assert after == before
    assert named in project.build(expect=1).out


def test_a_merged_branch_after_a_forced_push_is_searched(project, upstream):
    upstream.add("dropped")
    project.build("--update")
    upstream.git("reset", "--hard", "HEAD~1")
    upstream.git("checkout", "-b", "side")
    for subject, state in [("side 1", None), ("side 2", "the fault"), ("side 3", None)]:
        upstream.add(subject, state)
    upstream.git("checkout", "main")
    upstream.add("main 1")
    upstream.git("merge", "side", "--message=merge")
    mail = project.build("--update", "--bisect", "--quiet", expect=1)
    assert "(side 2) broke it" in mail.out
    assert "its author is Zoë of side 2 <zoe@example.org>" in mail.out
    assert "(side 2) broke it" in mail.steps["demo/cp312/build"]["trend"]["bisection"]
    assert len(mail.text.splitlines()) <= 40


def test_a_folder_of_a_local_checkout_is_bisected_and_not_touched(project):
    checkout = History(project, project.path / "work", top="python/")
    project.recipe("source: {path: work/python}" + BUILD)
    project.build()
    for number in range(5):
        checkout.add(f"change {number}", "the fault" if number == 3 else None)
    project.write("work/python/notes", "mine")
    project.build(expect=1)
    before = (
        checkout.git("status", "--porcelain", "--branch"),
        checkout.git("reflog"),
        checkout.git("show-ref"),
    )
    assert "(change 3) broke it" in project.run("bisect", "build").out
    after = (
        checkout.git("status", "--porcelain", "--branch"),
        checkout.git("reflog"),
        checkout.git("show-ref"),
    )
    assert after == before

    checkout.add("mended", "")
    project.build()
    project.write("work/python/state", "a new fault")
    assert "an uncommitted change broke it" in project.build("--bisect", expect=1).out


def test_the_recipe_is_blamed_and_not_the_commits_beside_it(project, upstream):
    upstream.add("innocent")
    project.write("wheelworks.yaml", project.read("wheelworks.yaml").replace("cp *.whl", "nocp *.whl"))
    project.build("--update", expect=1)
    assert "the change to the recipe broke it" in project.run("bisect").out


def test_no_commit_is_blamed_for_a_flaky_step(project, upstream):
    # It passes every third time, whatever the commit.
    count = "$CACHES/count/@SALT@"
    flaky = f"  caches: [count]\n  before: echo >>{count}; (( $(wc -l <{count}) % 3 == 1 ))\n"
    project.write("wheelworks.yaml", project.read("wheelworks.yaml") + flaky)
    project.build()
    for number in range(6):
        upstream.add(f"change {number}")
    project.build("--update", expect=1)
    verdict = project.run("bisect", expect=1).out.splitlines()[-1]
    assert "flaky" in verdict
    assert "broke it," not in verdict


def test_the_time_limit_ends_it_and_the_mail_still_comes(project, upstream):
    project.write(
        "wheelworks.yaml", project.read("wheelworks.yaml") + "  before: '[ ! -f slow ] || sleep 600'\n"
    )
    project.build()
    upstream.add("slow")
    (upstream.folder / "slow").unlink()
    upstream.add("guilty", "the fault")
    mail = project.build("--update", "--bisect", "--bisect-timeout", "5s", "--quiet", expect=1)
    assert "bisect: stopped after 5" in mail.out
    assert "the fault" in mail.out


def test_one_of_ten_upgraded_packages_is_found(project, server, tmp_path):
    project.use_private_cache()
    index = PackageIndex(server, tmp_path)
    names = [f"part{number}" for number in range(10)]
    for name in names:
        index.add_wheel(name, "1.0")
    check = "pip list 2>/dev/null | grep '^part6 *1.0' || { echo 'error: part6 is too new'; false; }"
    project.recipe(f'python: [3.12]\nsteps:\n  use: {{each: python, requires: {names}, run: "{check}"}}\n')
    project.build(env=index.env)
    for name in names:
        index.add_wheel(name, "2.0")

    assert not project.build(env=index.env).changed
    project.build("--upgrade=part1,part2", env=index.env)
    assert re.findall(r"\[(\w+), 2.0,", project.read("wheelworks.lock")) == ["part1", "part2"]
    assert "no such package" in project.build("--upgrade=prat3", env=index.env, expect=2).err
    for name in ("part1", "part2"):
        index.add_wheel(name, "3.0")
    night = project.build("--upgrade", env=index.env, expect=1)
    assert "the constraint `part6==1.0` holds it back" in night.out
    found = project.run("bisect", env=index.env)
    assert "part6 1.0 -> 2.0 broke it" in found.out
    assert probes_in(found) <= 4
