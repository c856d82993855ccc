// Patches as people and tools write them, and random ones with git as the judge.
#include <fmt/core.h>

#include <random>

#include "core/base/process.h"
#include "core/base/text.h"
#include "formats/patch/apply.h"
#include "support/errors.h"

namespace ww::patch {
namespace {

using Files = std::map<std::string, std::string>;
using store::Tree;
using store::TreeEntry;

struct Bench {
  TempFolder folder;
  store::Store store{folder / "cache"};

  Tree tree(const Files& files) const {
    Tree result;
    for (const auto& [path, text] : files) result.add(path, store.put_entry(text));
    return result;
  }
  bool gives(const Files& before, const std::string& diff, const Files& after) const {
    return apply(store, tree(before), diff) == tree(after);
  }
  std::string refusal(const Files& before, const std::string& diff) const {
    return testing::error_from([&] { apply(store, tree(before), diff); }).message();
  }
};

std::string edit(const std::string& hunks = "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n") {
  return "--- a/f\n+++ b/f\n" + hunks;
}

TEST_CASE_FIXTURE(Bench, "a hunk that has moved applies at the nearest match") {
  CHECK(gives({{"f", "x\ny\na\nb\nc\na\nb\nc\n"}}, edit(), {{"f", "x\ny\na\nB\nc\na\nb\nc\n"}}));
  CHECK(gives({{"f", "a\nb\nc\n"}}, edit("@@ -90,3 +90,3 @@\n a\n-b\n+B\n c\n"), {{"f", "a\nB\nc\n"}}));
}

TEST_CASE_FIXTURE(Bench, "the forms that diff, mail and editors give are read") {
  const std::string hunk = "@@ -1 +1 @@\n-a\n+b\n";
  CHECK(gives({{"src/f", "a\n"}}, "--- src/f.orig\t2020-01-01\n+++ src/f\t2020-01-02\n" + hunk,
              {{"src/f", "b\n"}}));
  CHECK(gives({{"f", "a\n"}}, "--- x-1/f\n+++ x-1/f.new\n" + hunk, {{"f", "b\n"}}));
  CHECK(gives({{"f", "a\n"}}, "\xEF\xBB\xBF--- ./f\n+++ ./f\n" + hunk, {{"f", "b\n"}}));
  CHECK(gives({{"f", "a\n"}}, "From 1 Mon\nSubject: x\n---\n f | 2\n\n" + edit(hunk) + "-- \n2.39\n",
              {{"f", "b\n"}}));
  CHECK(gives({{"f", "a\n\nc\n"}}, edit("@@ -1,3 +1,2 @@\n-a\n\n c\n"), {{"f", "\nc\n"}}));
  CHECK(gives({{"f", "a\r\n"}}, edit("@@ -1 +1 @@\n-a\r\n+b\r\n"), {{"f", "b\r\n"}}));
  CHECK(gives({{"old/f", "a\n"}},
              "--- a/g\t1970-01-01 00:00:00 +0000\n+++ b/g\t2020-01-01\n@@ -0,0 +1 @@\n+g\n"
              "--- a/old/f\t2020-01-01\n+++ b/old/f\t1969-12-31 19:00:00 -0500\n@@ -1 +0,0 @@\n-a\n",
              {{"g", "g\n"}}));
}

TEST_CASE_FIXTURE(Bench, "a patch that does not apply says where and why") {
  const Files source{{"f", "a\nb\nc\n"}};
  CHECK(refusal({{"f", "a\nx\nc\n"}}, edit()) ==
        "line 3: this hunk does not apply to f: the file has no line 'b'");
  CHECK(contains(refusal({{"f", "a\nB\nc\n"}}, edit()), "has this change already"));
  CHECK(contains(refusal({{"f", "a\nb\n"}}, edit("@@ -1 +1,2 @@\n a\n+b\n")), "has this change already"));
  CHECK(contains(refusal(source, replace_all(edit(), "\n", "\r\n")), "the patch has CRLF"));
  CHECK(contains(refusal({{"g", ""}}, edit()), "the source has no file f"));
  CHECK(contains(refusal(source, "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\n"), "already has f"));
  CHECK(contains(refusal(source, "--- /dev/null\n+++ b/../g\n@@ -0,0 +1 @@\n+a\n"), "../g"));
}

TEST_CASE_FIXTURE(Bench, "a damaged, binary or idle patch is never taken for applied") {
  const Files source{{"f", "a\nb\nc\n"}};
  CHECK(refusal(source, "<html>Not found</html>\n") == "it is not a unified diff");
  CHECK(refusal(source, edit("@@ -1 +1 @@\n-a\n+a\n")) == "it changes nothing");
  CHECK(contains(refusal(source, edit("@@ -1 +1 @@\n-a\n+x\n+y\n")), "longer than its header"));
  CHECK(contains(refusal(source, edit("@@ -1,3 +1,3 @@\n-a\n+x\n")), "shorter than its header"));
  CHECK(contains(refusal(source, edit() + "\n\n@@ -9 +9 @@\n-a\n+b\n"), "a hunk with no file names"));
  CHECK(contains(refusal(source, edit() + "Binary files a/g and b/g differ\n"), "binary file"));
}

class RandomChange {
 public:
  explicit RandomChange(const store::Store& store, unsigned seed) : store_(store), random_(seed) {}

