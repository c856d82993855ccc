"""Requirements that are no wheels of an index: sdists, paths, repositories, and other recipes of the run."""

import pytest

from support.checkouts import commit
from support.indexes import PackageIndex
from support.locks import Lock
from support.sources import Repository, tar_of
from support.workshop import members

pytest_plugins = ["support.fetching"]

# A pure project that tells where its backend ran.
BACKEND = """\
import os, socket, zipfile

def get_requires_for_build_wheel(config_settings=None):
    open({mark!r}, "w") if os.path.isdir(os.path.dirname({mark!r})) else None
    return []

def build_wheel(folder, config_settings=None, metadata_directory=None):
    values = [__import__(name).VALUE for name in {build_needs!r}]
    file, info = "{name}-{version}-py3-none-any.whl", "{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {{each}}\\n" for each in {needs!r})
    with zipfile.ZipFile(os.path.join(folder, file), "w") as wheel:
        wheel.writestr("{name}.py", f"VALUE = {value!r} + {{''.join(values)!r}}  # {salt}")
        head = "Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}\\n"
        wheel.writestr(info + "/METADATA", head + needs)
        wheel.writestr(info + "/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(info + "/RECORD", "")
    return file
"""
PYPROJECT = """\
[build-system]
requires = {build_needs!r}
build-backend = "backend"
backend-path = ["."]
[project]
name = "{name}"
version = "{version}"
dependencies = {needs!r}
"""


def files_of(project, name, value="", version="1.0", needs=(), build_needs=()):
    facts = {"name": name, "value": value or name, "version": version, "salt": project.salt}
    facts |= {"needs": list(needs), "build_needs": list(build_needs), "mark": str(project.path / "escaped")}
    return {"backend.py": BACKEND.format(**facts), "pyproject.toml": PYPROJECT.format(**facts)}


def write_folder(project, name, **facts):
    for file, text in files_of(project, name, **facts).items():
        project.write(f"{name}/{file}", text)


def write_sibling(project, name, keys="", **facts):
    write_folder(project, name, **facts)
    head = f"name: {name}-recipe\nimage: manylinux2014\npython: [3.12]\nsource: {{path: {name}}}\n"
    return project.write(f"{name}.yaml", head + keys).name


def sdist_of(project, name, **facts):
    files = files_of(project, name, **facts)
    return tar_of({f"{name}/{file}": text.encode() for file, text in files.items()})


def use(project, requirements, modules):
    script = f"python -c 'import {', '.join(modules)}; print({', '.join(f'{m}.VALUE' for m in modules)})'"
    step = f"    each: python\n    requires: {requirements!r}\n    run: {script}\n"
    project.recipe(f"python: [3.12]\nsteps:\n  use:\n{step}")


@pytest.fixture
def index(project, server, tmp_path):
    project.use_private_cache()
    return PackageIndex(server, tmp_path)


def test_sdists_are_built_in_the_sandbox_and_pinned(project, index):
    index.add_wheel("top", "1.0", "old<2")
    index.add_wheel("leaf", "1.0")
    index.add("old", "old-2.0.tar.gz", sdist_of(project, "old", version="2.0", value="too new"))
    index.add("old", "old-1.0.tar.gz", sdist_of(project, "old", needs=["leaf"], build_needs=["older"]))
    index.add("older", "older-1.0.tar.gz", sdist_of(project, "older"))
    use(project, ["top"], ["old"])
    project.build(env=index.env)
    assert project.log("demo/cp312/use") == "oldolder\n"
    assert not (project.path / "escaped").exists()
    lock = project.read("wheelworks.lock")
    assert all(file in lock for file in ("old-1.0.tar.gz", "older-1.0.tar.gz", "leaf-1.0-py3-none-any.whl"))
    assert not project.build("--locked", "--offline").changed

    # Another recipe builds nothing again.
    project.write("wheelworks.yaml", project.read("wheelworks.yaml").replace("name: demo", "name: other"))
    assert not project.build("--locked", "--offline").changed


def test_a_url_among_a_wheels_dependencies_runs_nothing_on_the_host(project, index):
    url = index.server.serve("/hidden-1.0.tar.gz", sdist_of(project, "hidden"))
    index.add_wheel("top", "1.0", f"hidden @ {url}")
    use(project, ["top"], ["top"])
    assert "name it among the recipe's own `requires`" in project.build(env=index.env, expect=1).out
    assert not (project.path / "escaped").exists()


