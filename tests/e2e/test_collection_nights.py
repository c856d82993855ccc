"""A collection from night to night: its index, and its upgrades."""

import hashlib
import random
import sys
import zipfile

import pytest

from support.workshop import assert_well_formed, run

pytest_plugins = ["support.fetching"]


def installed(farm, *requirements, tool="uv"):
    """What an installer takes from `latest` alone."""
    target = farm.path.parent / f"installed-{len(list(farm.path.parent.glob('installed-*')))}"
    index = ("--index-url", (farm.path / "index/latest/simple").as_uri(), "--target", target)
    if tool == "uv":
        run(
            sys.executable,
            "-m",
            "uv",
            "pip",
            "install",
            "--no-cache",
            "--no-config",
            "--python",
            sys.executable,
            "--python-version=3.12",
            *index,
            *requirements,
        )
    else:
        platform = ("--python-version=3.12", "--only-binary=:all:", "--platform=manylinux2014_x86_64")
        run(sys.executable, "-m", "pip", "--isolated", "install", *platform, *index, *requirements)
    return dict(path.stem.split("-") for path in target.glob("*.dist-info"))


def test_the_index_is_whole_and_keeps_older_versions_once(farm):
    farm.index.pure("app", "1.0", "owl")
    farm.collection("app", "publish: {dir: index, keep: 2}")
    for night in (1, 2, 3):
        farm.index.compiled("owl", f"{night}.0")
        farm.build("--upgrade", "--date", f"2027010{night}")
    farm.build("--date", "20270103")
    assert sorted(path.name for path in farm.path.glob("index/2*")) == ["2027-01-02", "2027-01-03"]
    for tool in ("pip", "uv"):
        assert installed(farm, "app", tool=tool) == {"app": "1.0", "owl": "3.0"}
        assert installed(farm, "owl<3", tool=tool) == {"owl": "2.0"}
    page = farm.read("index/latest/simple/owl/index.html")
    assert (
        "owl-1.0" not in page and 'data-requires-python="&gt;=3.9"' in page and "data-core-metadata" in page
    )
    assert (farm.path / "index/latest/app-1.0-py3-none-any.whl").stat().st_nlink == 2

    farm.index.withdraw("owl", "3.0")
    farm.build("--upgrade", "--date", "20270104")
    assert installed(farm, "app")["owl"] == "2.0"
    farm.index.pure("app", "2.0")
    farm.collection("app", "publish: {dir: index, keep: 3}")
    farm.build("--upgrade", "--date", "20270105")
    assert installed(farm, "owl") == {"owl": "2.0"}


def test_a_rebuilt_wheel_gets_the_next_build_tag(farm):
    farm.index.compiled("owl", "1.0")
    farm.collection("owl", "publish: {dir: index, keep: 1}")
    tags = []
    for answer in (1, 2, 2, 1):
        farm.write("overrides/owl.yaml", f"build: {{env: {{CFLAGS: -DANSWER={answer}}}}}\n")
        farm.build()
        (wheel,) = farm.wheels("index/latest")
        tags.append(wheel.name.split("-")[2])
    assert tags == ["cp312", "1", "1", "2"]
    assert_well_formed(wheel)
    assert b"Build: 2" in zipfile.ZipFile(wheel).read("owl-1.0.dist-info/WHEEL")


def test_an_upgrade_takes_what_passes_and_names_the_release_that_breaks_another(farm):
    farm.index.pure("app", "1.0", "owl", "bat", "moth", code="from owl import hoot")
    for name in ("owl", "bat", "moth"):
        farm.index.compiled(name, "1.0", code="hoot = 1")
    farm.collection("app")
    farm.build()
    assert "Every pin is the newest" in farm.run("outdated").out
    farm.index.compiled("owl", "2.0")
    farm.index.compiled("bat", "2.0")
    before = farm.read("wheelworks.lock")
    assert farm.run("outdated").out == "bat  1.0 -> 2.0\nowl  1.0 -> 2.0\n"
    assert "owl 1.0 -> 2.0" in farm.build("--upgrade", expect=1).text.replace(":", "")
    assert farm.read("wheelworks.lock") == before

    held = farm.build("--upgrade", "--hold-back")
    assert "owl stays at 1.0, since with 2.0 demo/test-cp312 fails" in held.text
    assert farm.run("outdated").out == "owl  1.0 -> 2.0\n"
    farm.index.compiled("moth", "2.0")
    assert {name for name in farm.build("--upgrade=moth").changed if name.endswith("/build")} == {
        "demo/moth-cp312/build"
    }


@pytest.mark.parametrize("nights", [4, pytest.param(30, marks=pytest.mark.slow)])
def test_no_night_leaves_latest_unusable(farm, nights):
    chance = random.Random(5)
    names = ["owl", "bat", "moth"]
    farm.index.pure("app", "1.0", *names)
    good = {name: {"0.0"} for name in names}
    for name in names:
        farm.index.compiled(name, "0.0")
    farm.collection("app", "publish: {dir: index, keep: 3}")
    farm.build("--date", "20261231")
    faults = [{}, {"c": "no C"}, {"code": "import absent"}, {"builds_with": ["absent"]}]
    seen = {}
    for night in range(1, nights + 1):
        for name in chance.sample(names, 2):
            if chance.random() < 0.25 and farm.index.pages[name]:
                farm.index.withdraw(
                    name, list(farm.index.pages[name])[-1].split("-")[1].removesuffix(".tar.gz")
                )
                continue
            fault = chance.choice([{}, *faults])
            farm.index.compiled(name, f"{night}.0", *["absent"] * (chance.random() < 0.1), **fault)
            good[name] |= set() if fault else {f"{night}.0"}
        farm.build("--upgrade", "--hold-back", "--date", f"202701{night:02}")
        assert (farm.path / "index/latest").readlink().name == f"2027-01-{night:02}"
        versions = installed(farm, "app")
        assert all(versions[name] in good[name] for name in names)
        for wheel in farm.wheels("index/latest"):
            digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
            assert seen.setdefault(wheel.name, digest) == digest
    assert set(versions.values()) - {"0.0", "1.0"}


def test_a_release_that_needs_another_to_move_is_not_held_back(farm):
    for name in ("ant", "bee", "dog"):
        farm.index.pure(name, "1.0")
    farm.collection("ant, bee, dog")
    farm.build()
    for name, code in [("ant", "from dog import NEW"), ("bee", "import absent"), ("dog", "NEW = 1")]:
        farm.index.pure(name, "2.0", code=code)
    farm.build("--upgrade", "--hold-back")
    assert farm.run("outdated").out == "bee  1.0 -> 2.0\n"
