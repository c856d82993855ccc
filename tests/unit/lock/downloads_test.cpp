#include "lock/downloads.h"

#include <doctest/doctest.h>

namespace {

using ww::lock::DownloadName;
using ww::lock::DownloadPins;
using ww::lock::Lock;

const std::string first_url = "download https://example.org/a";
const std::string second_url = "download https://example.org/b";

Lock pins_named(const std::string& name) {
  return {.entries = {{name, {.facts = {{"status", "404"}}}}}};
}

}  // namespace

TEST_CASE("a download's name reads back, and a recipe's own entries are none") {
  for (const std::string name : {"download https://example.org/git x", "download git https://example.org/r",
                                 "download package six-1.0.tar.gz", "download index six"}) {
    CHECK(DownloadName::parse(name).value().text() == name);
  }
  CHECK_FALSE(DownloadName::parse("download source"));
}

TEST_CASE("a step has only its own pins, and what no step asks for is dropped") {
  DownloadPins learning;
  learning.add_to_step("demo/one", pins_named(first_url));
  learning.add_to_step("demo/one", pins_named(second_url));
  learning.add_to_step("demo/two", pins_named(second_url));

  DownloadPins pins(learning.used());
  CHECK(pins.of_step("renamed/one").value().entries.size() == 2);
  CHECK(pins.of_step("renamed/two") == pins_named(second_url));
  CHECK_FALSE(pins.of_step("renamed/three"));
  pins.drop({{"renamed/one", {first_url, second_url}}});
  CHECK_FALSE(pins.used().entries.contains(first_url));
  CHECK(pins.used().entries.contains(second_url));
}
