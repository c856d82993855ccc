"""What a build sees of the checkout around its source, and of what `prepare` did to it."""

import subprocess

import pytest

from support.checkouts import commit, members, write


def test_what_prepare_does_to_times_and_to_git_holds(project):
    project.write_extension("top/src")
    write(project.path / "top/src", {"input": "", "product": "", "aged": "", "notes": ""})
    commit(project.path / "top", "v1")
    checks = [
        "test input -nt product",
        "test aged -ot product",
        "test second -nt /project/first",
        'test "$(git describe --dirty)" = v2-dirty',
    ]
    project.recipe(f"""
        python: [3.12]
        cibuildwheel: true
        source: {{path: top/src}}
        prepare: |
          touch input /project/first
          touch -d 2001-01-01 aged
          sleep 0.05; touch second
          git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m next
          git -c user.name=a -c user.email=a@example.org tag -am next v2
          echo edited > notes
        build: {{before: {"; ".join(["set -x", *checks])}}}
        """)
    project.build()


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_backend_finds_the_ignore_rules_above_its_project(project, is_committed):
    top = project.path / "top"
    write(top, {".gitignore": "*.key"})
    commit(top)
    settings = """
        build-system = {requires = ["hatchling"], build-backend = "hatchling.build"}
        project = {name = "demo", version = "1"}
    """
    write(top / "a/b", {"pyproject.toml": settings, "demo/__init__.py": "", "demo/private.key": ""})
    if is_committed:
        commit(top)
    project.recipe("python: [3.12]\nsource: {path: top/a/b, include: '*'}\nsdist: true")
    project.build()
    assert members(project.wheels()[0]) == {"demo/__init__.py"}
    assert b".key" not in subprocess.check_output(["tar", "tf", project.path / "wheelhouse/demo-1.tar.gz"])
