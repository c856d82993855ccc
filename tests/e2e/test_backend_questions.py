"""What only a project's build backend knows: more build requirements, and the wheel's dependencies."""

import pytest

from support.checkouts import commit
from support.harness import TINY_BACKEND, TINY_PYPROJECT

HOOKS = """
def get_requires_for_build_wheel(config_settings=None):
    return REQUIRES

def prepare_metadata_for_build_wheel(folder, config_settings=None):
    for name in REQUIRES:
        __import__(name)
    os.mkdir(f"{folder}/demo.dist-info")
    with open(f"{folder}/demo.dist-info/METADATA", "w") as metadata:
        metadata.write("Metadata-Version: 2.1\\nName: demo\\nVersion: 1.0\\nRequires-Dist: " + DEPENDENCY)
    return "demo.dist-info"
"""


def write_project(project, requires, dependency):
    project.write_extension()
    project.write("src/pyproject.toml", TINY_PYPROJECT + 'dynamic = ["dependencies"]\n')
    project.write(
        "src/backend.py", TINY_BACKEND + HOOKS.replace("REQUIRES", requires).replace("DEPENDENCY", dependency)
    )
    project.recipe(
        "python: [3.12]\nsource: {path: src}\ntest: {run: python -c 'import demo; import iniconfig'}\n"
    )


@pytest.mark.parametrize(
    ("requires", "questions"), [("[]", {"requirements"}), ("['six']", {"requirements", "dependencies"})]
)
def test_dependencies_reach_the_test_and_cost_a_step_only_in_a_new_environment(project, requires, questions):
    write_project(project, requires, "'iniconfig'")
    run = project.build()
    assert {name.split("/ask-")[1] for name in run.steps if "/ask-" in name} == questions
    assert len(project.wheels()) == 1


def test_a_backend_that_cannot_name_the_dependencies_fails_that_question(project):
    write_project(project, "[]", "undefined")
    run = project.build(expect=1)
    assert "FAILED demo/cp312/ask-dependencies" in run.out
    assert "NameError" in run.out


def test_an_answer_follows_a_file_that_the_backend_never_opens(project):
    write_project(project, "[]", "('six' if os.path.getsize('flag') else 'iniconfig')")
    project.write("src/flag", "")
    project.build()
    project.write("src/flag", "on")
    assert "No module named 'iniconfig'" in project.build(expect=1).out


def test_an_answer_follows_the_libraries_and_is_in_no_lock(project):
    write_project(project, "[]", "('six' if os.path.exists('/build/prefix/have') else 'iniconfig')")
    commit(project.path / "src")
    recipe = project.read("wheelworks.yaml").replace("path: src", "git: src")
    project.write("wheelworks.yaml", recipe)
    project.build()
    assert "asked for" not in project.read("wheelworks.lock")
    project.write("wheelworks.yaml", recipe + "libraries: {x: {run: touch $PREFIX/have}}\n")
    assert "is out of date for: cp312 test requirements" in project.build("--locked", expect=2).text
    assert "No module named 'iniconfig'" in project.build(expect=1).out


UNTIDY_HOOK = """
def get_requires_for_build_wheel(config_settings=None):
    import atexit
    os.mkdir("busy")
    atexit.register(os.rmdir, "busy")
    return []
"""


def test_one_hook_has_tidied_up_before_the_next_is_called(project):
    write_project(project, "[]", "('six' if os.path.exists('busy') else 'iniconfig')")
    project.write("src/backend.py", project.read("src/backend.py") + UNTIDY_HOOK)
    assert "demo/cp312/ask-dependencies" not in project.build().steps


def test_a_wheel_that_pip_refuses_fails_its_test(project):
    write_project(project, "[]", "'iniconfig'")
    backend = project.read("src/backend.py")
    project.write("src/backend.py", backend.replace("Name: demo", "Requires-Python: <3\\nName: demo"))
    run = project.build(expect=1)
    assert "FAILED demo/cp312/test" in run.out
    assert "requires a different Python" in run.out
