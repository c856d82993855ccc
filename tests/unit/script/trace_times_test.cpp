#include "exec/script/trace_times.h"

#include <doctest/doctest.h>

namespace ww::script {

TEST_CASE("the times that a script gave keep their order, and the source counts as just checked out") {
  using std::chrono::hours;
  const TempFolder folder;
  const store::Store store(folder / "cache");
  const std::vector<std::string> oldest_first{"1970", "unpacked", "source", "edited", "made", "touched"};
  store::Tree tree;
  for (const std::string& name : oldest_first)
    tree.add(name, {.kind = store::TreeEntry::Kind::file,
                    .blob = store.put_bytes(""),
                    .generation = name == "edited" ? 3 : 0});
  tree.add("like edited", *tree.find("source"));
  const fs::path files = folder / "files";
  store.copy_tree(tree, files);
  const fs::file_time_type start = fs::file_time_type::clock::now();
  fs::last_write_time(files / "1970", fs::last_write_time(files / "source") - hours(10 * 365 * 24));
  fs::last_write_time(files / "unpacked", start - hours(1));
  fs::last_write_time(files / "made", start);
  fs::last_write_time(files / "touched", start + hours(1));
  fs::last_write_time(files / "like edited", fs::last_write_time(files / "edited"));

  const store::Tree dated = TraceTimes({files}, start).dated(tree, files);
  for (std::size_t i = 1; i < oldest_first.size(); ++i)
    CHECK(dated.find(oldest_first[i - 1])->generation < dated.find(oldest_first[i])->generation);
  CHECK(dated.find("source")->generation == 0);
  CHECK(dated.find("like edited")->generation == 3);
}

}  // namespace ww::script
