"""--prune removes the wheels that a good run has replaced, and nothing else."""

from support.quick_nightly import QUICK_NIGHTLY, quick_source, write_quick_nightly


def versions(project, name="demo"):
    return [wheel.name.split("-")[1] for wheel in project.wheels() if wheel.name.startswith(name)]


def test_only_a_good_run_prunes_and_only_what_the_note_has_named(project):
    write_quick_nightly(project)
    for name, content in quick_source("heron").items():
        project.write(f"heron/{name}", "").write_bytes(content)
    heron = QUICK_NIGHTLY.replace("src", "heron").replace("public", "other")
    project.write("heron.yaml", "name: heron\nimage: manylinux2014" + heron)
    project.build("wheelworks.yaml", "heron.yaml", "--date", "20300101")
    assert (project.path / "public/latest").resolve().name == "2030-01-01"
    named = project.build("--date", "20300102").out
    assert "older wheels, which --prune removes: demo-1.0.dev20300101-py3-none-any.whl\n" in named

    project.write("wheelhouse/demo-0.9-py3-none-any.whl", "the user's")
    project.write("src/state", "error: broken")
    project.build("--date", "20300103", "--prune", expect=1)
    project.write("src/state", "")
    project.build("--date", "20300103", "--prune", "--only", "build")
    assert "nothing is pruned" in project.build("--date", "20300103", "--prune", "--no-test").out
    quarantined = '{run: "false", quarantine: {reason: flaky}}'
    project.recipe(QUICK_NIGHTLY.replace('{run: "true", when: false}', quarantined))
    assert "a failure was ignored" in project.build("--date", "20300103", "--prune").out
    assert len(versions(project)) == 4

    project.recipe(QUICK_NIGHTLY)
    project.build("--date", "20300104", "--prune")
    assert versions(project) == ["0.9", "1.0.dev20300104"]
    assert versions(project, "heron") == ["1.0.dev20300101"]


def test_another_jobs_wheels_stay(project):
    write_quick_nightly(project)
    project.write("stable.yaml", project.read("wheelworks.yaml"))
    project.build("stable.yaml", "--date", "20300101")
    project.build("--date", "20300102")
    assert "this job made them: demo-1.0.dev20300101" in project.build("--date", "20300103", "--prune").out
    assert versions(project) == ["1.0.dev20300101", "1.0.dev20300103"]


def test_an_input_of_the_run_stays(project):
    write_quick_nightly(project)
    project.build("--date", "20300101")
    project.build("--date", "20300102")
    baseline = project.wheels()[0].relative_to(project.path)
    project.recipe(QUICK_NIGHTLY + f"steps: {{compare: {{source: {{path: {baseline}}}, run: 'true'}}}}")
    project.build("--date", "20300103", "--prune", "--only", "deliver")
    project.build("--date", "20300103", "--prune")
    assert versions(project) == ["1.0.dev20300101", "1.0.dev20300103"]


def test_a_shard_or_one_python_leaves_the_others_wheels(project):
    project.write_extension()
    project.recipe("""
        python: [3.12, 3.13]
        source: {path: src}
        build: {nightly: true}
        test: {run: "true", when: false}
    """)
    for shard in ("1/2", "2/2"):
        project.build("--date", "20300101", "--prune", "--shard", shard)
    assert len(project.wheels()) == 2
    assert "built only a part" in project.build("--date", "20300102", "--prune", "--python", "3.12").out
    assert len(project.wheels()) == 3
    project.build("--date", "20300102", "--prune")
    assert versions(project) == ["1.0.dev20300102"] * 2
