#include "source/scripts.h"

#include <re2/re2.h>

#include <set>

#include "base/text.h"
#include "source/patterns.h"

namespace ww::source {
namespace {

bool text_asks_git(std::string text, bool is_code) {
  static const RE2 comment(R"((?m)^\s*#.*)", RE2::Latin1);
  static const RE2 in_any(
      // A command, as a shell writes it.
      R"(\bgit\s+(-[-cC]|describe|rev-|log\b|ls-|tag\b|status\b|show|diff|branch\b|archive\b|submodule\b|symbolic-ref|name-rev|for-each-ref))"
      // A build requirement whose name says so.
      R"(|(?i:\b(setup_)?requires\s*=\s*\[([^\]\[]|\[[^\]]*\])*?["'][\w.-]*(scm|vcs|git|version)[\w.-]*\s*[\["'<>=~!;]))"
      // Tools that are named in other ways.
      R"(|setuptools[-_](scm|git)|use_scm_version|versioneer|versioningit|dunamai|miniver|\bpbr\b|poetry[-.]core|vergen|git-version)"
      R"(|source\s*=\s*["'](scm|vcs)["'])",
      RE2::Latin1);
  // In settings these are mostly folders for a linter to skip.
  static const RE2 in_code(
      R"(["']git["']|[\s"'/]\.git[\s"'/]|vcs_tag|(?i:find_package\s*\(\s*git\b)|GIT_EXECUTABLE)"
      R"(|\b(import|from)\s+(git|dulwich|pygit2)\b)",
      RE2::Latin1);
  RE2::GlobalReplace(&text, comment, "");
  return RE2::PartialMatch(text, in_any) || (is_code && RE2::PartialMatch(text, in_code));
}

// The word by which another file would refer to a script.
std::string word_for(const std::string& path) {
  const bool stands_for_folder =
      is_named(path, {"__init__.py", "meson.build", "CMakeLists.txt", "Makefile", "build.rs"});
  return fs::path(stands_for_folder ? parent_of(path) : path).stem();
}

void add_words(const std::string& text, std::set<std::string>& words) {
  static const RE2 word(R"(([\w-]+))", RE2::Latin1);
  re2::StringPiece rest(text);
  for (std::string found; RE2::FindAndConsume(&rest, word, &found);) words.insert(found);
}

}  // namespace

bool is_documentation_or_test(std::string_view path) {
  for (const std::string& folder : split(parent_of(path), '/')) {
    if (folder == "doc" || folder == "docs" || folder == "test" || folder == "tests") return true;
  }
  return false;
}

bool is_script(std::string_view path, const store::TreeEntry& entry) {
  constexpr std::uint64_t largest = 1U << 20U;
  if (!entry.is_file() || entry.blob.size > largest) return false;
  const bool is_program = entry.kind == store::TreeEntry::Kind::executable && !is_named(path, {"*.*"});
  return (is_program || is_named(path, {"*.py", "*.sh", "*.cmake", "*.mk", "meson.build", "CMakeLists.txt",
                                        "Makefile", "build.rs"})) &&
         !is_documentation_or_test(path);
}

bool heeds_ignores_in_a_checkout(const store::Tree& tree, const std::string& subdir,
                                 const store::Store& store) {
  const store::TreeEntry* settings = tree.find(path_in(subdir, "pyproject.toml"));
  return settings != nullptr && settings->is_file() &&
         contains(store.read_blob(settings->blob.digest), "maturin");
}

bool asks_git(const store::Tree& tree, const std::string& subdir, const std::string& recipe_scripts,
              const store::Store& store) {
  std::set<std::string> words;
  std::set<std::string> seen;
  const auto asks = [&](const std::string& path) {
    const store::TreeEntry* entry = tree.find(tree.resolve(path).value_or(""));
    if (entry == nullptr || !entry->is_file() || !seen.insert(path).second) return false;
    const std::string text = store.read_blob(entry->blob.digest);
    // The keys of a pyproject.toml name tools, and no scripts.
    static const RE2 unquoted(R"(("[^"\n]*"|'[^'\n]*')|[^"']+)", RE2::Latin1);
    std::string naming = text;
    if (path.ends_with(".toml")) RE2::GlobalReplace(&naming, unquoted, R"(\1 )");
    add_words(naming, words);
    return text_asks_git(text, !is_named(path, {"*.toml", "*.cfg"}));
  };
  add_words(recipe_scripts, words);
  if (text_asks_git(recipe_scripts, true)) return true;
  for (const char* name : {"pyproject.toml", "setup.py", "setup.cfg", "hatch_build.py", "pdm_build.py",
                           "meson.build", "CMakeLists.txt", "Cargo.toml", "build.rs", "configure.ac"}) {
    if (asks(path_in(subdir, name))) return true;
  }
  // A project's makefile is mostly for its developers.
  if (words.contains("make") && (asks("Makefile") || asks(path_in(subdir, "Makefile")))) return true;
  // Further than this, a package's every module would count.
  for (int round = 0; round < 2; ++round) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): asks() adds to `words`
    const std::set<std::string> named = words;
    for (const auto& [path, entry] : tree.entries()) {
      if (is_script(path, entry) && named.contains(word_for(path)) && asks(path)) return true;
    }
  }
  return false;
}

}  // namespace ww::source
