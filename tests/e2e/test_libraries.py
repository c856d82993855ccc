"""`libraries` and `repair` in real builds. Each wheel's test runs on glibc 2.17, with $PREFIX gone."""

import shutil
import sys

import pytest

from support.debian_source import write_mirror
from support.linked_module import components
from support.locks import Lock
from support.workshop import assert_well_formed, audit, auditwheel_tag, dynamic, members, run

LIBYAML_SHA256 = "fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e"

MODULE = """\
#include <Python.h>
{prelude}
static PyObject *answer(PyObject *self, PyObject *args) {{ return PyLong_FromLong({value}); }}
static PyMethodDef methods[] = {{{{"answer", answer, METH_NOARGS, NULL}}, {{NULL}}}};
static struct PyModuleDef module = {{PyModuleDef_HEAD_INIT, "demo", NULL, -1, methods}};
PyMODINIT_FUNC PyInit_demo(void) {{ return PyModule_Create(&module); }}
"""
# A version node named as the soname, exceptions, a full dynamic section and an RPATH to nowhere.
LIBRARIES = """
libraries:
  outer:
    needs: [inner]
    source: {path: outer}
    run: |
      mkdir -p $PREFIX/lib $PREFIX/include
      gcc -shared -fPIC outer.c $(pkg-config --libs inner) -o $PREFIX/lib/libouter.so.1.2 \\
        -Wl,-soname,libouter.so.1,--enable-new-dtags,-rpath,/nowhere,--spare-dynamic-tags=1
      ln -s libouter.so.1.2 $PREFIX/lib/libouter.so.1
      ln -s $PREFIX/lib/libouter.so.1 $PREFIX/lib/libouter.so
      echo 'int outer(void);' > $PREFIX/include/outer.h
  inner:
    source: {path: inner}
    version: "2.10"
    run: |
      mkdir -p $PREFIX/lib/pkgconfig $PREFIX/include
      g++ -shared -fPIC -g inner.cpp -Wl,-soname,libinner.so,--default-symver -o $PREFIX/lib/libinner.so
      echo 'int inner(void);' > $PREFIX/include/inner.h
      printf 'Name: inner\\nDescription: x\\nVersion: 1\\nLibs: -linner\\n' > $PREFIX/lib/pkgconfig/inner.pc
"""
CHECK = 'python -c "import demo; assert demo.answer() == 42"'


def write_project(project, prelude="#include <outer.h>", value="outer()"):
    project.write_extension()
    project.write("src/demo.c", MODULE.format(prelude=prelude, value=value) + "/* @SALT@ */")
    project.write("outer/outer.c", "#include <inner.h>\nint outer(void) { return inner() + 2; }")
    project.write(
        "inner/inner.cpp",
        '// @SALT@\nextern "C" int inner() { try { throw 40; } catch (int n) { return n; } }',
    )
    project.write("inner/COPYING", "Use it freely.")
    project.write("outer/LICENSE", "Likewise.")


def write_recipe(project, more="", *, link="-louter", libraries=LIBRARIES, check=CHECK, name="demo"):
    head = f"name: {name}\npython: [3.12]\nsource: {{path: src}}\nbuild: {{env: {{LDFLAGS: {link}}}}}\n"
    project.recipe(f"{head}test:\n  run: |\n    {check}\n{libraries}\n{more}")


def steps_on(run, word):
    return {name for name in run.changed if word in name}


def test_libraries_are_built_in_order_bundled_and_absent_from_the_test(project):
    write_project(project)
    old_glibc = "test \"$(python -c 'import os; print(os.confstr(\"CS_GNU_LIBC_VERSION\"))')\" = 'glibc 2.17'"
    write_recipe(project, "repair: {strip: true}", check=f"{CHECK}; {old_glibc}; test ! -e /build/prefix/lib")

    project.build()

    (wheel,) = project.wheels()
    assert_well_formed(wheel)
    report = audit(wheel)
    assert report["tag"] == auditwheel_tag(wheel)
    assert all(finding["severity"] == "note" for finding in report["findings"])
    files = members(wheel)
    found = components(wheel)
    assert (sorted(found), found["inner"]["version"]) == (["inner", "outer"], "2.10")
    assert dynamic(files[found["outer"]["bom-ref"]], "rpath") == ["$ORIGIN"]
    assert b".debug_info" not in files[found["inner"]["bom-ref"]]
    assert files["demo-1.0.dist-info/licenses/bundled/inner/COPYING"] == b"Use it freely."


def test_another_recipe_and_another_python_share_the_libraries(project):
    write_project(project)
    write_recipe(project)
    assert steps_on(project.build(), "inner")

    write_recipe(project, name="other")
    project.write("src/notes.txt", "changed")
    project.write("wheelworks.yaml", project.read("wheelworks.yaml").replace("[3.12]", "[3.12, 3.13]"))
    second = project.build()

    assert len(project.wheels()) == 2
    assert not steps_on(second, "inner") | steps_on(second, "outer")


def test_packages_and_the_compilers_libraries_are_named_with_their_licences(project):
    prelude = "#include <omp.h>\n#include <yaml.h>"
    write_project(project, prelude, "41 + (omp_get_max_threads() > 0 && *yaml_get_version_string() == '0')")
    write_recipe(project, link="-lyaml -fopenmp", libraries="libraries: {parser: {package: yaml=0.2.5}}")

    project.build()

    (wheel,) = project.wheels()
    found = components(wheel)
    assert sorted(found) == ["libgomp", "yaml"]
    assert found["yaml"]["purl"].startswith("pkg:conda/yaml@0.2.5?build=")
    for name, component in found.items():
        properties = {each["name"]: each["value"] for each in component["properties"]}
        assert properties["wheelworks:source-sha256"] in project.read("wheelworks.lock"), name
        assert members(wheel)[properties["wheelworks:license-file"]], name


