#include "store/tree_changes.h"

#include <algorithm>

namespace ww::store {
namespace {

bool holds_something(const Tree& tree, const std::string& folder) {
  const auto next = tree.entries().lower_bound(folder + '/');
  return next != tree.entries().end() && next->first.starts_with(folder + '/');
}

std::string describe(const TreeEntry& before, const TreeEntry& after) {
  if (!before.is_file() || !after.is_file() || before.blob != after.blob) return "changed";
  if (before.kind == after.kind)
    return after.generation > before.generation ? "dated later" : "dated earlier";
  return after.kind == TreeEntry::Kind::executable ? "made executable" : "no longer executable";
}

}  // namespace

std::vector<TreeChange> changes_between(const Tree& before, const Tree& after) {
  std::vector<TreeChange> changes;
  for (const auto& [path, entry] : after.entries()) {
    const TreeEntry* old = before.find(path);
    if (old == nullptr && !holds_something(after, path)) changes.push_back({.path = path, .what = "added"});
    if (old != nullptr && *old != entry) changes.push_back({.path = path, .what = describe(*old, entry)});
  }
  for (const auto& [path, entry] : before.entries()) {
    if (after.find(path) == nullptr && !holds_something(before, path))
      changes.push_back({.path = path, .what = "removed"});
  }
  std::sort(changes.begin(), changes.end(),
            [](const TreeChange& a, const TreeChange& b) { return a.path < b.path; });
  return changes;
}

}  // namespace ww::store
