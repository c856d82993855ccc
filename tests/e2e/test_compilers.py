"""Each file is compiled once, on every free core, and no byte changes by it."""

import re
import zipfile

import pytest

SETUP = """\
from setuptools import Extension, setup
setup(name="demo", version="1.0", ext_modules=[Extension("demo", ["demo.c", "a.c", "b.c"])])
"""
# ccache writes a line for each compilation, under the file's name.
RECIPE = """
name: demo-@SALT@
python: [3.12, 3.13]
source: {path: src}
build:
  env: {CCACHE_STATSLOG: /tmp/stats, CCACHE_SLOPPINESS: time_macros, CFLAGS: -O2 -g -Ifirst -Isecond}
  always: cat /tmp/stats || true
"""


@pytest.fixture
def demo(project):
    project.write_extension(setuptools=True)
    project.write("src/setup.py", SETUP)
    project.write("src/a.c", '#include "value.h"\nint a(void) { return VALUE; }\n')
    project.write("src/b.c", "int b(int x) { return x; }\n")
    project.write("src/second/value.h", "#define VALUE 1\n")
    project.recipe(RECIPE)
    return project


def compiled(project, run, outcome="cache_miss"):
    logs = "".join(project.log(name) for name in run.changed if name.endswith("/build"))
    return sorted(re.findall(rf"^# (\S+)\n(?:\w+\n)*?{outcome}$", logs, re.MULTILINE))


def contents(project, folder="wheelhouse"):
    return [wheel.read_bytes() for wheel in project.wheels(folder)]


def test_pythons_and_later_runs_share_what_is_the_same(demo):
    first = demo.build("-j", "2")
    assert compiled(demo, first) == ["a.c", "b.c", "demo.c", "demo.c"]
    assert compiled(demo, first, "preprocessed_cache_hit") == ["a.c", "b.c"]
    assert "not hermetic" not in first.out

    # Only columns move, which the preprocessor hides and debugging information holds.
    demo.write("src/b.c", "int b(int x) {     return x; }\n")
    assert compiled(demo, demo.build()) == ["b.c"]
    # No file that it had read has changed.
    demo.write("src/first/value.h", "#define VALUE 2\n")
    assert compiled(demo, demo.build()) == ["a.c"]
    assert compiled(demo, demo.build("--no-cache")) == ["a.c", "b.c", "demo.c", "demo.c"]
    assert compiled(demo, demo.build("--rerun", "cp312/build")) == ["a.c", "b.c", "demo.c"]

    demo.recipe(RECIPE + "  ccache: false\n")
    assert compiled(demo, demo.build("-j", "1", "--out", "plain")) == []
    assert contents(demo, "plain") == contents(demo)


def test_a_header_whose_name_needs_escapes_is_never_taken_for_unchanged(demo):
    demo.write("src/b.c", "#include <odd\\name.h>\n")
    demo.write("src/second/odd\\name.h", "int b(int x) { return x; }\n")
    demo.build("--python", "3.12")
    demo.write("src/second/odd\\name.h", "int b(int x) {     return x; }\n")
    demo.build("--python", "3.12")
    demo.build("--python", "3.12", "--no-cache", "--out", "fresh")
    assert contents(demo, "fresh") == contents(demo)


def test_a_compiler_outside_the_image_is_not_cached_though_a_link_in_it_leads_there(demo):
    prepare = """prepare: |
  printf '#!/bin/sh\\nexec /opt/toolchain/bin/gcc "$@"\\n' >/tmp/gcc; chmod +x /tmp/gcc
  mkdir -p /usr/local/bin; ln -s /tmp/gcc /usr/local/bin/gcc
"""
    demo.recipe(RECIPE + prepare)
    run = demo.build("--python", "3.12")
    assert "-c a.c" in demo.log(next(name for name in run.changed if name.endswith("/build")))
    assert compiled(demo, run) == []


def test_old_and_new_pythons_compile_alike_and_integers_still_wrap(demo):
    demo.recipe(RECIPE.replace("3.12, 3.13", "3.10, 3.11, 3.14").replace("CFLAGS: -O2 -g", "CPPFLAGS:"))
    demo.write("src/b.c", "int b(int x) { return x + 1 > x; }\n")
    test = "import ctypes, demo; assert ctypes.CDLL(demo.__file__).b(2**31 - 1) == 0"
    demo.write("wheelworks.yaml", demo.read("wheelworks.yaml") + f"test:\n  run: python -c '{test}'\n")
    assert compiled(demo, demo.build()) == ["a.c", "b.c", "demo.c", "demo.c", "demo.c"]


