#include <doctest/doctest.h>

#include "core/base/folder.h"
#include "steps/source/file_times.h"
#include "steps/source/patterns.h"

namespace ww::source {
namespace {

struct Files {
  TempFolder folder;
  store::Store store{folder.path()};
  store::Tree tree;

  explicit Files(const std::map<std::string, std::string>& texts) {
    for (const auto& [path, text] : texts) tree.add(path, store.put_entry(text));
  }
};

}  // namespace

TEST_CASE("patterns match as in .gitignore") {
  CHECK(matches_path("*.mo", "a/b/de.mo"));
  CHECK(matches_path("docs/", "lib/docs/a.txt"));
  CHECK(matches_path("./src/**/t.c", "src/t.c"));
  CHECK(matches_path("src/**/t.c", "src/a/b/t.c"));
  CHECK_FALSE(matches_path("/docs", "lib/docs/a.txt"));
  CHECK_FALSE(matches_path("src/*.c", "src/a/t.c"));
  CHECK_FALSE(matches_path("src/a", "src"));
  CHECK(may_match_below("src/a", "src"));
  CHECK_FALSE(may_match_below("src/a", "lib"));
}

TEST_CASE("committed files share a generation unless another file lies between them") {
  Files files({{"a", ""}, {"b", ""}, {"product", ""}, {"tie", ""}, {"c", ""}, {"d", ""}});
  order_by_time(files.tree, {{"d", 9, true},
                             {"a", 1, true},
                             {"b", 2, true},
                             {"product", 3, false},
                             {"tie", 3, true},
                             {"c", 4, true}});
  std::string generations;
  for (const char* path : {"a", "b", "product", "tie", "c", "d"})
    generations += std::to_string(files.tree.find(path)->generation);
  CHECK(generations == "001122");

  date_before_all(files.tree, {"a"});
  const Digest stored = files.store.put_tree(files.tree, {"one", "two\nlines"});
  CHECK(files.store.read_tree(stored) == files.tree);
  CHECK(files.store.read_warnings(stored) == std::vector<std::string>{"one", "two\nlines"});
}

}  // namespace ww::source