  std::pair<Tree, Tree> make() {
    Tree before;
    Tree after;
    for (const std::string name : {"a.c", "sub/b c", "sub/é\t\"q\"", "deep/er/d", "e"}) {
      const std::string text = lines(below(40));
      const std::size_t fate = below(8);
      if (fate != 0) before.add(name, entry(text));
      if (fate != 1) after.add(fate == 2 ? name + ".moved" : name, entry(mutate(text)));
      if (fate == 3) after.add(name + ".copy", entry(mutate(text)));
    }
    before.add("link", TreeEntry::symlink("a.c"));
    after.add("link", below(3) == 0 ? entry("now a file\n") : TreeEntry::symlink("e"));
    return {before, after};
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  TreeEntry entry(const std::string& text) { return store_.put_entry(text, below(4) == 0); }

  // Few distinct lines, some of which look like a diff's own.
  std::string lines(std::size_t count) {
    const std::vector<std::string> words{"x", "y", "", "-- a/f", "++ b/f", "@@ -1 +1 @@", "crlf\r", "\\ z"};
    std::string text;
    for (; count > 0; --count) text += words[below(words.size())] + '\n';
    return text;
  }

  std::string mutate(std::string text) {
    for (std::size_t edits = below(4); edits > 0; --edits) {
      const std::size_t at = below(text.size() + 1);
      const std::size_t length = below(12);
      text.replace(at, length, lines(below(3)));
    }
    return text;
  }

  const store::Store& store_;
  std::mt19937 random_;
};

TEST_CASE_FIXTURE(Bench, "whatever git says has changed between two trees turns one into the other") {
  for (unsigned seed = 0; seed < 120; ++seed) {
    const auto [before, after] = RandomChange(store, seed).make();
    const TempFolder work;
    store.copy_tree(before, work / "a");
    store.copy_tree(after, work / "b");
    std::string diff = capture_process({.argv = {"git", "diff", "--no-index", "--no-prefix", "--no-color",
                                                 "-C", fmt::format("-U{}", seed % 4), "a", "b"},
                                        .cwd = work.path()})
                           .output;
    // Between folders git leaves their names in these lines; between commits it does not.
    for (const char* word : {"from ", "to "}) {
      for (const char* start : {"a/", "b/", "\"a/", "\"b/"}) {
        diff = replace_all(diff, std::string(word) + start, std::string(word) + (*start == '"' ? "\"" : ""));
      }
    }
    INFO("seed ", seed, "\n", diff);
    CHECK(apply(store, before, diff).serialize() == after.serialize());
  }
}

}  // namespace
}  // namespace ww::patch