def test_packages_are_solved_together_and_without_those_that_are_ruled_out(project):
    write_project(project, "#include <sqlite3.h>\n#include <yaml.h>", "41 + (*sqlite3_libversion() == '3')")
    libraries = "libraries: {both: {package: [libsqlite, yaml=0.2.5], without: [icu]}}"
    write_recipe(project, link="-lsqlite3", libraries=libraries)

    project.build()

    assert sorted(components(project.wheels()[0])) == ["libsqlite"]
    assert "icu" not in [file[0] for file in Lock.of(project).one(purpose="libraries")["files"]]


def test_a_broken_policy_names_the_file_the_symbol_and_the_library_step(project):
    write_project(project)
    project.write(
        "inner/inner.cpp", 'extern "C" { int inflate_fast(); int inner() { return inflate_fast(); } }'
    )
    write_recipe(
        project, libraries=LIBRARIES.replace("-g inner.cpp", "inner.cpp -Wl,--no-as-needed -l:libz.so.1")
    )

    failed = project.build(expect=1)

    assert "(from inner 2.10) needs inflate_fast of libz.so.1" in failed.out
    assert not project.wheels()


def test_an_excluded_library_is_missed_by_the_test(project):
    write_project(project)
    write_recipe(project, "repair: {exclude: [libouter.so.*]}")
    assert "libouter.so.1: cannot open shared object file" in project.build(expect=1).text
    assert not project.wheels()


def test_a_projects_own_repair_is_still_judged(project):
    write_project(project)
    write_recipe(project, "repair: {run: cp $WHEEL $OUT}")
    assert "needs libouter.so.1 from outside the wheel" in project.build(expect=1).out

    write_project(project, "", "42")
    write_recipe(project, "repair: {run: cp $WHEEL $OUT, tag: manylinux2010}", link="-lm", libraries="")
    project.build()
    assert [wheel.name for wheel in project.wheels()] == [
        "demo-1.0-cp312-cp312-manylinux2010_x86_64.manylinux_2_12_x86_64.whl"
    ]


@pytest.fixture
def pyyaml(project):
    """Builds recipes/pyyaml.yaml, with libyaml from a folder that serves as a mirror."""
    mirrors = write_mirror(project.path / "downloads", "libyaml")
    recipe = project.copy_recipe("pyyaml")
    return lambda *options: project.build(recipe, "--mirrors", mirrors, *options)


@pytest.mark.slow
def test_pyyaml_loads_with_its_bundled_libyaml(project, pyyaml):
    pyyaml("--locked", "--python", "3.12")

    (wheel,) = project.wheels()
    assert auditwheel_tag(wheel) == "manylinux_2_17_x86_64"
    libyaml = components(wheel)["libyaml"]
    (source,) = libyaml["externalReferences"]
    assert (libyaml["version"], source["hashes"][0]["content"]) == ("0.2.5", LIBYAML_SHA256)
    assert source["url"] == "https://github.com/yaml/libyaml/archive/refs/tags/0.2.5.tar.gz"
    assert any(name.endswith("/licenses/bundled/libyaml/License") for name in members(wheel))


@pytest.mark.slow
def test_another_pyyaml_reuses_libyaml_and_loads_on_the_host(project, pyyaml):
    pyyaml("--locked", "--python", "3.12")
    shutil.rmtree(project.path / "wheelhouse")
    host = f"3.{sys.version_info.minor}"
    project.write("pyyaml.yaml", project.read("pyyaml.yaml").replace("[3.12, 3.13, 3.14]", f"[{host}]"))

    second = pyyaml("--set", "version=6.0.2")

    assert any("libyaml" in name for name in second.steps)
    assert not steps_on(second, "libyaml")
    (wheel,) = project.wheels()
    assert "-6.0.2-" in wheel.name
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", project.path / "site", wheel)
    code = "import yaml; print(yaml.load('[1]', yaml.CSafeLoader), open('/proc/self/maps').read())"
    said = run(sys.executable, "-c", code, cwd=project.path / "site").stdout
    assert said.startswith("[1]")
    assert ".libs/libyaml-" in said


def test_cmake_finds_the_prefix_and_installs_into_it(project):
    project.write(
        "lib/CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.20)
        project(top C)
        find_library(BASE base REQUIRED)
        find_path(BASE_INCLUDE base.h REQUIRED)
        add_library(top SHARED top.c)
        target_link_libraries(top ${BASE})
        install(TARGETS top)
        """,
    )
    project.write("lib/top.c", "#include <base.h>\nint top(void) { return base(); }")
    project.recipe("""
        tools: [cmake, ninja]
        libraries:
          base:
            run: |
              mkdir $PREFIX/{lib,include}; echo 'int base(void);' > $PREFIX/include/base.h
              echo 'int base(void) { return 42; }' | gcc -xc - -shared -fPIC -o $PREFIX/lib/libbase.so
          top: {source: {path: lib}, needs: [base], run: cmake -GNinja -Bb && ninja -Cb install}
        steps:
          use:
            run: echo 'int top(void); int main() { return top() != 42; }' | gcc -xc - -ltop && ./a.out
        """)
    assert project.build().steps["demo/use"]["status"] == "ok"
