// A Tree is a folder's contents as a value: paths, kinds and digests. It holds no owners, no modes but the
// exec bit, and of times at most their order.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/digest.h"

namespace ww::store {

struct Blob {
  Digest digest;
  std::uint64_t size = 0;

  bool operator==(const Blob&) const = default;
};

struct TreeEntry {
  enum class Kind : char { file = 'f', executable = 'x', symlink = 'l', folder = 'd' };

  Kind kind = Kind::folder;
  Blob blob;           // of a file
  std::string target;  // of a symlink, kept as written
  int generation = 0;  // of a file: one of a higher generation is checked out as newer, for make and its kin

  static TreeEntry file(Blob blob, bool executable = false) {
    return {.kind = executable ? Kind::executable : Kind::file, .blob = blob};
  }
  static TreeEntry symlink(std::string target) {
    return {.kind = Kind::symlink, .target = std::move(target)};
  }
  static TreeEntry folder() { return {}; }

  bool is_file() const { return kind == Kind::file || kind == Kind::executable; }
  bool is_symlink() const { return kind == Kind::symlink; }
  bool is_folder() const { return kind == Kind::folder; }
  bool operator==(const TreeEntry&) const = default;
};

// Paths are raw bytes, relative, and separated by '/'. Every parent of an entry is a folder of the tree,
// so checking one out can never write through a symlink or outside its root.
class Tree {
 public:
  using Entries = std::map<std::string, TreeEntry, std::less<>>;

  // Adds missing parents, and replaces whatever stood at `path` (a folder over a folder keeps its contents).
  // Throws Fault::step for an empty, "." or ".." part, or a parent that is not a folder.
  void add(const std::string& path, TreeEntry entry);
  // Adds all of `other` below `folder` ("" for the root).
  void graft(const std::string& folder, const Tree& other);
  // Removes the entry and all below it.
  void erase(const std::string& path);

  const TreeEntry* find(std::string_view path) const;
  // Null unless the entry is a file.
  const TreeEntry* find_file(std::string_view path) const {
    const TreeEntry* entry = find(path);
    return entry != nullptr && entry->is_file() ? entry : nullptr;
  }
  // The same, once symlinks are followed.
  const TreeEntry* resolve_file(std::string_view path) const { return find_file(resolve(path).value_or("")); }
  bool has_entries_below(const std::string& folder) const;
  // What lies below `folder`, with paths relative to it.
  Tree subtree(const std::string& folder) const;
  // The path that `path` names once symlinks are followed, taking this tree as "/". Nothing if it dangles.
  std::optional<std::string> resolve(std::string_view path) const;
  // Sorted by bytes, so a folder comes before its contents.
  const Entries& entries() const { return entries_; }
  bool empty() const { return entries_.empty(); }

  // The warnings of the step that made a tree are stored with it, so they are kept, shared and trimmed with
  // it.
  std::string serialize(const std::vector<std::string>& warnings = {}) const;
  // Throws Fault::step if `bytes` is not what serialize() gives.
  static Tree parse(std::string_view bytes);

  // Removes the header and the warnings from the start of a serialized tree.
  static std::vector<std::string> take_warnings(std::string_view& bytes);
  // `start` is the first few dozen bytes of one.
  static bool has_warnings(std::string_view start);

  bool operator==(const Tree&) const = default;

 private:
  Entries entries_;
};

struct TreeChange {
  std::string path;
  std::string
      what;  // "added", "removed", "changed", "made executable", "no longer executable", "dated later"
};

// Sorted by path. A folder is named only if it is empty.
std::vector<TreeChange> changes_between(const Tree& before, const Tree& after);

}  // namespace ww::store
