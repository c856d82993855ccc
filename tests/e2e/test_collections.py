"""A collection: the closure of some requirements, built from source and tested together."""

import io
import sys
import zipfile

import pytest
import yaml

from support.collection import project_files, wheel_of
from support.harness import ROOT
from support.workshop import run

pytest_plugins = ["support.fetching"]


def releases(built):
    return {
        row["package"]: (row["version"], row["origin"]) for row in built.report["release"] if row["wheel"]
    }


def test_the_closure_is_built_or_taken_and_then_locked(farm):
    farm.index.pure("app", "1.0", "owl<2", "bat; extra == 'more'", "seal; sys_platform == 'win32'")
    for name, version in [("owl", "1.0"), ("owl", "1.5"), ("owl", "2.0"), ("bat", "1.0")]:
        farm.index.compiled(name, version)
    farm.write("requirements.txt", "app[more]\nmoth; python_version < '3'\n")
    farm.write("limits.txt", "owl!=1.5\n")
    farm.run("init", "-r", "requirements.txt", "-c", "limits.txt")
    farm.write("wheelworks.yaml", farm.read("wheelworks.yaml") + "image: manylinux2014\npython: [3.12]\n")
    built = farm.build()
    assert releases(built) == {"app": ("1.0", "published"), "owl": ("1.0", "built"), "bat": ("1.0", "built")}
    assert len(farm.wheels()) == 3 and "3 packages are installed" in farm.log("requirements/test-cp312")
    assert not farm.build("--locked", "--offline").changed
    assert "the same bytes" in farm.build("--replay", "1").text


def test_from_source_builds_pure_packages_and_then_the_backends(farm):
    farm.index.pure("kit", "1.0")
    farm.index.pure("app", "1.0", builds_with=["kit"], files={"backend.py": "print('took', dir(kit))\n"})
    farm.collection("app")
    assert releases(farm.build()) == {"app": ("1.0", "published")}
    assert releases(farm.build("--from-source", "runtime")) == {"app": ("1.0", "built")}
    assert "IS_PUBLISHED" in farm.log("demo/app-cp312/build")
    farm.build("--from-source", "all")
    assert "took" in farm.log("demo/app-cp312/build") and "IS_PUBLISHED" not in farm.log(
        "demo/app-cp312/build"
    )


def test_a_cycle_is_shown_with_the_override_that_breaks_it(farm):
    farm.index.pure("hen", "1.0", builds_with=["egg"])
    farm.index.pure("egg", "1.0", builds_with=["hen"])
    farm.collection("hen")
    said = farm.build("--from-source", "all", expect=2).text
    assert "hen-cp312/build -> demo/egg-cp312/build -> " in said and "`published: true`" in said
    farm.write("overrides/egg.yaml", "published: true\n")
    farm.build("--from-source", "all")


def test_a_release_without_an_sdist_is_taken_only_if_that_is_asked_for(farm):
    farm.index.wheel("closed", "1.0", tag="cp312-cp312-manylinux2014_x86_64")
    farm.collection("closed")
    assert "closed 1.0 has no sdist" in farm.build(expect=1).text and not farm.wheels()
    farm.write("overrides/Closed.yaml", "published: true\n")
    assert releases(farm.build()) == {"closed": ("1.0", "published")}


def test_a_packages_own_settings_serve_and_its_override_wins(farm):
    settings = '[tool.cibuildwheel]\nenvironment = {CFLAGS = "-DANSWER=7"}\ntest-command = "exit 9"\n'
    for name in ("owl", "bat"):
        farm.index.compiled(name, "1.0", files={"pyproject.toml": settings})
    farm.write(
        "overrides/bat.yaml",
        "versions:\n  '<2': {build: {env: {CFLAGS: -DANSWER=8}}}\n  '>=2': {published: true}\n",
    )
    farm.write("overrides/olw.yaml", "published: true\n")
    farm.collection(
        "owl, bat", "test: {run: \"python -c 'import owl, bat; print(owl.answer(), bat.answer())'\"}"
    )
    assert "no package of the collection has these overrides: olw" in farm.build().text
    assert "7 8" in farm.log("demo/test-cp312")
    farm.write("overrides/owl.yaml", "upstream_tests: true\n")
    assert farm.build(expect=1).steps["demo/owl-cp312/test"]["status"] == "failed"
    farm.write("overrides/owl.yaml", "versions: {'>9': {biuld: {}}}\n")
    assert "overrides/owl.yaml:1" in farm.build(expect=2).err


