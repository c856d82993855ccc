#include <sys/stat.h>

#include <future>
#include <random>

#include "core/store/results.h"
#include "core/store/trim.h"
#include "support/errors.h"

namespace ww::store {
namespace {

using testing::error_from;

struct Fixture {
  TempFolder folder;
  Store store{folder / "cache"};

  Digest tree_with(const std::string& content) const {
    Tree tree;
    tree.add("dir/file", store.put_entry(content));
    return store.put_tree(tree);
  }
};

TEST_CASE("a tree refuses paths that would leave it") {
  Tree tree;
  tree.add("link", TreeEntry::symlink("/etc"));
  for (const char* path : {"", "/a", "a/", "a//b", "../a", "a/../b", "./a", "link/passwd", "link/a/b"}) {
    CAPTURE(path);
    CHECK(error_from([&] { tree.add(path, TreeEntry::folder()); }).fault() == Fault::step);
  }
  CHECK(tree.entries().size() == 1);
}

TEST_CASE("a folder's neighbours in sort order are not its contents") {
  Tree tree;
  for (const char* path : {"a/x", "a-b", "a.c", "a0"}) tree.add(path, TreeEntry::file({}));
  CHECK(tree.subtree("a").entries().size() == 1);
  tree.erase("a");
  CHECK(tree.entries().size() == 3);
}

TEST_CASE("symlinks resolve inside the tree") {
  Tree tree;
  tree.add("usr/lib/libx.so.1", TreeEntry::file({}));
  tree.add("lib", TreeEntry::symlink("/usr/lib"));
  tree.add("usr/lib/libx.so", TreeEntry::symlink("../../../lib/libx.so.1"));
  tree.add("loop", TreeEntry::symlink("loop"));
  CHECK(tree.resolve("/lib/libx.so") == "usr/lib/libx.so.1");
  CHECK_FALSE(tree.resolve("loop"));
  CHECK_FALSE(tree.resolve("lib/none"));
}

TEST_CASE_FIXTURE(Fixture, "random trees survive storing, copying out and taking in again") {
  const std::vector<std::string> names{"a", "b c", "new\nline", "\xE9", "-"};
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    Tree tree;
    for (int count = 0; count < 12; ++count) {
      std::string path;
      for (auto depth = random() % 3; depth > 0; --depth) path += names[random() % names.size()] + "/";
      const std::array entries{store.put_entry(std::string(random() % 3, 'x'), random() % 2 == 0),
                               TreeEntry::symlink(names[random() % names.size()]), TreeEntry::folder()};
      tree.add(path + std::to_string(count), entries[random() % entries.size()]);
    }
    CHECK(store.read_tree(store.put_tree(tree)) == tree);
    const TempFolder work = store.temp_folder();
    store.copy_tree(tree, work / "copy");
    CHECK(store.ingest_folder(work / "copy") == tree);
  }
}

TEST_CASE_FIXTURE(Fixture, "a checkout has fixed modes and one time, whatever the umask") {
  const mode_t old = ::umask(077);
  const fs::path checkout = store.checkout(tree_with("x"));
  ::umask(old);
  for (const auto& [path, mode] : {std::pair("dir", 0755U), std::pair("dir/file", 0644U)}) {
    struct stat status{};
    ::stat((checkout / path).c_str(), &status);
    CHECK((status.st_mode & 0777U) == mode);
    CHECK(status.st_mtime == fixed_time);
  }
}

TEST_CASE_FIXTURE(Fixture, "a checkout that was written to is made again") {
  const Digest tree = tree_with("good");
  const fs::path file = store.checkout(tree) / "dir/file";
  const auto time = fs::last_write_time(file);
  write_file(file, "evil");
  SUBCASE("in this boot") {}
  SUBCASE("by a power cut, which leaves no trace in its time") {
    fs::last_write_time(file, time);
    write_file(store.layout().checkouts() / tree.hex() / "seal", "an earlier boot");
  }
  CHECK(read_file(Store(folder / "cache").checkout(tree) / "dir/file") == "good");
}

TEST_CASE_FIXTURE(Fixture, "a damaged blob is dropped, and its result then misses") {
  const Digest key = Digest::of("key");
  record_result(store, key, tree_with("good"));
  CHECK(find_result(store, key));
  write_file(store.layout().blob(Digest::of("good")), "evil");
  CHECK(error_from([&] { store.read_blob(Digest::of("good")); }).fault() == Fault::damaged_cache);
  CHECK_FALSE(find_result(store, key));
}

TEST_CASE_FIXTURE(Fixture, "a record that was cut or belongs to another key is a miss") {
  const Digest key = Digest::of("key");
  const Digest other = Digest::of("other");
  record_result(store, key, tree_with("a"));
  record_result(store, other, tree_with("b"));
  fs::copy_file(store.layout().result(other), store.layout().result(key),
                fs::copy_options::overwrite_existing);
  CHECK_FALSE(find_result(store, key));
  fs::resize_file(store.layout().result(other), 70);
  CHECK_FALSE(find_result(store, other));
}

TEST_CASE_FIXTURE(Fixture, "an output folder that became a symlink is not followed") {
  const TempFolder work = store.temp_folder();
  fs::create_symlink(folder.path(), work / "out");
  CHECK(error_from([&] { store.ingest_folder(work / "out"); }).fault() == Fault::step);
}

TEST_CASE_FIXTURE(Fixture, "only a dead run's scratch folder is removed") {
  const TempFolder live = store.temp_folder();
  const fs::path dead = make_folders(store.layout().scratch() / "dead" / "work");
  const Store next(folder / "cache");
  CHECK(fs::exists(live.path()));
  CHECK_FALSE(fs::exists(dead));
}

TEST_CASE("trimming keeps whole results, the most recently used first") {
  const TempFolder folder;
  const Layout layout(folder.path());
  {
    const Store store(folder.path());
    for (const int days : {1, 2, 3}) {
      Tree tree;
      tree.add("file", store.put_entry(std::string(10'000, static_cast<char>(days))));
      const Digest key = Digest::of(std::to_string(days));
      record_result(store, key, store.put_tree(tree));
      fs::last_write_time(layout.result(key), fs::file_time_type::clock::now() - std::chrono::days(days));
    }
    CHECK_FALSE(FileLock::try_acquire(layout.in_use_lock(), FileLock::Mode::exclusive));
  }
  TrimLimits limits;
  SUBCASE("by size") {
    limits.max_size = 25'000;
  }
  SUBCASE("by age") {
    limits.max_age = std::chrono::hours(60);
  }
  trim(layout, limits,
       FileLock::acquire(layout.in_use_lock(), FileLock::Mode::exclusive, Cancellation::never()));
  CHECK(measure(layout).total_bytes() <= 25'000);
  const Store store(folder.path());
  CHECK(find_result(store, Digest::of("2")));
  CHECK_FALSE(find_result(store, Digest::of("3")));
  CHECK(verify_all(store, Cancellation::never()).dropped.empty());
}

TEST_CASE("a lasting cache is whole or absent at every moment of a trim, which also clears up after a kill") {
  constexpr std::size_t files = 1000;
  const TempFolder folder;
  const Layout layout(folder.path());
  const fs::path area = Store(folder.path()).area("caches");
  const fs::path lasting = make_folders(area / "deps");
  for (std::size_t i = 0; i < files; ++i) write_file(lasting / std::to_string(i), "x");
  make_folders(area / ".wheelworks-trimmed-earlier");

  const FileLock alone =
      FileLock::acquire(layout.in_use_lock(), FileLock::Mode::exclusive, Cancellation::never());
  auto trimming = std::async(std::launch::async, [&] { trim(layout, {.max_size = 10}, alone); });
  std::size_t seen = files;
  while (seen == files && trimming.wait_for(Seconds(0)) != std::future_status::ready) {
    const std::size_t listed = list_folder(lasting).size();
    if (fs::exists(lasting)) seen = listed;
  }
  trimming.get();
  CHECK(seen == files);
  CHECK(list_folder(area).empty());
}

}  // namespace
}  // namespace ww::store