def test_paths_repositories_and_urls_are_built(project, index, tmp_path):
    write_folder(project, "near")
    repository = Repository(tmp_path / "far")
    files = {f"sub/{file}": text.encode() for file, text in files_of(project, "far").items()}
    commit = repository.commit(files)
    url = index.server.serve("/packed-1.0.tar.gz", sdist_of(project, "packed"))
    places = ["./near", f"far @ git+file://{repository.folder}@main#subdirectory=sub", f"packed @ {url}"]
    use(project, places, ["near", "far", "packed"])
    project.build(env=index.env)
    assert project.log("demo/cp312/use") == "near far packed\n"
    assert commit in project.read("wheelworks.lock")

    write_folder(project, "near", value="edited")
    project.build("--locked", "--offline")
    assert project.log("demo/cp312/use") == "edited far packed\n"
    assert not (project.path / "escaped").exists()


def test_a_place_with_another_project_or_an_unchecked_hash_is_refused(project, index):
    url = index.server.serve("/packed-1.0.tar.gz", sdist_of(project, "packed"))
    for requirement, cause in (
        (f"other @ {url}", "leads to packed-1.0"),
        (f"{url}#md5=00", "ignored-setting"),
    ):
        use(project, [requirement], ["packed"])
        assert cause in project.build(env=index.env, expect=2).text


def test_pins_hold_while_own_wheels_come_and_go(project, index):
    index.add_wheel("leaf", "1.0")
    index.add("old", "old-1.0.tar.gz", sdist_of(project, "old"))
    write_folder(project, "near")
    for more in ([], ["./near"], ["./near", "old"], ["old"]):
        use(project, ["leaf", *more], ["leaf"])
        project.run("lock", env=index.env)
        assert "leaf-1.0" in project.read("wheelworks.lock")
        assert "leaf-2.0" not in project.read("wheelworks.lock")
        index.add_wheel("leaf", "2.0")


def test_a_new_question_leaves_the_pin_of_one_with_the_same_key(project, index, tmp_path):
    repositories = {name: Repository(tmp_path / name) for name in ("early", "late")}
    places, commits = {}, {}
    for name, repository in repositories.items():
        files = {f"sub/{file}": text.encode() for file, text in files_of(project, name).items()}
        commits[name] = repository.commit(files)
        places[name] = f"git+file://{repository.folder}@main#subdirectory=sub"
    use(project, [places["late"]], ["late"])
    project.run("lock", env=index.env)
    repositories["late"].commit({"moved": b""})
    use(project, list(places.values()), list(places))
    project.run("lock", env=index.env)
    assert all(commit in project.read("wheelworks.lock") for commit in commits.values())


def test_a_recipes_wheel_comes_before_the_index_and_its_changes_rebuild(project, index):
    index.add_wheel("base", "9.0")
    index.add_wheel("middle", "1.0", "base")
    show = "test: {requires: [%s], run: \"python -c 'import %s; print(%s.VALUE)'\"}\n"
    # Each needs the other's wheel, though only one of them to build.
    recipes = [
        write_sibling(project, "top", show % ("middle", "base", "base"), build_needs=["base"]),
        write_sibling(project, "base", show % ("top", "top", "top")),
    ]
    project.build(*recipes, env=index.env)
    assert project.log("top-recipe/cp312/test") == "base\n"
    assert project.log("base-recipe/cp312/test") == "topbase\n"

    write_folder(project, "base", value="edited", version="1.1")
    assert "top-recipe/cp312/build" in project.build(*recipes, "--locked", "--offline").changed
    assert project.log("base-recipe/cp312/test") == "topedited\n"


def test_the_index_serves_with_a_warning_where_a_recipe_cannot(project, index):
    index.add_wheel("base", "9.0")
    top = write_sibling(project, "top", "test: {requires: [base>=2], run: 'true'}\n")
    base = write_sibling(project, "base")
    assert "its version 1.0 does not meet base>=2" in project.build(top, base, env=index.env).out

    # Once the other recipe can serve, --locked does not choose the older build.
    write_folder(project, "base", version="2.0")
    assert "wheelworks lock" in project.build(top, base, "--locked", env=index.env, expect=2).text


def test_a_requirement_for_another_python_does_not_rule_out_a_recipes_wheel(project, index):
    index.add_wheel("base", "9.0")
    requires = ["base<1; python_version < '3.9'", "base>=1; python_version >= '3.9'"]
    test = f"test: {{requires: {requires!r}, run: \"python -c 'import base; print(base.VALUE)'\"}}\n"
    project.build(write_sibling(project, "top", test), write_sibling(project, "base"), env=index.env)
    assert project.log("top-recipe/cp312/test") == "base\n"