def test_what_only_a_backend_knows_joins_the_closure(farm):
    for name in ("moth", "fern", "moss"):
        farm.index.pure(name, "1.0")
    farm.index.compiled("old", "1.0", form="1.1", files={"more": "Requires-Dist: moth\n"})
    farm.index.compiled("owl", "1.0")
    farm.write("overrides/more.patch", "--- /dev/null\n+++ b/more\n@@ -0,0 +1 @@\n+Requires-Dist: fern\n")
    farm.write("overrides/owl.yaml", "source: {patches: [more.patch]}\n")
    for path, text in project_files("fork", "3.0", "moss").items():
        farm.write(f"overrides/fork/{path}", text)
    farm.write("overrides/fork.yaml", "source: {path: fork}\n")
    farm.collection("old, owl, fork")
    assert set(releases(farm.build())) == {"old", "moth", "owl", "fern", "fork", "moss"}


def test_what_is_learned_for_one_package_leaves_the_others_alone(farm):
    farm.index.compiled("owl", "1.0", c="#include <yaml.h>\n")
    farm.index.compiled("bat", "1.0")
    farm.collection("owl, bat")
    built = farm.build("--learn", env=farm.conda)
    entries = yaml.safe_load(farm.read("wheelworks.lock"))["entries"]
    assert [each["key"]["owner"] for each in entries if "library yaml" in each.get("facts", {})] == ["owl"]
    assert len(releases(built)) == 2 and "curl" not in built.out


def test_a_failure_stops_the_publishing_but_no_other_package(farm):
    farm.index.compiled("owl", "1.0", c="this is no C")
    farm.index.compiled("bat", "1.0")
    farm.index.compiled("moth", "1.0", code="import absent")
    farm.collection("owl, bat", "publish: {dir: index}")
    failed = farm.build(expect=1)
    assert set(releases(failed)) == {"bat"} and "owl 1.0  cp312  missing" in failed.out
    farm.collection("moth, bat", "publish: {dir: index}")
    assert "cannot import moth of moth" in farm.build(expect=1).text
    assert not (farm.path / "index/latest").exists()
    farm.write("overrides/moth.yaml", "imports: []\n")
    farm.build()


def test_a_young_release_waits(farm):
    farm.index.compiled("owl", "1.0", builds_with=["kit"])
    farm.index.pure("kit", "1.0")
    for name in ("owl", "kit"):
        farm.index.pure(name, "2.0", uploaded="2999-01-01")
    farm.recipe("python: [3.12]\ncollection: {requires: [owl], min_age: 7d}")
    assert releases(farm.build())["owl"][0] == "1.0" and "kit-1.0" in farm.read("wheelworks.lock")


@pytest.mark.parametrize("file", ["uv.lock", "pylock.toml"])
def test_uvs_locks_give_their_versions_and_hashes(farm, file):
    farm.index.pure("app", "1.0", "owl")
    farm.index.compiled("owl", "1.0")
    farm.write(
        "pyproject.toml",
        '[project]\nname = "top"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["app"]\n',
    )
    index = ("--default-index", farm.index.env["PIP_INDEX_URL"], "--no-cache", "--no-config")
    run(sys.executable, "-m", "uv", "export", *index, "--no-emit-project", "-o", "pylock.toml", cwd=farm.path)
    farm.index.compiled("owl", "2.0")
    farm.recipe(f"python: [3.12]\ncollection: {{requirements: {file}}}")
    assert releases(farm.build()) == {"app": ("1.0", "published"), "owl": ("1.0", "built")}
    digest = farm.index.digests["owl-1.0.tar.gz"]
    assert digest in farm.read(file)
    farm.write(file, farm.read(file).replace(digest, "0" * 64))
    assert "owl" in farm.build(expect=2).text


def test_shards_share_the_packages_and_a_last_run_tests_them(farm, tmp_path):
    for name in ("owl", "bat", "moth"):
        farm.index.compiled(name, "1.0")
    farm.collection("owl, bat, moth")
    shares = [farm.build("--shard", f"{number}/2").changed for number in (1, 2)]
    assert sorted(sum(name.endswith("/build") for name in share) for share in shares) == [1, 2]
    last = farm.build()
    assert "demo/test-cp312" in last.changed and not any(name.endswith("/build") for name in last.changed)


def test_init_by_name_writes_the_start_of_an_override(farm):
    farm.index.compiled(
        "owl", "1.0", files={"pyproject.toml": '[tool.cibuildwheel]\nenvironment = {A = "1"}\n'}
    )
    text = farm.run("init", "--print", "pypi:owl", env=farm.conda).out
    assert "pypi: owl" in text and "A: 1" in text
    farm.write("overrides/owl.yaml", text.replace("A: 1", "CFLAGS: -DANSWER=5"))
    farm.collection("owl", "test: {run: \"python -c 'import owl; assert owl.answer() == 5'\"}")
    farm.build()
    assert "owl.py" in zipfile.ZipFile(farm.wheels()[0]).namelist()


