#include <doctest/doctest.h>

#include "formats/wheel/processor.h"

namespace ww::wheel {
namespace {

Binary marked(std::vector<std::string> marks) {
  return {.member = "m.so", .elf = {.needed = {"libz.so"}, .processor_marks = std::move(marks)}};
}

const std::string plain = "the baseline in the project";
const std::string fast = "-mavx2 in the project";

TEST_CASE("code for newer processors is fine beside baseline code that can choose it") {
  CHECK(check_processor({marked({}), marked({plain})}).empty());
  CHECK(check_processor({marked({plain, fast})}).empty());
  CHECK(check_processor({marked({plain}), marked({fast})}).empty());
}

TEST_CASE("a raised baseline is found, whoever else's code lies beside it") {
  CHECK(check_processor({marked({fast})}).size() == 1);
  CHECK(check_processor({marked({fast, "the baseline in zlib"})}).size() == 1);
  CHECK(check_processor({marked({plain, "-mavx2 in zlib"})}).size() == 1);
  CHECK(check_processor({marked({plain}), marked({"GOAMD64=v3"})}).size() == 1);
}

TEST_CASE("a bundled library that is always loaded cannot be chosen") {
  Binary library = marked({"-mavx2 in a script"});
  library.origin = "the system";
  library.elf.soname = "libz.so";
  CHECK(check_processor({marked({plain, "the baseline in a script"}), library}).size() == 1);
}

TEST_CASE("native code is never fine") {
  CHECK(check_processor({marked({plain, "-march=native in the project"})}).size() == 1);
  CHECK(check_processor({marked({plain, "-march=native"})}).size() == 1);
}

}  // namespace
}  // namespace ww::wheel
