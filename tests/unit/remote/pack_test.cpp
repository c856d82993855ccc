#include "net/remote/pack.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"

namespace ww::remote {
namespace {

std::string bytes_of(const store::Store& store, const Pack& pack, std::size_t at_once) {
  PackReader reader(store, pack);
  std::string bytes;
  std::string buffer(at_once, '\0');
  while (const std::size_t count = reader.read(buffer.data(), at_once)) bytes.append(buffer, 0, count);
  return bytes;
}

Pack pack_in(const store::Store& store) {
  return {.blobs = {store.put_bytes("one"), store.put_bytes("three"), store.put_bytes("")}};
}

TEST_CASE("a large tree is a few packs, of which a new file changes at most two") {
  store::Tree tree;
  for (std::uint64_t number = 0; number < 20'000; ++number) {
    const std::string name = std::to_string(number);
    tree.add(name, store::TreeEntry::file({.digest = Digest::of(name), .size = number * 5}));
  }
  std::set<std::string> names;
  std::size_t blobs = 0;
  for (const Pack& pack : packs_of(tree)) {
    names.insert(pack.name());
    blobs += pack.blobs.size();
  }
  CHECK(blobs == 20'000);
  CHECK(names.size() > 5);
  CHECK(names.size() < 30);

  tree.add("0-new", store::TreeEntry::file({.digest = Digest::of("new"), .size = 1'000'000}));
  CHECK(std::ranges::count_if(packs_of(tree),
                              [&](const Pack& pack) { return !names.contains(pack.name()); }) <= 2);
}

TEST_CASE("a pack arrives whole however it is cut") {
  const TempFolder folder;
  const store::Store here(folder / "here");
  const Pack pack = pack_in(here);
  for (std::size_t cut = 1; cut <= pack.size(); ++cut) {
    const std::string bytes = bytes_of(here, pack, cut);
    CHECK(bytes == "onethree");
    const store::Store there(folder / std::to_string(cut));
    PackWriter writer(there, pack);
    CHECK((writer.write(bytes.substr(0, cut)) && writer.write(bytes.substr(cut)) && writer.finish()));
    CHECK(pack.is_in(there));
  }
}

TEST_CASE("other bytes, fewer or more are not the pack") {
  const TempFolder folder;
  const store::Store store(folder.path());
  const Pack pack = pack_in(store);
  for (const char* bytes : {"", "onethre", "onethree!", "oneThree", "threeone"}) {
    PackWriter writer(store, pack);
    CHECK_MESSAGE(!(writer.write(bytes) && writer.finish()), bytes);
  }
}

TEST_CASE("a blob that is damaged here is dropped, and not sent") {
  const TempFolder folder;
  const store::Store store(folder.path());
  for (const char* bytes : {"THREE", "thr"}) {
    const Pack pack = pack_in(store);
    write_file(store.layout().blob(pack.blobs[1].digest), bytes);
    CHECK_THROWS_AS(bytes_of(store, pack, 100), Error);
    CHECK(!pack.is_in(store));
  }
}

}  // namespace
}  // namespace ww::remote
