"""Things that look alike, and must not be taken for the same."""

import os

from support.harness import Project

COUNTING = """
    steps:
      count:
        caches: [notes]
        export: true
        run: "echo NAME >> $CACHES/notes/@SALT@; cp $CACHES/notes/@SALT@ $OUT/who"
"""


def test_a_library_and_a_step_of_one_name_have_their_own_sources(project):
    project.write("a/who", "library @SALT@")
    project.write("b/who", "step @SALT@")
    project.recipe("""
        libraries: {part: {source: {path: a}, run: cp who $PREFIX}}
        steps: {part: {source: {path: b}, run: cp who $OUT, export: true}}
    """)
    project.build()
    assert project.read("wheelhouse/part/who") == project.read("b/who")


def test_projects_of_one_name_have_their_own_lasting_caches(project, tmp_path):
    for name, each in (("first", project), ("second", Project(tmp_path / "namesake"))):
        each.salt = project.salt
        each.recipe(COUNTING.replace("NAME", name))
        each.build()
        assert each.read("wheelhouse/count/who") == f"{name}\n"


def test_verify_builds_without_the_lasting_caches(project):
    project.recipe("""
        steps:
          s:
            caches: [c]
            export: true
            run: "test -e $CACHES/c/n || date +%N > $CACHES/c/n; cp $CACHES/c/n $OUT # @SALT@"
    """)
    assert "a second build gave different bytes" in project.run("verify", expect=1).text


def test_a_result_made_with_an_engine_option_is_no_hit_without_it(project):
    project.recipe('steps: {s: {export: true, run: "echo ${EXTRA:-plain} > $OUT/x # @SALT@"}}\n')
    options = [f"--engine-option={word}" for word in ("--setenv", "EXTRA", "changed")]
    assert project.build("--engine", "bwrap", *options).steps["demo/s"]["not_hermetic"]
    assert project.read("wheelhouse/s/x") == "changed\n"
    project.build()
    assert project.read("wheelhouse/s/x") == "plain\n"


def test_a_checkout_that_was_written_to_with_its_time_put_back_is_made_again(project):
    project.use_private_cache()
    recipe = """
        steps:
          made: {run: "echo right > $OUT/probe.txt"}
          used: {needs: [made], export: true, run: "cp $IN/made/probe.txt $OUT # ROUND"}
    """
    project.recipe(recipe)
    project.build()
    (file,) = project.cache.rglob("probe.txt")
    before = file.stat()
    file.chmod(0o644)
    file.write_text("wrong\n")
    file.chmod(before.st_mode)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    project.recipe(recipe.replace("ROUND", "again"))
    project.build()
    assert project.read("wheelhouse/used/probe.txt") == "right\n"
