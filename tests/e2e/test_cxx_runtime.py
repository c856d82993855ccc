"""C++ state is shared between modules, bundled libraries and other wheels, as with the official images."""

import io
import json
import subprocess
import sys
import zipfile

import pytest
from elftools.elf.elffile import ELFFile

HOST_PYTHON = "{}.{}".format(*sys.version_info)

CORE_H = """
#include <exception>
#include <filesystem>
#include <memory_resource>
#include <ostream>
#include <string>
#include <system_error>
void write_classic(std::ostream& out, int number);
void write_plain(std::ostream& out, int number);
void greet();
std::error_code size_of_missing();
std::filesystem::path parent_of(const std::filesystem::path& path);
void fail(int how);
bool sees_exception();
int uncaught();
std::string formatted(double number);
std::pmr::memory_resource* default_resource();
"""
CORE_CPP = """
#include "core.h"
#include <format>
#include <fstream>
#include <iostream>
void write_classic(std::ostream& out, int number) { out.imbue(std::locale::classic()); out << number; }
void write_plain(std::ostream& out, int number) { std::ostream own(out.rdbuf()); own << number; }
void greet() { std::cout << "hello"; }
std::error_code size_of_missing() {
  std::error_code error;
  (void)std::filesystem::file_size("/no/such/file", error);
  return error;
}
std::filesystem::path parent_of(const std::filesystem::path& path) { return path.parent_path(); }
void fail(int how) {
  if (how == 0) throw std::runtime_error("plain");
  if (how == 1) (void)std::filesystem::file_size("/no/such/file");
  if (how == 2) (void)std::vformat("{:q}", std::make_format_args(how));
  std::ifstream file;
  file.exceptions(std::ios::failbit);
  file.open("/no/such/file");
}
bool sees_exception() { return std::current_exception() != nullptr; }
int uncaught() { return std::uncaught_exceptions(); }
std::string formatted(double number) { return std::format("{:>8.2f}|{:L}", number, 1234567); }
std::pmr::memory_resource* default_resource() { return std::pmr::get_default_resource(); }
"""
CHECKS_CPP = """
#include "core.h"
#include <codecvt>
#include <condition_variable>
#include <format>
#include <future>
#include <iostream>
#include <random>
#include <regex>
#include <sstream>
#include <thread>
#define CHECK(condition) if (!(condition)) return #condition;
struct Grouped : std::numpunct<char> {
  char do_thousands_sep() const override { return '_'; }
  std::string do_grouping() const override { return "\\3"; }
};
struct Guard { int& seen; ~Guard() { seen = uncaught() + std::uncaught_exceptions(); } };
template <class Wanted> bool throws(int how) {
  try { fail(how); } catch (const Wanted&) { return sees_exception(); } catch (...) {}
  return false;
}
extern "C" const char* streams() {
  std::ostringstream text;
  for (int number = 0; number < 10; ++number) write_classic(text, number);
  CHECK(text.str() == "0123456789");
  std::ostringstream captured;
  std::streambuf* const before = std::cout.rdbuf(captured.rdbuf());
  greet();
  std::cout.rdbuf(before);
  std::ostringstream moved(std::move(captured));
  CHECK(moved.str() == "hello");
  return nullptr;
}
extern "C" const char* locales() {
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Grouped));
  std::ostringstream text;
  write_plain(text, 1234567);
  const std::string both = formatted(3.14159);
  std::locale::global(before);
  CHECK(text.str() == "1_234_567");
  CHECK(both == "    3.14|1_234_567");
  CHECK(std::regex_match("Ab1", std::regex("[[:alpha:]]+\\\\d", std::regex::icase)));
  std::wstring_convert<std::codecvt_utf8_utf16<char16_t>, char16_t> convert;
  CHECK(convert.to_bytes(u"\\u00e9") == "\\xc3\\xa9");
  return nullptr;
}
extern "C" const char* exceptions() {
  int seen = 0;
  try { Guard guard{seen}; fail(0); } catch (const std::runtime_error&) {}
  CHECK(seen == 2 && uncaught() == 0);
  CHECK(throws<std::runtime_error>(0));
  CHECK(throws<std::filesystem::filesystem_error>(1));
  CHECK(throws<std::format_error>(2));
  CHECK(throws<std::exception>(3));
  auto later = std::async(std::launch::async, fail, 0);
  try { later.get(); return "no exception"; } catch (const std::runtime_error&) {}
  try { std::rethrow_exception(std::make_exception_ptr(7)); } catch (int) {}
  try { std::thread().join(); } catch (const std::system_error& error) {
    CHECK(error.code() == std::errc::invalid_argument);
  }
  return nullptr;
}
extern "C" const char* files() {
  CHECK(size_of_missing() == std::errc::no_such_file_or_directory);
  CHECK(parent_of("/a/b.txt") == "/a");
  CHECK(std::distance(std::filesystem::directory_iterator("/"), {}) > 3);
  CHECK(std::random_device()() != std::random_device()());
  std::pmr::monotonic_buffer_resource own;
  std::pmr::memory_resource* const before = std::pmr::set_default_resource(&own);
  const bool shared = default_resource() == &own;
  std::pmr::set_default_resource(before);
  CHECK(shared);
  return nullptr;
}
"""
# Loaded apart from the others, as another wheel's module is.
STRANGER_CPP = """
#include <iostream>
#include <system_error>
extern "C" const void* category() { return &std::generic_category(); }
extern "C" const void* out() { return &std::cout; }
extern "C" const void* classic() { return &std::locale::classic(); }
"""
SETUP_PY = """
from setuptools import Extension, setup
flags = ["-std=c++20", "-Wno-deprecated-declarations"]
setup(name="demo", version="1.0", ext_modules=[
    Extension("checks", ["checks.cpp"], libraries=["core", "pthread", "gomp"], extra_compile_args=flags),
    Extension("one", ["stranger.cpp"]),
    Extension("two", ["stranger.cpp"], extra_link_args=["-Wl,--as-needed"]),
])
"""
CHECK_PY = """
import ctypes, importlib.util, sys
def call(file, name, kind):
    function = getattr(ctypes.CDLL(file), name)
    function.restype = kind
    return function()
checks, *strangers = (importlib.util.find_spec(name).origin for name in ("checks", "one", "two"))
for name in ("streams", "locales", "exceptions", "files"):
    failed = call(checks, name, ctypes.c_char_p)
    assert failed is None, failed
for name in ("category", "out", "classic"):
    assert len({call(file, name, ctypes.c_void_p) for file in strangers + sys.argv[1:]}) == 1, name
print("all shared")
"""


