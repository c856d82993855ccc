"""The newest ready-built C++ libraries work on the one C++ runtime of a system, whichever that is."""

import re
import sys

import pytest

from support.harness import Project
from support.linked_module import (
    HOST_PYTHON,
    bundled,
    components,
    licences,
    unpack,
    write_module,
    write_recipe,
)
from support.workshop import audit, auditwheel_tag, run

HEAD = """
#include <iostream>
#include <sstream>
#include <thread>
#include <vector>
#define CHECK(condition) if (!(condition)) return #condition;
"""
# Each gives the first check that failed.
WITH_GEOS = """
#define USE_UNSTABLE_GEOS_CPP_API
#include <geos/geom/Coordinate.h>
#include <geos/io/ParseException.h>
#include <geos/io/WKTReader.h>
#include <geos/profiler.h>
struct Comma : std::numpunct<char> { char do_decimal_point() const override { return ','; } };
static const char *check_geos() {
  std::exception_ptr caught;
  std::thread([&] {
    try { geos::io::WKTReader().read("POINT("); } catch (...) { caught = std::current_exception(); }
  }).join();
  CHECK(caught)
  try { std::rethrow_exception(caught); } catch (const geos::io::ParseException &error) {
    CHECK(std::string(error.what()).find("ParseException") == 0)
  }
  std::ostringstream text, errors;
  text.imbue(std::locale(std::locale::classic(), new Comma));
  text << geos::geom::CoordinateXY(1.5, 2);
  CHECK(text.str() == "1,5 2")
  std::streambuf *usual = std::cerr.rdbuf(errors.rdbuf());
  geos::util::Profiler::instance()->stop("never started");
  std::cerr.rdbuf(usual);
  CHECK(errors.str().find("never started") != std::string::npos)
  return nullptr;
}
"""
# Writers wait for one another, and for the thread that compacts.
WITH_LEVELDB = """
#include <leveldb/db.h>
static const char *check_more() {
  leveldb::Options options;
  options.create_if_missing = true;
  options.write_buffer_size = 1 << 16;
  leveldb::DB *db;
  CHECK(leveldb::DB::Open(options, "db", &db).ok())
  std::vector<std::thread> writers;
  for (int n = 0; n < 4; ++n)
    writers.emplace_back([=] {
      for (int i = 0; i < 999; ++i) db->Put({}, std::to_string(n * 1000 + i), std::string(200, 'x'));
    });
  for (std::thread &writer : writers) writer.join();
  db->CompactRange(nullptr, nullptr);
  std::string value;
  CHECK(db->Get({}, "3998", &value).ok() && value.size() == 200)
  delete db;
  return nullptr;
}
"""
WITH_MUPARSER = """
#include <muParser.h>
static const char *check_more() {
  mu::Parser parser;
  parser.SetArgSep(';');
  parser.SetDecSep(',');
  parser.SetExpr("min(1,5; 2) * 2");
  CHECK(parser.Eval() == 3)
  try { parser.SetExpr("1 +"); parser.Eval(); } catch (const mu::ParserError &error) {
    CHECK(error.GetMsg().find("position") != std::string::npos)
    return nullptr;
  }
  return "no exception";
}
"""
WITH_YAML_AND_ICU = """
#include <unicode/locid.h>
#include <yaml-cpp/yaml.h>
extern "C" const char *check() {
  std::thread([] { icu::UnicodeString("i").toUpper(icu::Locale("tr")); }).join();
  CHECK(icu::UnicodeString("i").toUpper(icu::Locale("tr"))[0] == 0x130)
  std::ostringstream text;
  text << YAML::Load("[1.5, a]");
  CHECK(text.str() == "[1.5, a]")
  try { YAML::Load("[1"); } catch (const std::runtime_error &) { return nullptr; }
  return "no exception";
}
"""
ANSWER = 'extern "C" const char *check() { return check_geos() ?: check_more(); }'
# Each library is in a folder of its own, with the .libs of its wheel.
CHECK_ALL = """
import ctypes, glob, sys
for path in sys.argv[1:]:
    library = ctypes.CDLL(glob.glob(path)[0], ctypes.RTLD_GLOBAL if "libstdc++" in path else 0)
    if "libstdc++" not in path:
        library.check.restype = ctypes.c_char_p
        assert library.check() is None, library.check()
runtimes = {line.split()[-1] for line in open("/proc/self/maps") if "libstdc++" in line}
assert len(runtimes) == 1, runtimes
print(*runtimes)
"""


def build_checks(project, code, packages, link, **sections):
    write_module(project, "", "42", f"checks.o {link} -lstdc++ -pthread", "src")
    project.write("src/checks.cpp", HEAD + code)
    project.write("src/check_all.txt", CHECK_ALL)
    test = {"run": "cd /tmp; python $SOURCE/check_all.txt '/build/env/lib/*/site-packages/demo.*.so'"}
    build = {"before": "g++ -O1 -fPIC -c checks.cpp"}
    write_recipe(project, libraries={"some": {"package": packages}}, build=build, test=test, **sections)
    project.build()
    return project.wheels()[0]


