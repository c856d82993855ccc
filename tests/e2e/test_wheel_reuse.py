"""One wheel serves later Pythons where cibuildwheel would reuse it, and nowhere else."""

import pytest

from support.checkouts import warnings_of
from support.harness import TINY_BACKEND

# The tag comes from a variable, so that no file gives it away.
CHOICE = """
    tag = dict(pair.split(":") for pair in os.environ["TAGS"].split()).get(python, tag)
    if tag.endswith("-any"):
        os.rename(module, "pure.txt"); open("pure.txt", "w").close()
    files = {"""
BACKEND = TINY_BACKEND.replace('sysconfig.get_config_var("EXT_SUFFIX")', '".so"').replace(
    "\n    files = {", CHOICE
)


@pytest.fixture
def demo(project):
    project.write_extension()
    project.write("src/tagged.py", BACKEND)
    project.write("src/backend.py", "from tagged import build_wheel")
    return project


def configure(project, tags, more=""):
    project.write("src/tags", " ".join(f"{python}:{tag}" for python, tag in tags.items()))
    project.recipe(
        f"python: [3.12, 3.13]\nsource: {{path: src}}\nbuild: {{before: 'export TAGS=$(cat tags); {more}'}}\n"
    )


def tags_of(project):
    return ["-".join(wheel.name.split("-")[2:4]) for wheel in project.wheels()]


@pytest.mark.parametrize(
    ("tags", "delivered"),
    [
        ({"cp312": "cp312-abi3-linux_x86_64"}, ["cp312-abi3"]),
        ({"cp312": "py3-none-linux_x86_64"}, ["py3-none"]),
        ({"cp312": "py3-none-any", "cp313": "cp313-abi3-linux_x86_64"}, ["cp313-abi3", "py3-none"]),
    ],
)
def test_the_names_of_the_wheels_decide(demo, tags, delivered):
    configure(demo, tags)
    run = demo.build()
    assert tags_of(demo) == delivered
    assert len(run.report["files"]) == len(delivered)


def test_a_reused_wheel_waits_for_the_later_test_and_an_own_one_does_not(demo):
    for tags, delivered in ({"cp312": "cp312-abi3-linux_x86_64"}, []), ({}, ["cp312-cp312"]):
        configure(demo, tags)
        demo.recipe(demo.read("wheelworks.yaml") + "test: {run: 'test ${{ python }} = 3.12'}")
        demo.build(expect=1)
        assert tags_of(demo) == delivered


def test_a_shard_cannot_deliver_a_wheel_that_another_would_test(demo):
    configure(demo, {"cp312": "cp312-abi3-linux_x86_64"})
    assert "whose test is no part of this run" in demo.build("--shard=1/2", expect=1).out


def test_pure_wheels_of_one_name_must_hold_the_same(demo):
    pure = dict.fromkeys(["cp312", "cp313"], "py3-none-any")
    configure(demo, pure, "python -V > version.txt")
    assert "both give the file name demo-1.0-py3-none-any.whl" in demo.build(expect=1).out


def test_pure_wheels_of_one_name_must_require_the_same(demo):
    requirement = "Requires-Dist: six>=%s\\n\" % (b'1.3' if python == 'cp312' else b'3.1')"
    demo.write("src/tagged.py", BACKEND.replace('\\nVersion: 1.0\\n"', "\\nVersion: 1.0\\n" + requirement))
    configure(demo, dict.fromkeys(["cp312", "cp313"], "py3-none-any"))
    assert "both give the file name demo-1.0-py3-none-any.whl" in demo.build(expect=1).out


def test_overrides_do_not_keep_pythons_from_sharing_a_wheel(demo):
    settings = """
        [tool.cibuildwheel]
        environment = {TAGS = "a-build-would-fail"}
        [[tool.cibuildwheel.overrides]]
        select = "cp312-*"
        environment = {TAGS = "cp312:cp312-abi3-linux_x86_64"}
    """
    demo.write("src/pyproject.toml", demo.read("src/pyproject.toml") + settings)
    run = demo.build("src", "--python=3.12,3.13")
    assert tags_of(demo) == ["cp312-abi3"] and "warning" not in warnings_of(run)
    assert [step["status"] for name, step in run.steps.items() if name.endswith("cp313/test")] == ["ok"]
    assert demo.build("src", "--python=3.12,3.13").total("changed") == 0


def test_a_file_that_cibuildwheel_would_carry_to_a_later_python_stops_that_one(demo):
    plain = demo.read("src/pyproject.toml")

    def build(for_all, for_first, *options, expect=0, also=""):
        settings = f"""
            [tool.cibuildwheel]
            before-build = "{for_all}"
            environment = {{TAGS = "cp312:cp312-cp312-linux_x86_64 cp313:cp313-cp313-linux_x86_64"}}
            [[tool.cibuildwheel.overrides]]
            select = "cp312-*"
            before-build = "{for_first}"
            {also}
        """
        demo.write("src/pyproject.toml", plain + settings)
        return demo.build("src", "--python=3.12,3.13", *options, expect=expect)

    changes = "echo 1 >'a, b.h'; rm gone.txt; echo >>tagged.py"
    demo.write("src/gone.txt", "")
    run = build("", changes, expect=1)
    assert "for cp312 did to a, b.h, gone.txt" in run.out and "tagged.py" in run.out
    assert "--allow carried-files" in run.out and "cp313-cp313" not in tags_of(demo)
    build("", changes, "--allow=carried-files")
    assert tags_of(demo) == ["cp312-cp312", "cp313-cp313"]
    build("echo 2 >made.h; touch more.h", "echo 1 >made.h; python -m compileall -q .")
    assert "did to gone.txt" in build("echo 1 >>gone.txt", "echo 2 >>gone.txt", expect=1).out
    same_script = "rm -rf gen; mkdir gen; touch gen/$CIBUILDWHEEL_BUILD_IDENTIFIER"
    build(same_script, same_script, also='config-settings = "only=here"')


def test_files_of_two_versions_are_all_withheld(demo):
    configure(demo, {}, "sed -i /demo/s/1[.]0/${{ python }}/g tagged.py")
    run = demo.build(expect=1)
    assert "mixed-versions: the files of demo have 2 versions" in run.out and not demo.wheels()
    demo.build("--allow=mixed-versions")
    assert [wheel.name.split("-")[1] for wheel in demo.wheels()] == ["3.12", "3.13"]
