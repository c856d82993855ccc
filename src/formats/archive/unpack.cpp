#include "formats/archive/unpack.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"

namespace ww::archive {
namespace {

using store::Tree;
using store::TreeEntry;

TreeEntry linked_entry(const Tree& tree, const ArchiveEntry& link) {
  const TreeEntry* shared = tree.find(link.target);
  if (shared == nullptr || shared->is_folder()) {
    throw Error(Fault::step, fmt::format("'{}' is a hard link to '{}', which is not a file of the archive",
                                         link.path, link.target));
  }
  return *shared;
}

TreeEntry take_entry(const ArchiveEntry& entry, Reader& reader, const Tree& tree, const store::Store& store) {
  switch (entry.kind) {
    case ArchiveEntry::Kind::file:
      return TreeEntry::file(reader.store_content(store), entry.executable);
    case ArchiveEntry::Kind::folder:
      return TreeEntry::folder();
    case ArchiveEntry::Kind::symlink:
      return TreeEntry::symlink(entry.target);
    case ArchiveEntry::Kind::hard_link:
      return linked_entry(tree, entry);
    case ArchiveEntry::Kind::special:
      break;
  }
  throw Error(Fault::step, fmt::format("'{}' is a device, pipe or socket", entry.path));
}

}  // namespace

Tree unpack(const fs::path& file, const store::Store& store, const Limits& limits,
            const Cancellation& cancel) {
  Tree tree;
  Reader reader(file, limits, cancel);
  while (const auto entry = reader.next()) {
    if (entry->path.empty() && entry->kind == ArchiveEntry::Kind::folder) continue;
    if (entry->path.empty()) throw Error(Fault::step, "an entry has no name");
    if (entry->absolute) throw Error(Fault::step, fmt::format("the path '/{}' is absolute", entry->path));
    tree.add(entry->path, take_entry(*entry, reader, tree, store));
  }
  return tree;
}

Tree strip_top_folder(Tree tree) {
  if (tree.empty()) return tree;
  const auto& [top, entry] = *tree.entries().begin();
  const std::string inside = top + '/';
  const auto is_inside = [&](const auto& other) { return other.first.starts_with(inside); };
  if (entry.is_folder() && std::all_of(std::next(tree.entries().begin()), tree.entries().end(), is_inside)) {
    return tree.subtree(top);
  }
  return tree;
}

}  // namespace ww::archive
