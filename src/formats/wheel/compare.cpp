#include "formats/wheel/compare.h"

#include <fmt/core.h>

#include "core/store/tree.h"
#include "formats/zip/reader.h"

namespace ww::wheel {
namespace {

// RECORD is left out: it differs whenever anything else does.
store::Tree members_of(const store::Store& store, const store::TreeEntry& wheel) {
  const MappedFile file(store.verified_path(wheel.blob.digest));
  store::Tree tree;
  for (const zip::Member& member : zip::read_members(file.bytes())) {
    if (member.name.ends_with(".dist-info/RECORD")) continue;
    tree.add(member.name, store::TreeEntry::file({member.digest(), member.size}, member.executable));
  }
  return tree;
}

}  // namespace

std::vector<std::string> compare_outputs(const store::Store& store, const Digest& first,
                                         const Digest& second) {
  if (first == second) return {};
  const store::Tree before = store.read_tree(first);
  const store::Tree after = store.read_tree(second);
  std::vector<std::string> lines;
  for (const store::TreeChange& change : store::changes_between(before, after)) {
    std::vector<store::TreeChange> inside;
    const store::TreeEntry* old = before.find(change.path);
    const store::TreeEntry* now = after.find(change.path);
    if (change.path.ends_with(".whl") && old != nullptr && old->is_file() && now != nullptr && now->is_file())
      inside = store::changes_between(members_of(store, *old), members_of(store, *now));
    if (inside.empty()) lines.push_back(fmt::format("{} {}", change.path, change.what));
    for (const store::TreeChange& member : inside)
      lines.push_back(fmt::format("{}: {} {}", change.path, member.path, member.what));
  }
  return lines;
}

}  // namespace ww::wheel
