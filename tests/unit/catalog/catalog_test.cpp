// A user's list of system packages, and the additions that a lock keeps.
#include "model/catalog/catalog.h"

#include "core/base/folder.h"
#include "core/base/text.h"
#include "model/catalog/additions.h"
#include "support/errors.h"

namespace ww::catalog {
namespace {

TEST_CASE("a user's package is found by each of its names, and comes before the built-in one") {
  const TempFolder folder;
  write_file(folder / "own.yaml",
             "libraries: {mine: {package: [a, b>=2], system: zlib, headers: mine.h}}\npresent: [thing]\n");
  const Catalog catalog({folder / "own.yaml"});
  const SystemPackage* mine = catalog.by_name("mine");
  REQUIRE(mine != nullptr);
  CHECK(catalog.by_system_name("zlib-devel") == mine);
  CHECK(catalog.by_sign("mine.h") == mine);
  CHECK(catalog.is_present("thing-dev"));
  CHECK(mine->package.recipe_line() == "libraries: {mine: {package: [a, b>=2]}}");
}

TEST_CASE("every fault of a list is reported at once") {
  const TempFolder folder;
  write_file(folder / "own.yaml", "tools: {a/b: {}}\nbundled: {x: {paths: {/share: relative}}}\n");
  const std::string message =
      testing::error_from([&] { const Catalog catalog({folder / "own.yaml"}); }).message();
  CHECK(contains(message, "`a/b` is not a name"));
  CHECK(contains(message, "`/share` cannot become `relative`"));
}

TEST_CASE("an addition reads back from the lock, and a misshapen one is refused") {
  lock::Lock lock;
  const lock::Key key{lock::Kind::added};
  const Package package{.name = "pq", .specs = {"libpq", "krb5"}, .without = {"openssl"}};
  CHECK(record_addition(lock, key, package));
  CHECK_FALSE(record_addition(lock, key, package));
  CHECK(additions_in(lock, key) == std::vector{package});
  lock.entries[key].facts["gadget x"] = "x";
  CHECK(testing::error_from([&] { additions_in(lock, key); }).fault() == Fault::input);
}

}  // namespace
}  // namespace ww::catalog