def test_two_wheels_work_in_one_process_under_an_old_a_usual_and_the_newest_runtime(project, tmp_path):
    one = build_checks(project, WITH_GEOS + WITH_LEVELDB + ANSWER, ["geos", "leveldb"], "-lgeos -lleveldb")
    second = Project(tmp_path / "second", project.cache)
    other = build_checks(
        second, WITH_GEOS + WITH_MUPARSER + ANSWER, ["geos", "muparser"], "-lgeos -lmuparser"
    )

    for wheel in (one, other):
        assert audit(wheel)["tag"] == auditwheel_tag(wheel) == "manylinux_2_28_x86_64"
        assert "libcxxsupplement" in bundled(wheel) and "libstdc++" not in bundled(wheel)
        assert set(components(wheel)) == set(licences(wheel))
    assert tuple(map(int, components(one)["geos"]["version"].split("."))) >= (3, 14)

    sites = [unpack(wheel, project.path / "sites" / name) for name, wheel in (("a", one), ("b", other))]
    project.write("sites/check_all.py", CHECK_ALL)
    both = "a/demo.*.so b/demo.*.so"
    in_image = f"LD_LIBRARY_PATH= python check_all.py {both}; cp -L $PREFIX/lib/libstdc++.so.6 $OUT"
    step = {
        "source": {"path": "sites", "include": ["*.so"]},
        "each": "python",
        "run": in_image,
        "export": True,
    }
    write_recipe(project, source=None, libraries={"new": {"package": "libstdcxx"}}, steps={"both": step})
    project.write("wheelworks.yaml", project.read("wheelworks.yaml").replace("source: null\n", ""))
    project.build("--out", "runtime")
    assert "/usr/lib64/libstdc++.so.6.0.25" in project.log(f"demo/cp{HOST_PYTHON.replace('.', '')}/both")
    (newest,) = (project.path / "runtime").rglob("libstdc++.so.6")

    check = [sys.executable, "check_all.py"]
    assert run(*check, *both.split(), cwd=sites[0].parent).stdout.startswith("/usr/lib/")
    assert run(*check, newest, *both.split(), cwd=sites[0].parent).stdout.strip() == str(newest)


def test_a_library_starts_the_streams_though_only_c_calls_it(project):
    prelude = """
void *profiler(void) __asm__("_ZN4geos4util8Profiler8instanceEv");
void stop(void *, void *)
    __asm__("_ZN4geos4util8Profiler4stopENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE");
static struct { char *text; long size; char own[16]; } name = {name.own, 1, "x"};
"""
    write_module(project, prelude, "(stop(profiler(), &name), 42)", "-lgeos", "src")
    test = {"run": "python -c 'import demo; demo.answer()' 2>&1 | grep 'x: no such Profile'"}
    write_recipe(
        project, libraries={"geos": {"package": "geos"}}, test=test, repair={"tag": "manylinux_2_34"}
    )
    assert project.build().total("failed") == 0


def test_a_program_links_against_such_a_library(project):
    code = (
        WITH_GEOS + "int main(int count, char **) { std::vector<long> some(count); return !!check_geos(); }"
    )
    project.write("src/main.cpp", HEAD + code)
    step = {"source": {"path": "src"}, "run": "g++ -O0 main.cpp -lgeos -pthread && ./a.out"}
    project.recipe(f"image: manylinux_2_28\nlibraries: {{geos: {{package: geos}}}}\nsteps: {{use: {step}}}")
    assert project.build().steps["demo/use"]["status"] == "ok"


@pytest.mark.slow
def test_the_same_holds_on_aarch64(project):
    wheel = build_checks(
        project, WITH_YAML_AND_ICU, ["yaml-cpp", "icu"], "-lyaml-cpp -licuuc", arch="aarch64"
    )
    assert audit(wheel)["tag"] == "manylinux_2_28_aarch64" and "libcxxsupplement" in bundled(wheel)


def test_an_older_release_is_taken_only_by_the_line_that_names_it(project):
    write_module(project, "#include <geos_c.h>", "!!GEOSversion()", "-lgeos_c", "src")
    write_recipe(project, libraries={"geos": {"package": "geos"}}, repair={"tag": "manylinux_2_27"})
    refused = project.build(expect=1)
    assert not [name for name in refused.changed if name.endswith("/build")]
    (hint,) = (step["cause"]["hint"] for step in refused.steps.values() if step["cause"])
    assert "static" not in hint

    line = re.search("`(libraries: .*?)`", hint)[1]
    project.write("wheelworks.yaml", re.sub("libraries: .*", line, project.read("wheelworks.yaml")))
    project.build()
    assert "manylinux_2_27_x86_64" in project.wheels()[0].name
