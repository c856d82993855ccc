#include <doctest/doctest.h>

#include <algorithm>
#include <ostream>
#include <random>

#include "core/base/folder.h"
#include "reporting/diagnose/diagnoser.h"
#include "reporting/diagnose/printable.h"

namespace ww::diagnose {
namespace {

Cause cause_of(std::string_view log) {
  static const Diagnoser diagnoser;
  return diagnoser.read(log);
}

TEST_CASE("printable keeps text and drops what a terminal or an XML parser would act on") {
  CHECK(printable("caf\u00e9 \U0001F4A5\t\n") == "caf\u00e9 \U0001F4A5\t\n");
  CHECK(printable("\x1b[1;31mred\x1b(B\x1b[m \x1b]8;;url\x1b\\link\x1b]0;title\a") == "red link");
  CHECK(printable(std::string("a\0b\rc", 5)) == "a\ufffdb\ufffdc");
  for (const char* bad :
       {"\xff", "\xc0\x80", "\xed\xa0\x80", "\xef\xbf\xbe", "\xc2\x9b", "\xf4\x90\x80\x80", "\xe2\x82"}) {
    std::string replaced;
    for (std::size_t i = 0; i < std::string_view(bad).size(); ++i) replaced += "\ufffd";
    CHECK(printable(bad) == replaced);
  }
}

TEST_CASE("printable text is left as it is, whatever bytes it came from") {
  std::mt19937 random(7);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(random() % 24, '\0');
    for (char& byte : bytes) byte = random() % 6 == 0 ? '\x1b' : static_cast<char>(random());
    const std::string text = printable(bytes);
    CHECK(printable(text) == text);
    CHECK(printable(shorten(text, 9)) == shorten(text, 9));
  }
}

TEST_CASE("shorten counts characters") {
  CHECK(shorten("\u00e9\u00e9\u00e9\u00e9\u00e9", 5) == "\u00e9\u00e9\u00e9\u00e9\u00e9");
  CHECK(shorten("\u00e9\u00e9\u00e9\u00e9\u00e9\u00e9", 5) == "\u00e9\u00e9...");
  CHECK(shorten("abcdef", 2) == "..");
}

TEST_CASE("Bazel without a network is a fault of the network") {
  CHECK(cause_of("ERROR: Error computing the main repository mapping: Unknown host: example.org\n").kind ==
        "network");
  const Cause cause = cause_of(
      "WARNING: Download from https://example.org/a.tar failed: Unknown host: example.org\n"
      "Error in download_and_extract: java.io.IOException: Error downloading [https://example.org/a.tar] to "
      "a\n"
      "ERROR: Build did NOT complete successfully\n");
  CHECK(cause.kind == "network");
  CHECK(cause.line == 2);
}

TEST_CASE("an error that the build got past counts only if nothing better follows") {
  const std::string past =
      "a.c:1:1: error: optional\nerror: command 'gcc' failed with exit code 1\n"
      "WARNING: The C extension could not be compiled\n";
  CHECK(cause_of(past + "ModuleNotFoundError: No module named 'x'\n").line == 4);
  CHECK(cause_of(past + "ERROR: Failed building wheel for x\n").line == 1);
}

TEST_CASE("what follows a fatal error is its consequence, unless it is a full disk") {
  const std::string fatal = "make: cython: No such file or directory\nmake: *** [m.c] Error 127\n";
  CHECK(cause_of(fatal + "cc1: fatal error: m.c: No such file or directory\n").kind == "missing-command");
  CHECK(cause_of(fatal + "cp: write error: No space left on device\n").kind == "disk");
}

TEST_CASE("a chain of causes is followed to its end, in each tool's layout") {
  for (const std::string chain : {
           "tool failed\n  Caused by: no metadata\n  Caused by: the lid is shut\n",
           "error: tool failed\nCaused by:\n  no metadata\n    | quoted\nCaused by:\n  the lid is shut\n",
           "Error: tool failed\n\nCaused by:\n    0: no metadata\n       at all\n    1: the lid is shut\n",
           "tool failed\nCaused by: no metadata\n\tat a.B.c(B.java:1)\nCaused by: the lid is shut\n",
       }) {
    const Cause cause = cause_of(chain + "Error: command ['tool'] returned non-zero exit\nstatus 1\n");
    CHECK(cause.line == std::ranges::count(chain, '\n'));
    CHECK(cause.text.ends_with("tool failed: no metadata: the lid is shut"));
  }
}

TEST_CASE("a chain has the most specific kind of its links, and repeats no reason") {
  const Cause manifest = cause_of("error: failed to parse manifest\n\nCaused by:\n  a bad edition\n");
  CHECK(manifest.kind == "configure");
  CHECK(manifest.line == 4);
  const Cause fetch = cause_of(
      "error: no index\n  Caused by: connect: Connection refused (os error 111)\n"
      "  Caused by: Connection refused (os error 111)\n");
  CHECK(fetch.kind == "network");
  CHECK(fetch.text == "error: no index: connect: Connection refused (os error 111)");
}

TEST_CASE("the chain of a warning is no cause") {
  for (const std::string chain : {
           "warning: failed to save\nThis may cost time.\n\nCaused by:\n  the disk is shy\n",
           "warning: no cache\n\nCaused by:\n  no folder\n\nCaused by:\n  Permission denied (os error 13)\n",
           "WARN Hooks: one failed\n\tat a.B.c(B.java:1)\nCaused by: a.Woken: y\n",
       }) {
    CHECK(cause_of(chain + "the tables differ\n").text == "the tables differ");
    CHECK(cause_of("ValueError: 41\n" + chain).line == 1);
    CHECK(cause_of(chain + "error: no lid\n  Caused by: it is shut\n").text == "error: no lid: it is shut");
  }
  CHECK(cause_of("warning: old\ntool failed\n  Caused by: no lid\nbye\n").text == "tool failed: no lid");
}

TEST_CASE("a Java chain starts with its exception, and not with a frame") {
  CHECK(cause_of("a.Outer: x\n\tat a.B.c(B.java:1)\nCaused by: a.Inner: y\n\t... 3 more\n").text ==
        "a.Outer: x: a.Inner: y");
}

TEST_CASE("a chain that ends in another program's exit gives way to that program's words") {
  const std::string chain =
      "tool failed\n  Caused by: no library\n  Caused by: Cargo build finished with \"exit status: 101\"\n";
  CHECK(cause_of("error: the lid is shut\n" + chain).line == 1);
  CHECK(cause_of(chain + "error: the lid is shut\n").line == 4);
  CHECK(cause_of("a.c:1:1: error: x\ntool failed\n  Caused by: no library\n").text == "a.c:1:1: error: x");
}

TEST_CASE("docker's prefixes and its own last lines hide no cause, however long the step has run") {
  const std::string end =
      "#9 ERROR: process \"/bin/sh -c make\" did not complete successfully: exit code: 1\n"
      "ERROR: failed to solve: process \"/bin/sh -c make\" did not complete successfully: exit code: 1\n";
  for (const std::string prefix : {"#9 0.123 ", "#9 12.1 ", "#9 123.4 ", "123.4 "}) {
    CHECK(cause_of(prefix + "  CMake Error: Generator: no ninja\n" + end).kind == "configure");
    CHECK(cause_of(prefix + "cannot open the lid\n" + end).text == "cannot open the lid");
  }
}

TEST_CASE("a progress bar's carriage returns make no lines") {
  const Cause cause = cause_of("10%\r50%\r100%\r\n 1%\ra.c:1:1: error: x\r\n");
  CHECK(cause.line == 2);
  CHECK(cause.context.lines == std::vector<std::string>{"100%", "a.c:1:1: error: x"});
}

TEST_CASE("where the pieces of a file end changes nothing") {
  const TempFolder folder;
  const Diagnoser diagnoser;
  const std::string end = "\r\nold\ra.c:1:1: error: x\r\nlast";
  for (std::size_t cut = 0; cut <= end.size(); ++cut) {
    write_file(folder / "log", std::string((std::size_t{96} * 1024) - cut, '.') + end);
    File file = File::for_reading(folder / "log");
    const Cause cause = diagnoser.read(file);
    CHECK(cause.line == 2);
    CHECK(cause.text == "a.c:1:1: error: x");
  }
}

TEST_CASE("a crash shows the crashing thread's frames, demangled, without the test runner's") {
  const Cause cause = cause_of(
      "Fatal Python error: Segmentation fault\n\n"
      "Thread 0x01 (most recent call first):\n  File \"idle.py\", line 1 in wait\n\n"
      "Current thread 0x02 (most recent call first):\n  File \"t.py\", line 3 in test_it\n"
      "  File \"/env/_pytest/python.py\", line 9 in call\n"
      "Native stack (most recent call first):\n  #0 _ZN4grid4Cell5valueEi in m.so+0x11\n");
  CHECK(cause.kind == "crash");
  CHECK(cause.python_stack == std::vector<std::string>{"File \"t.py\", line 3 in test_it"});
  CHECK(cause.native_stack == std::vector<std::string>{"#0 grid::Cell::value(int) in m.so+0x11"});
}

}  // namespace
}  // namespace ww::diagnose
