#include "core/store/tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/text.h"

namespace ww::store {
namespace {

constexpr std::string_view header = "wheelworks tree 1\n";
constexpr std::string_view warning_mark = "w ";

void check_path(std::string_view path) {
  bool sound = path.find('\0') == std::string_view::npos;
  for (std::size_t start = 0; sound && start <= path.size();) {
    const std::string_view part = path.substr(start, path.find('/', start) - start);
    sound = !part.empty() && part != "." && part != "..";
    start += part.size() + 1;
  }
  if (!sound) throw Error(Fault::step, fmt::format("'{}' is not a plain path inside its folder", path));
}

// All that lies below `folder` sorts between "folder/" and "folder0".
template <class Entries>
auto below(Entries& entries, const std::string& folder) {
  return std::pair(entries.lower_bound(folder + '/'),
                   entries.lower_bound(folder + static_cast<char>('/' + 1)));
}

[[noreturn]] void throw_malformed() {
  throw Error(Fault::step, "a stored tree is malformed");
}

std::string_view take_until(std::string_view& bytes, char end) {
  const auto parts = split_once(bytes, {&end, 1});
  if (!parts) throw_malformed();
  bytes = parts->second;
  return parts->first;
}

TreeEntry take_entry(std::string_view& bytes) {
  std::string_view kind = take_until(bytes, ' ');
  int generation = 0;
  if (kind.starts_with('@')) {
    if (std::from_chars(kind.data() + 1, std::to_address(kind.end()), generation).ec != std::errc())
      throw_malformed();
    kind = take_until(bytes, ' ');
  }
  if (kind == "d") return TreeEntry::folder();
  if (kind == "l") return TreeEntry::symlink(std::string(take_until(bytes, '\0')));
  const std::optional<Digest> digest = Digest::parse(take_until(bytes, ' '));
  const std::optional<std::uint64_t> size = parse_unsigned(take_until(bytes, ' '));
  if ((kind != "f" && kind != "x") || !digest || !size) throw_malformed();
  TreeEntry file = TreeEntry::file({.digest = *digest, .size = *size}, kind == "x");
  file.generation = generation;
  return file;
}

}  // namespace

void Tree::add(const std::string& path, TreeEntry entry) {
  check_path(path);
  if (entry.is_symlink() && (entry.target.empty() || entry.target.find('\0') != std::string::npos)) {
    throw Error(Fault::step, fmt::format("the symlink '{}' has no valid target", path));
  }
  // Once a parent is found, its own parents are there too.
  std::vector<std::string_view> missing;
  for (std::size_t slash = path.rfind('/'); slash != std::string::npos; slash = path.rfind('/', slash - 1)) {
    const std::string_view parent = std::string_view(path).substr(0, slash);
    const TreeEntry* found = find(parent);
    if (found != nullptr && !found->is_folder()) {
      throw Error(Fault::step, fmt::format("the path '{}' leads through the {} '{}'", path,
                                           found->is_symlink() ? "symlink" : "file", parent));
    }
    if (found != nullptr) break;
    missing.push_back(parent);
  }
  for (const std::string_view parent : missing) entries_.emplace(parent, TreeEntry::folder());

  const std::size_t count = entries_.size();
  TreeEntry& slot = entries_.try_emplace(entries_.end(), path)->second;
  if (entries_.size() == count && slot.is_folder() && !entry.is_folder()) {
    const auto [first, last] = below(entries_, path);
    entries_.erase(first, last);
  }
  slot = std::move(entry);
}

void Tree::graft(const std::string& folder, const Tree& other) {
  if (!folder.empty()) add(folder, TreeEntry::folder());
  const std::string prefix = folder.empty() ? "" : folder + '/';
  for (const auto& [path, entry] : other.entries_) add(prefix + path, entry);
}

void Tree::erase(const std::string& path) {
  const auto [first, last] = below(entries_, path);
  // `path` may be the key of an entry that is about to go.
  const auto own = entries_.find(path);
  entries_.erase(first, last);
  if (own != entries_.end()) entries_.erase(own);
}

const TreeEntry* Tree::find(std::string_view path) const {
  const auto found = entries_.find(path);
  return found == entries_.end() ? nullptr : &found->second;
}

bool Tree::has_entries_below(const std::string& folder) const {
  const auto [first, last] = below(entries_, folder);
  return first != last;
}

Tree Tree::subtree(const std::string& folder) const {
  if (folder.empty()) return *this;
  Tree part;
  for (auto [each, last] = below(entries_, folder); each != last; ++each) {
    part.entries_.emplace_hint(part.entries_.end(), each->first.substr(folder.size() + 1), each->second);
  }
  return part;
}

std::optional<std::string> Tree::resolve(std::string_view path) const {
  return resolve_symlinks(path, [&](const std::string& each) {
    const TreeEntry* entry = find(each);
    return entry == nullptr ? std::nullopt : std::optional(entry->target);
  });
}

std::string Tree::serialize(const std::vector<std::string>& warnings) const {
  std::string bytes(header);
  for (const std::string& warning : warnings)
    bytes.append(warning_mark).append(warning, 0, warning.find('\0')).push_back('\0');
  for (const auto& [path, entry] : entries_) {
    if (entry.generation != 0) bytes += fmt::format("@{} ", entry.generation);
    bytes.append({static_cast<char>(entry.kind), ' '});
    if (entry.is_file()) bytes += fmt::format("{} {} ", entry.blob.digest.hex(), entry.blob.size);
    if (entry.is_symlink()) bytes.append(entry.target).push_back('\0');
    bytes.append(path).push_back('\0');
  }
  return bytes;
}

bool Tree::has_warnings(std::string_view start) {
  return start.starts_with(header) && start.substr(header.size()).starts_with(warning_mark);
}

std::vector<std::string> Tree::take_warnings(std::string_view& bytes) {
  if (!take_prefix(bytes, header)) throw_malformed();
  std::vector<std::string> warnings;
  while (take_prefix(bytes, warning_mark)) warnings.emplace_back(take_until(bytes, '\0'));
  return warnings;
}

Tree Tree::parse(std::string_view bytes) {
  take_warnings(bytes);
  Tree tree;
  while (!bytes.empty()) {
    TreeEntry entry = take_entry(bytes);
    tree.add(std::string(take_until(bytes, '\0')), std::move(entry));
  }
  return tree;
}

namespace {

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
    if (old == nullptr && !after.has_entries_below(path)) changes.push_back({.path = path, .what = "added"});
    if (old != nullptr && *old != entry) changes.push_back({.path = path, .what = describe(*old, entry)});
  }
  for (const auto& [path, entry] : before.entries()) {
    if (after.find(path) == nullptr && !before.has_entries_below(path))
      changes.push_back({.path = path, .what = "removed"});
  }
  std::ranges::sort(changes, {}, &TreeChange::path);
  return changes;
}

}  // namespace ww::store
