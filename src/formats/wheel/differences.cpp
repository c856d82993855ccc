#include "formats/wheel/differences.h"

#include <fmt/core.h>

#include "core/base/lists.h"
#include "core/store/tree.h"
#include "formats/zip/reader.h"

namespace ww::wheel {
namespace {

// RECORD is left out: it differs whenever anything else does.
store::Tree members_of(const fs::path& wheel) {
  const MappedFile file(wheel);
  store::Tree tree;
  for (const zip::Member& member : zip::read_members(file.bytes())) {
    if (member.name.ends_with(".dist-info/RECORD")) continue;
    tree.add(member.name, store::TreeEntry::file({member.digest(), member.size}, member.executable));
  }
  return tree;
}

}  // namespace

std::vector<std::string> differing_members(const fs::path& first, const fs::path& second) {
  return transformed(store::changes_between(members_of(first), members_of(second)),
                     [](const store::TreeChange& each) { return each.path + ' ' + each.what; });
}

std::vector<std::string> compare_outputs(const store::Store& store, const Digest& first,
                                         const Digest& second) {
  if (first == second) return {};
  const store::Tree before = store.read_tree(first);
  const store::Tree after = store.read_tree(second);
  std::vector<std::string> lines;
  for (const store::TreeChange& change : store::changes_between(before, after)) {
    std::vector<std::string> inside;
    const store::TreeEntry* old = before.find(change.path);
    const store::TreeEntry* now = after.find(change.path);
    if (change.path.ends_with(".whl") && old != nullptr && old->is_file() && now != nullptr && now->is_file())
      inside =
          differing_members(store.verified_path(old->blob.digest), store.verified_path(now->blob.digest));
    if (inside.empty()) lines.push_back(fmt::format("{} {}", change.path, change.what));
    for (const std::string& member : inside) lines.push_back(fmt::format("{}: {}", change.path, member));
  }
  return lines;
}

}  // namespace ww::wheel
