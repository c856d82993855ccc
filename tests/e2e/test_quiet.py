"""No option hides a warning."""

from support.checkouts import commit, write


def test_quiet_says_a_warning_always_and_quiet_changes_says_it_once(project):
    write(project.path / "src", {".gitignore": "*.mo"})
    commit(project.path / "src")
    project.recipe("steps: {look: {source: {path: src}, run: ls}}")
    assert project.build("--quiet").text == ""
    write(project.path / "src", {"de.mo": ""})
    assert "warning: left out because git ignores them: de.mo" in project.build("--quiet=changes").err
    assert project.build("--quiet=changes").text == ""
    assert "de.mo" in project.build("--quiet").err
    write(project.path / "src", {"fr.mo": ""})
    assert "fr.mo" in project.build("--quiet=changes").err