def test_a_cycle_is_shown(project):
    recipes = [write_sibling(project, one, build_needs=[other]) for one, other in ["ab", "ba"]]
    cycle = "a-recipe/cp312/build -> b-recipe/cp312/build -> a-recipe/cp312/build"
    assert cycle in project.build(*recipes, expect=2).err


def test_a_recipe_whose_source_is_broken_holds_up_no_other(project):
    good = write_sibling(project, "good", "test: {requires: [six], run: 'true'}\n")
    bad = write_sibling(project, "bad")
    project.write("bad/pyproject.toml", "[")
    project.build(good, bad, expect=1)
    assert [wheel.name for wheel in project.wheels()] == ["good-1.0-py3-none-any.whl"]


def test_an_entry_left_from_before_an_upgrade_downgrades_nothing(project, index):
    index.add_wheel("leaf", "1.0")
    write_folder(project, "one")
    write_folder(project, "two")
    use(project, ["leaf"], ["leaf"])
    project.run("lock", env=index.env)
    index.add_wheel("leaf", "2.0")
    use(project, ["leaf", "./one"], ["one"])
    project.build("--upgrade", env=index.env)
    index.add_wheel("leaf", "3.0")
    use(project, ["leaf", "./one", "./two"], ["leaf"])
    project.run("lock", env=index.env)
    assert [file[:2] for file in Lock.of(project).files(purpose="use step")] == [["leaf", "2.0"]]


def test_a_build_beside_another_recipe_keeps_the_pins_for_the_first(project, index):
    for name in ("core", "util"):
        index.add_wheel(name, "1.0")
    app = write_sibling(project, "app", "test: {run: 'true'}\n", needs=["core", "util"])
    project.build(app, write_sibling(project, "core"), env=index.env)
    project.build(app, write_sibling(project, "util"), env=index.env)
    project.build(app, "core.yaml", "--locked", "--offline")


def test_two_places_for_one_project_must_give_one_wheel(project, index):
    write_folder(project, "plug")
    write_folder(project, "top", needs=[f"plug @ file://{project.path}/plug"])
    use(project, ["./top", "./plug"], ["plug"])
    project.build(env=index.env)
    for file, text in files_of(project, "plug", value="forked").items():
        project.write(f"fork/{file}", text.replace("# ", "# {os.urandom(8).hex()} "))
    use(project, ["./fork", "plug @ ./fork"], ["plug"])
    project.build(env=index.env)
    use(project, ["./top", "./fork"], ["plug"])
    assert "two places give different wheels of plug" in project.build(env=index.env, expect=2).text


def test_a_recipe_publishes_only_once_the_recipe_that_it_uses_has_learned_all(project):
    probe = "steps: {probe: {run: \"sleep 3; echo '#include <yaml.h>' | gcc -E - >/dev/null\"}}\n"
    core = write_sibling(project, "core", probe)
    look = "values = [str(os.path.exists('/usr/include/yaml.h'))] + ["
    project.write("core/backend.py", project.read("core/backend.py").replace("values = [", look))
    app = write_sibling(project, "app", "publish: {dir: public}\n", build_needs=["core"])
    project.build(core, app, "--learn")
    (published,) = project.path.glob("public/[0-9]*/**/*.whl")
    assert b"coreTrue" in members(published)["app.py"]


def test_a_recipes_wheel_must_meet_every_requirement_on_it(project, index):
    index.add_wheel("core", "1.0")
    write_folder(project, "core", version="2.0")
    head = "python: [3.12]\nimage: manylinux2014\n"
    project.write("core.yaml", head + "name: core\nsource: {path: core}\n")
    project.recipe(
        "python: [3.12]\nsteps: {use: {each: python, requires: [core>=1, core==1.0], run: 'true'}}"
    )
    assert "does not meet core==1.0" in project.build("core.yaml", "wheelworks.yaml", env=index.env).text


def test_a_failure_names_the_commit_of_the_recipe_whose_wheel_it_used(project):
    project.write_extension("up")
    commit(project.path / "up")
    project.write("core.yaml", "name: demo\npython: [3.12]\nimage: manylinux2014\nsource: {git: ./up}\n")
    step = "{each: python, requires: [demo], run: python -c 'import demo; assert demo.answer() == 42'}"
    project.recipe(f"name: app\npython: [3.12]\nsteps: {{use: {step}}}")
    project.build("core.yaml", "wheelworks.yaml")
    project.write("up/demo.c", project.read("up/demo.c").replace("(42)", "(41)"))
    breaking = commit(project.path / "up")
    failed = project.build("core.yaml", "wheelworks.yaml", "--update", expect=1)
    assert breaking[:7] in failed.out.partition("FAILED")[2]
