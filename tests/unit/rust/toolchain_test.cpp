#include <doctest/doctest.h>

#include "core/base/folder.h"
#include "steps/rust/toolchain.h"

using namespace ww;
using namespace ww::rust;

TEST_CASE("the nearest toolchain file counts, and of two the one with the older name") {
  const TempFolder folder;
  const store::Store store(folder / "cache");
  store::Tree source;
  const auto add = [&](const std::string& path, const std::string& text) {
    source.add(path, store.put_entry(text));
  };
  add("a/b/Cargo.toml", "");
  CHECK(toolchain_channel(source, "a/b", store).empty());
  add("rust-toolchain.toml", "[toolchain]\nchannel = '1.88.0'");
  CHECK(toolchain_channel(source, "a/b", store) == "1.88.0");
  CHECK(toolchain_channel(source, "", store) == "1.88.0");
  add("a/rust-toolchain.toml", "toolchain.channel = 'beta'");
  add("a/rust-toolchain", "1.80\n");
  CHECK(toolchain_channel(source, "a/b", store) == "1.80");
}

TEST_CASE("only a release chooses a package, and not once the guard is allowed") {
  CHECK(toolchain_package("1.88.0", {}, {}, {}) == "rust=1.88.0");
  CHECK(toolchain_package("1.88-x86_64-unknown-linux-gnu", {}, {}, {}) == "rust=1.88");
  CHECK(toolchain_package("1.88.0", {}, {}, {.allow = {"rust-toolchain"}}) == "rust");
  for (const char* other : {"", "stable", "nightly-2024-01-01", "1.88.0-beta.1"})
    CHECK(toolchain_package(other, {}, {}, {}) == "rust");
}