def test_other_projects_and_verify_get_nothing_of_it(demo):
    demo.build("--python", "cp312")
    shown = demo.run("verify", "--python", "3.12", "-v").out
    assert "reproducible" in shown
    assert "-c a.c" in shown
    assert "cache_" not in shown
    demo.recipe(RECIPE.replace("name: demo", "name: other").replace("-O2", "-O2 -DOTHER"))
    assert compiled(demo, demo.build("--python", "3.12")) == ["a.c", "b.c", "demo.c"]


# A compiler that ends only if another runs beside it, or tells how many did.
MEETING = """\
#!/bin/bash
[[ " $* " == *" -c "* && $* != *demo.c* ]] || exec /opt/toolchain/bin/gcc "$@"
touch /tmp/met.$$
for _ in $(seq %d); do [[ $(ls /tmp/met.* | wc -l) -lt 2 ]] || break; sleep 0.05; done
echo "company: $(ls /tmp/met.* | wc -l)"
sleep 0.2; rm /tmp/met.$$
exec /opt/toolchain/bin/gcc "$@"
"""


@pytest.mark.parametrize(
    ("options", "company"), [(["-j", "2"], "2"), (["-j", "1"], "1"), (["-j", "2", "--memory", "2G"], "1")]
)
def test_setuptools_uses_the_cores_that_the_memory_allows(demo, options, company):
    demo.write("src/tools/gcc", MEETING % (1200 if company == "2" else 10), mode=0o755)
    demo.write("src/setup.py", f"{SETUP}# {options}")
    demo.recipe("""
        python: [3.12]
        source: {path: src}
        build:
          env: {CFLAGS: -O2 -Isecond}
          before: export PATH=/build/.compilers/bin:$PWD/tools:$PATH
        """)
    demo.build(*options)
    assert set(re.findall(r"^company: (\d+)", demo.log("demo/cp312/build"), re.MULTILINE)) == {company}


def test_a_projects_own_way_of_compiling_is_not_run_in_threads(demo):
    own = """
        import threading
        from setuptools.command.build_ext import build_ext
        class Own(build_ext):
            def build_extensions(self):
                plain = self.compiler._compile
                def own(*words):
                    assert threading.current_thread() is threading.main_thread()
                    plain(*words)
                self.compiler._compile = own
                super().build_extensions()
        """
    demo.write("src/own.py", own)
    demo.write(
        "src/setup.py", "from own import Own\n" + SETUP.replace("(name", "(cmdclass={'build_ext': Own}, name")
    )
    demo.build("-j", "2", "--python", "3.12")


def test_two_extensions_that_reach_one_file_by_two_paths_each_get_their_own_object(demo):
    setup = """
        from setuptools import Extension, setup
        def variant(name):
            return Extension(name, [f"{name}/../a.c"], define_macros=[("NAME", f'"variant-{name}"')])
        setup(name="demo", version="1.0", packages=[], ext_modules=[variant("first"), variant("second")])
        """
    demo.write("src/setup.py", setup)
    demo.write("src/first/keep", "")
    demo.write("src/a.c", "const char name[] = NAME;")
    demo.build("-j", "2", "--python", "3.12")
    with zipfile.ZipFile(demo.wheels()[0]) as wheel:
        modules = [wheel.read(name) for name in sorted(wheel.namelist()) if name.endswith(".so")]
    assert [re.search(rb"variant-(\w+)", each)[1] for each in modules] == [b"first", b"second"]


def test_a_recipe_that_asks_for_ccache_may_call_it(demo):
    demo.recipe(RECIPE.replace("env: {", "env: {CC: ccache gcc, ") + "  ccache: true\n")
    assert not any(name.endswith("-tools") for name in demo.build("--python", "3.12").steps)


@pytest.mark.parametrize(
    ("settings", "level"),
    [
        ("{}", "-O3"),
        ("{env: {CFLAGS: -g0}}", "-O3"),
        ("{env: {CFLAGS: -g0 -O0}}", "-O0"),
        ("{env: {CFLAGS: -g0}, run: python setup.py bdist_wheel -d $OUT, requires: [setuptools]}", "-O3"),
    ],
)
def test_extensions_get_the_official_images_level_unless_the_project_names_one(project, settings, level):
    project.write_extension(setuptools=True)
    project.recipe(f"python: [3.12]\nsource: {{path: src}}\nbuild: {settings}")
    project.build()
    command = re.search(r".* -c demo\.c.*", project.log("demo/cp312/build"))[0]
    assert re.findall(r"-O\w", command)[-1] == level
