#include "steps/source/file_times.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "steps/source/patterns.h"

namespace ww::source {
namespace {

bool is_documentation_or_test(std::string_view path) {
  for (const std::string& folder : split(parent_of(path), '/')) {
    if (folder == "doc" || folder == "docs" || folder == "test" || folder == "tests") return true;
  }
  return false;
}

// Whether a file of a source may be a script that its build runs.
bool is_script(std::string_view path, const store::TreeEntry& entry) {
  constexpr std::uint64_t largest = 1U << 20U;
  if (!entry.is_file() || entry.blob.size > largest) return false;
  const bool is_program = entry.kind == store::TreeEntry::Kind::executable && !is_named(path, {"*.*"});
  return (is_program || is_named(path, {"*.py", "*.sh", "*.cmake", "*.mk", "meson.build", "CMakeLists.txt",
                                        "Makefile", "build.rs"})) &&
         !is_documentation_or_test(path);
}

// For each product, what it is made from.
using Rules = std::map<std::string, std::set<std::string>>;

void set_generation(store::Tree& tree, const std::string& path, int generation) {
  const store::TreeEntry* found = tree.find_file(path);
  if (found == nullptr) return;
  store::TreeEntry entry = *found;
  entry.generation = generation;
  tree.add(path, entry);
}

bool ends_in(std::string_view path, std::initializer_list<std::string_view> endings) {
  return contains(endings, path.substr(std::min(path.rfind('.'), path.size())));
}

bool is_c_source(std::string_view path) {
  return ends_in(path, {".c", ".cc", ".cpp", ".cxx"});
}

bool generates_c(std::string_view path) {
  return ends_in(path, {".pyx", ".pxd", ".py", ".y", ".l", ".i", ".in"});
}

// "m" for "a/m.pyx", "a/m.c.in" and SWIG's "m_wrap.c".
std::string module_of(std::string_view path) {
  std::string_view name = path.substr(path.rfind('/') + 1);
  name = name.substr(0, name.find('.'));
  return std::string(name.substr(0, name.rfind("_wrap")));
}

bool is_makefile(std::string_view path) {
  return (path.ends_with("akefile") || path.ends_with(".mk")) && !is_documentation_or_test(path);
}

void add_generated_c(const std::vector<std::string>& files, Rules& rules) {
  std::map<std::string, std::set<std::string>> inputs;
  std::map<std::string, std::set<std::string>> shared_by_folder;
  for (const std::string& path : files) {
    if (generates_c(path) && !path.ends_with(".py"))
      inputs[path_in(parent_of(path), module_of(path))].insert(path);
    if (ends_in(path, {".pxd", ".pxi"})) shared_by_folder[parent_of(path)].insert(path);
  }
  if (inputs.empty()) return;
  for (const std::string& path : files) {
    const auto found =
        is_c_source(path) ? inputs.find(path_in(parent_of(path), module_of(path))) : inputs.end();
    if (found == inputs.end()) continue;
    rules[path] = found->second;
    rules[path].insert(shared_by_folder[parent_of(path)].begin(), shared_by_folder[parent_of(path)].end());
  }
}

void add_make_rules(const std::string& makefile, const std::string& text,
                    const std::vector<std::string>& files, Rules& rules) {
  const auto files_among = [&](std::string_view words) {
    std::set<std::string> found;
    for (const std::string& word : split(replace_all(words, "\t", " "), ' ')) {
      const std::string path = (fs::path(parent_of(makefile)) / word).lexically_normal();
      if (std::ranges::binary_search(files, path)) found.insert(path);
    }
    return found;
  };
  for (const std::string& line : split_lines(replace_all(text, "\\\n", " "))) {
    const auto sides = split_once(line, ":");
    if (!sides || line.starts_with('\t') || line.starts_with('#')) continue;
    for (const std::string& target : files_among(sides->first))
      rules[target].merge(files_among(sides->second));
  }
}

}  // namespace

bool mentions_times(std::string_view script) {
  static const RE2 words(
      R"(mtime|\b_?newer|\s-[no]t\s|add_custom_command|IS_NEWER_THAN|\bmake_file\b|\bmake\b.*\s-f)",
      RE2::Latin1);
  return RE2::PartialMatch(re2::StringPiece(script.data(), script.size()), words);
}

bool goes_by_times(const store::Tree& tree, const std::string& subdir, const store::Store& store) {
  std::set<std::string> generators;
  std::vector<std::string> c_sources;
  for (const auto& [path, entry] : tree.entries()) {
    if (is_makefile(path) || path.ends_with("Makefile.in") || ends_in(path, {".o", ".so", ".a", ".ninja"}))
      return true;
    if (generates_c(path)) generators.insert(module_of(path));
    if (is_c_source(path)) c_sources.push_back(module_of(path));
    if (is_script(path, entry) && mentions_times(store.read_blob(entry.blob.digest))) return true;
  }
  return tree.find(path_in(subdir, "build")) != nullptr ||
         std::ranges::any_of(c_sources,
                             [&](const std::string& module) { return generators.contains(module); });
}

void order_by_time(store::Tree& tree, std::vector<FileTime> files) {
  std::ranges::sort(files, {},
                    [](const FileTime& file) { return std::pair(file.modified, file.is_committed); });
  int generation = 0;
  // Whether the latest moment had a file that is not committed.
  bool had_edit = false;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (i == 0 || files[i].modified != files[i - 1].modified) {
      if (i > 0 && (had_edit || !files[i].is_committed)) ++generation;
      had_edit = !files[i].is_committed;
    }
    if (generation > 0) set_generation(tree, files[i].path, generation);
  }
}

