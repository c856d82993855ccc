#include "model/lock/update.h"

#include <doctest/doctest.h>

#include "core/base/folder.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "support/errors.h"

namespace ww::lock {
namespace {

Lock pins(const std::map<std::string, std::string>& versions) {
  Lock lock;
  for (const auto& [name, version] : versions)
    lock.entries[{Kind::file, name}] = {.asked = {name}, .facts = {{"v", version}}};
  return lock;
}

TEST_CASE("writers at the same time lose no pin, and leave no other file") {
  const TempFolder folder;
  parallel_for(40, 8,
               [&](std::size_t i) { update_lock(folder / "a.lock", {}, pins({{std::to_string(i), "1"}})); });
  CHECK(load_lock(folder / "a.lock").entries.size() == 40);
  CHECK(list_folder(folder.path()) == std::vector<std::string>{"a.lock"});
}

TEST_CASE("an update changes only what its run has changed") {
  const TempFolder folder;
  const Lock before = pins({{"unused", "1"}, {"repinned", "1"}, {"theirs", "1"}, {"ours", "1"}});
  write_file(
      folder / "a.lock",
      format_lock(pins({{"unused", "1"}, {"repinned", "2"}, {"theirs", "2"}, {"ours", "1"}, {"new", "1"}})));
  update_lock(folder / "a.lock", before, pins({{"theirs", "1"}, {"ours", "2"}}));
  CHECK(load_lock(folder / "a.lock") ==
        pins({{"repinned", "2"}, {"theirs", "2"}, {"ours", "2"}, {"new", "1"}}));
}

TEST_CASE("a lock that could not be read again is not written") {
  const TempFolder folder;
  const Lock before = pins({{"a", "1"}});
  update_lock(folder / "a.lock", {}, before);
  Lock after = pins({{"a", "2"}, {"z", std::string(500, '2')}});
  after.entries[{Kind::file, "odd"}] = {.files = {{.file = "../outside"}}};
  const Error error = testing::error_from([&] { update_lock(folder / "a.lock", before, after); });
  CHECK(contains(error.message(), "with the entry {kind: file, subject: odd} it could not be read again"));
  CHECK(load_lock(folder / "a.lock") == before);
}

TEST_CASE("a lock in a later format is never replaced") {
  const TempFolder folder;
  const std::string later = replace_all(format_lock({}), "format: 2", "format: 3");
  write_file(folder / "a.lock", later);
  const Error error = testing::error_from([&] { update_lock(folder / "a.lock", {}, pins({{"a", "1"}})); });
  CHECK(contains(error.message(), "is in lock format 3"));
  CHECK(read_file(folder / "a.lock") == later);
}

TEST_CASE("a damaged lock is never replaced, and neither is another file") {
  const TempFolder folder;
  for (const std::string& text : {format_lock({}) + "<<<<<<< HEAD\n", std::string("version = 1\n")}) {
    write_file(folder / "a.lock", text);
    CHECK_THROWS_AS(update_lock(folder / "a.lock", {}, pins({{"a", "1"}})), Error);
    CHECK(read_file(folder / "a.lock") == text);
  }
}

}  // namespace
}  // namespace ww::lock
