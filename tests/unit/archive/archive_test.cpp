// Trees to tars and back, and the tars that must be refused.
#include "core/base/text.h"
#include "formats/archive/reader.h"
#include "formats/archive/tar_writer.h"
#include "support/errors.h"

namespace ww::archive {
namespace {

using store::TreeEntry;

struct Fixture {
  TempFolder folder;
  store::Store store{folder / "cache"};

  fs::path tar_of(const std::function<void(TarWriter&)>& add) const {
    std::string bytes;
    TarWriter tar([&](std::string_view piece) { bytes += piece; });
    add(tar);
    tar.finish();
    write_file(folder / "a.tar", bytes);
    return folder / "a.tar";
  }

  std::string refusal_of(const std::function<void(TarWriter&)>& add, const Limits& limits = {}) const {
    return testing::error_from([&] { unpack(tar_of(add), store, limits, Cancellation::never()); }).message();
  }
};

TEST_CASE_FIXTURE(Fixture, "a tree comes back from its tarball, with long names, links and modes") {
  store::Tree tree;
  tree.add("top/" + std::string(120, 'n'), store.put_entry("text"));
  tree.add("top/run", store.put_entry("", true));
  tree.add("top/link", TreeEntry::symlink(std::string(120, 't')));
  tree.add("top/empty", TreeEntry::folder());
  const fs::path file = store.verified_path(pack_tarball(tree, store).digest);
  CHECK(is_our_tarball(file));
  CHECK(is_archive(file));
  CHECK(unpack(file, store, {}, Cancellation::never()) == tree);
  CHECK(strip_top_folder(tree) == tree.subtree("top"));
}

TEST_CASE_FIXTURE(Fixture, "no entry may lead out of the tree") {
  CHECK(contains(refusal_of([](TarWriter& tar) { tar.add_folder("a/../../b"); }), "'..'"));
  CHECK(contains(refusal_of([](TarWriter& tar) { tar.add_folder("/etc"); }), "absolute"));
  const auto through_link = [](TarWriter& tar) {
    tar.add_symlink("./a", "/etc");
    tar.begin_file("a//b/c", 0, false);
  };
  CHECK(refusal_of(through_link) == "the path 'a/b/c' leads through the symlink 'a'");
}

TEST_CASE_FIXTURE(Fixture, "a size of more than 8 GiB is written whole, and counts against the limit") {
  constexpr std::uint64_t size = std::uint64_t{9} << 30U;
  const auto huge = [](TarWriter& tar) { tar.begin_file("huge", size, false); };
  CHECK(contains(refusal_of(huge, {.bytes = size - 1}), "expands to more than"));
  CHECK(Reader(tar_of(huge), {.bytes = size}, Cancellation::never()).next());
}

}  // namespace
}  // namespace ww::archive