std::vector<std::string> outdated_products(const git::Reader& git, const std::string& commit,
                                           const std::vector<std::string>& files,
                                           const std::function<std::string(const std::string&)>& read) {
  Rules rules;
  add_generated_c(files, rules);
  for (const std::string& path : files) {
    if (is_makefile(path)) add_make_rules(path, read(path), files, rules);
  }
  std::erase_if(rules, [](const auto& rule) { return rule.second.empty(); });
  if (rules.empty()) return {};

  std::set<std::string> paths;
  for (const auto& [product, inputs] : rules) {
    paths.insert(product);
    paths.insert(inputs.begin(), inputs.end());
  }
  git::Arguments arguments{"log",
                           "--topo-order",
                           "--no-show-signature",
                           "--no-follow",
                           "--no-renames",
                           "--relative",
                           "--name-only",
                           "--root",
                           "-c",
                           "-z",
                           "--format=tformat:/",
                           commit,
                           "--"};
  arguments.insert(arguments.end(), paths.begin(), paths.end());
  // How many commits ago each was last changed. A slash begins each commit, and no path.
  std::map<std::string, int> age;
  int commits = 0;
  for (const std::string& record : git::split_records(git.try_read(arguments).value_or(""))) {
    if (record == "/") ++commits;
    age.try_emplace(record.substr(record.starts_with('\n') ? 1 : 0), commits);
  }
  std::vector<std::string> outdated;
  for (const auto& rule : rules) {
    const auto is_later = [&](const std::string& input) {
      return age.contains(input) && age[input] < age[rule.first];
    };
    if (std::ranges::any_of(rule.second, is_later)) outdated.push_back(rule.first);
  }
  return outdated;
}

void date_before_all(store::Tree& tree, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) set_generation(tree, path, -1);
}

void date_changes_last(store::Tree& tree, const store::Tree& before) {
  int latest = 0;
  for (const auto& [path, entry] : before.entries()) latest = std::max(latest, entry.generation);
  const store::Tree after = tree;
  for (const auto& [path, entry] : after.entries()) {
    const store::TreeEntry* old = before.find(path);
    const bool is_same = old != nullptr && old->blob == entry.blob;
    set_generation(tree, path, is_same ? old->generation : latest + 1);
  }
}

}  // namespace ww::source