def test_a_collections_options_need_one(project):
    project.recipe("steps: {a: {run: 'true'}}")
    assert "are for a collection" in project.build("--from-source", "all", expect=2).err
    assert "a file that exists" in project.build("-r", "absent.txt", expect=2).err
    project.recipe("source: {path: .}\ncollection: {requires: [six]}")
    assert "a collection takes no `source`" in project.build(expect=2).err


def test_a_path_is_known_by_its_projects_name(farm):
    farm.index.pure("bat", "1.0")
    for folder, name, needs in [("one/bat", "owl", ["bat"]), ("two/bat", "moth", [])]:
        for path, text in project_files(name, "1.0", *needs).items():
            farm.write(f"{folder}/{path}", text)
    farm.write("overrides/owl.yaml", "build: {env: {CFLAGS: -DANSWER=5}}\n")
    farm.collection(
        "./one/bat, ./two/bat", "test: {run: \"python -c 'import owl; assert owl.answer() == 5'\"}"
    )
    assert set(releases(farm.build())) == {"owl", "bat", "moth"}
    farm.write("overrides/owl.yaml", "versions: {'>=1': {build: {env: {A: b}}}}\n")
    assert "`versions` is for releases of the index" in farm.build(expect=2).text


def test_a_lock_gives_nothing_that_it_does_not_list(farm):
    for name in ("member", "bat", "moth"):
        farm.index.pure(name, "1.0")
    package = '[[package]]\nname = "{}"\nversion = "1.0"\nsource = {{ {} }}\ndependencies = [{}]\n'.format
    packages = [
        package("top", 'virtual = "."', '{ name = "member" }'),
        package("member", 'virtual = "member"', '{ name = "bat" }'),
        package("tools", 'virtual = "tools"', '{ name = "moth" }'),
        package("bat", 'registry = "index"', ""),
    ]
    farm.write("uv.lock", "version = 1\n" + "".join(packages))
    farm.recipe("python: [3.12]\ncollection: {requirements: uv.lock}")
    assert set(releases(farm.build())) == {"bat"}

    farm.write("owl-1.0.tar.gz", "changed")
    archive = f'archive = {{ path = "owl-1.0.tar.gz", hashes = {{ sha256 = "{"0" * 64}" }} }}'
    farm.write("pylock.toml", f'lock-version = "1.0"\n[[packages]]\nname = "owl"\n{archive}\n')
    assert "no longer has this hash" in farm.build("-r", "pylock.toml", "--python", "3.12", expect=2).text


def test_the_example_is_a_sound_recipe(project):
    assert "farm/" in project.run("plan", ROOT / "examples/collection").out


def test_a_shared_key_replaces_no_setting_of_a_package(farm):
    settings = '[tool.cibuildwheel]\nenvironment = {CFLAGS = "-DANSWER=7"}\n'
    farm.index.compiled("owl", "1.0", files={"pyproject.toml": settings})
    test = "test: {run: \"python -c 'import owl; assert owl.answer() == 7'\"}\n"
    farm.collection("owl", test + "build: {env: {CFLAGS: -O2}}")
    assert "`build.env.CFLAGS` would replace" in farm.build(expect=1).text
    farm.collection("owl", test + "build: {env: {OTHER: one}}")
    farm.write("overrides/owl.yaml", "cibuildwheel: true\n")
    farm.build()


def test_a_pinned_sdist_outlives_its_place_in_the_index(farm):
    farm.index.compiled("owl", "1.0")
    farm.collection("owl")
    farm.build()
    farm.index.withdraw("owl", "1.0")
    farm.index.wheel("owl", "1.0", tag="cp312-cp312-manylinux2014_x86_64")
    farm.index.pure("bat", "1.0")
    farm.collection("owl, bat")
    assert releases(farm.build())["owl"] == ("1.0", "built")


def test_a_tests_tool_does_not_make_up_for_an_undeclared_dependency(farm):
    farm.index.pure("owl", "1.0", "bat; extra == 'more'", code="import bat")
    farm.index.pure("bat", "1.0")
    farm.collection("owl", "test: {requires: [bat], run: 'true'}")
    assert "cannot import owl" in farm.build(expect=1).text
    farm.collection("'owl[more]===1.0'", "test: {requires: [bat], run: 'true'}")
    farm.build()


def test_modules_are_imported_as_a_new_python_finds_them(farm):
    content = io.BytesIO(wheel_of("owl", "1.0", code="import inner"))
    with zipfile.ZipFile(content, "a") as wheel:
        wheel.writestr("owl.pth", "owl-lib\n")
        wheel.writestr("owl-lib/inner.py", "")
    farm.index.upload("owl-1.0-py3-none-any.whl", content.getvalue(), "2020-01-01")
    farm.collection("owl")
    farm.build()
