#include "steps/image/oci/layers.h"

#include <fmt/core.h>

#include "core/base/lists.h"
#include "core/base/parallel.h"
#include "exec/sandbox/root_layout.h"
#include "formats/wheel/linked_code.h"
#include "steps/image/conda/bytecode.h"
#include "steps/image/conda/install.h"
#include "steps/image/conda/part.h"

namespace ww::image {
namespace {

using Kind = archive::ArchiveEntry::Kind;
using store::Tree;
using store::TreeEntry;

constexpr std::string_view whiteout = ".wh.";
constexpr std::string_view opaque_whiteout = ".wh..wh..opq";

struct Member {
  archive::ArchiveEntry entry;
  store::Blob blob;
};
using Layer = std::vector<Member>;

// Checkouts give every source one time, so bytecode that fits the source beside it is given that time too.
void retime_bytecode(Layer& layer, const store::Store& store) {
  std::map<std::string, std::uint64_t> source_sizes;
  for (const Member& member : layer) {
    if (member.entry.path.ends_with(".py")) source_sizes[member.entry.path] = member.blob.size;
  }
  for (Member& member : layer) {
    if (member.entry.kind != Kind::file || !is_bytecode(member.entry.path)) continue;
    const auto source = source_sizes.find(source_of(member.entry.path));
    if (source == source_sizes.end()) continue;
    member.blob = store.put_bytes(with_fixed_time(store.read_blob(member.blob.digest), source->second));
  }
}

Layer read_layer(const AssemblyContext& assembly, const store::Blob& blob, const archive::Limits& limits) {
  Layer layer;
  if (blob.size == 0) return layer;
  archive::Reader reader(assembly.store.verified_path(blob.digest), limits, assembly.cancel);
  while (std::optional<archive::ArchiveEntry> entry = reader.next()) {
    if (entry->path.empty()) continue;
    const store::Blob content =
        entry->kind == Kind::file ? reader.store_content(assembly.store) : store::Blob();
    layer.push_back({.entry = std::move(*entry), .blob = content});
  }
  retime_bytecode(layer, assembly.store);
  return layer;
}

void apply_whiteout(Tree& root, const fs::path& path) {
  const std::string name = path.filename();
  if (name != opaque_whiteout) {
    root.erase(real_place(root, path.parent_path() / name.substr(whiteout.size())));
    return;
  }
  const std::string folder = real_place(root, path.parent_path());
  if (folder.empty()) {
    root = {};
  } else {
    root.erase(folder);
    root.add(folder, TreeEntry::folder());
  }
}

void apply_member(Tree& root, const Member& member) {
  const archive::ArchiveEntry& entry = member.entry;
  const std::string place = real_place(root, entry.path);
  if (entry.kind == Kind::file) root.add(place, TreeEntry::file(member.blob, entry.executable));
  if (entry.kind == Kind::folder) root.add(place, TreeEntry::folder());
  if (entry.kind == Kind::symlink) root.add(place, TreeEntry::symlink(entry.target));
  if (entry.kind == Kind::special) root.erase(place);
  if (entry.kind != Kind::hard_link) return;
  // A hard link's target may be missing, since devices are left out.
  if (const TreeEntry* shared = root.find(real_place(root, entry.target))) root.add(place, *shared);
}

// Whiteouts hide only what lower layers hold, wherever they stand in their own.
void apply_layer(Tree& root, const Layer& layer) {
  const auto hides = [](const Member& member) {
    return fs::path(member.entry.path).filename().native().starts_with(whiteout);
  };
  for (const Member& member : layer) {
    if (hides(member)) apply_whiteout(root, member.entry.path);
  }
  for (const Member& member : layer) {
    if (!hides(member)) apply_member(root, member);
  }
}

void drop_stale_bytecode(Tree& root, const Tree& before) {
  for (const auto& [path, entry] : before.entries()) {
    if (!is_bytecode(path)) continue;
    const TreeEntry* old_source = before.find(source_of(path));
    const TreeEntry* source = root.find(source_of(path));
    if (old_source != nullptr && source != nullptr && *old_source != *source) root.erase(path);
  }
}

}  // namespace

Tree stack_layers(const AssemblyContext& assembly, const Tree& blobs, const archive::Limits& limits) {
  const Tree listed = blobs.subtree("layers");
  const auto files = transformed(listed.entries(), [](const auto& each) { return each.second.blob; });
  const auto label = [&](std::size_t index) {
    return fmt::format("layer {} ({})", index + 1, files[index].digest.short_hex());
  };
  std::vector<Layer> layers(files.size());
  parallel_for(files.size(), assembly.jobs, [&](std::size_t index) {
    layers[index] = with_context(label(index), [&] { return read_layer(assembly, files[index], limits); });
  });
  Tree root;
  for (std::size_t index = 0; index < layers.size(); ++index) {
    with_context(label(index), [&] { apply_layer(root, layers[index]); });
  }
  return root;
}

void finish_root(Tree& root, const Tree& before, const store::Store& store) {
  drop_stale_bytecode(root, before);
  wheel::mark_static_libraries(root, "", store, before);
  sandbox::prepare_root(root, store);
  root.add(real_place(root, paths::tools.substr(1)), TreeEntry::folder());
}

}  // namespace ww::image