@pytest.mark.parametrize(("image", "level"), [("manylinux2014", 17), ("manylinux_2_28", 28)])
def test_one_runtime_serves_modules_bundled_libraries_and_other_wheels(project, image, level):
    files = {"core/core.h": CORE_H, "core/core.cpp": CORE_CPP, "src/checks.cpp": CHECKS_CPP}
    files["core/LICENSE"] = "Use it freely."
    files |= {"src/stranger.cpp": STRANGER_CPP, "src/setup.py": SETUP_PY, "src/check.py": CHECK_PY}
    for name, text in files.items():
        project.write(name, text)
    project.recipe(f"""
        image: {image}
        python: [{HOST_PYTHON}]
        source: {{path: src}}
        libraries:
          core:
            source: {{path: core}}
            run: |
              mkdir -p $PREFIX/lib $PREFIX/include && cp core.h $PREFIX/include
              g++ -std=c++20 -O1 -shared -fPIC core.cpp -o $PREFIX/lib/libcore.so
        # So that any debugging information would be the runtime's.
        build: {{env: {{CPPFLAGS: -g0}}}}
        test: {{run: python $SOURCE/check.py, cache: false}}
    """)
    project.build()
    assert "all shared" in project.log(f"demo/cp{HOST_PYTHON.replace('.', '')}/test")

    (wheel,) = project.wheels()
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(project.path / "site")
        binaries = [name for name in archive.namelist() if ".so" in name]
        assert any("libgomp" in name for name in binaries)
        for name in binaries:
            sections = [section.name for section in ELFFile(io.BytesIO(archive.read(name))).iter_sections()]
            assert not [section for section in sections if "debug" in section], name
        assert all(archive.getinfo(name).file_size < 100_000 for name in binaries if name.startswith("one"))

    def on_host(*command, **options):
        return subprocess.run(command, cwd=project.path, check=True, stdout=subprocess.PIPE, **options).stdout

    on_host("g++", "-shared", "-fPIC", "src/stranger.cpp", "-o", "hosts.so")
    assert b"all shared" in on_host(sys.executable, "src/check.py", "./hosts.so", env={"PYTHONPATH": "site"})
    tag = json.loads(on_host(sys.executable, "-m", "auditwheel", "show", "--json", wheel))["overall_tag"]
    assert tag.startswith("manylinux_2_") and int(tag.split("_")[2]) <= level


def test_programs_start_their_streams_and_may_ask_for_a_static_runtime(project):
    project.recipe("""
        steps:
          programs:
            export: true
            run: |
              echo '#include <iostream>
              struct Early { Early() { std::cout << 1.5; } } early;
              int main() { std::cout << " ran\\n"; }' > main.cpp
              for flags in "" -static-libstdc++ "-flto -Wl,--as-needed"; do
                g++ $flags main.cpp -o main
                echo "$(./main) $(readelf -d main | grep -c libstdc++)" >> $OUT/said
              done
    """)
    project.build()
    assert project.read("wheelhouse/programs/said").splitlines() == ["1.5 ran 1", "1.5 ran 0", "1.5 ran 1"]


@pytest.mark.parametrize("image", ["manylinux2014", "manylinux_2_28"])
def test_all_that_the_compilers_runtime_offers_can_be_linked_and_loaded(project, image):
    project.recipe(f"""
        image: {image}
        steps:
          link:
            run: |
              nm -g --defined-only $(g++ -print-file-name=libstdc++.a) 2>/dev/null |
                awk '$3 ~ /^_Z(N|NK|TV|TI)?St/ {{ print "-Wl,--require-defined=" $3 }}' > all
              echo 'int main() {{}}' | g++ -xc++ - @all -pthread -o main
              ./main
              wc -l < all > $OUT/count
            export: true
    """)
    project.build()
    assert int(project.read("wheelhouse/link/count")) > 4000
