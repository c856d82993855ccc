#include "exec/sandbox/root_archive.h"

#include "formats/archive/reader.h"
#include "formats/archive/tar_writer.h"

namespace ww::sandbox {

using store::TreeEntry;

void write_root_archive(const store::Tree& root, const store::Store& store, const fs::path& file) {
  File output = File::for_writing(file);
  archive::TarWriter tar([&](std::string_view bytes) { output.write(bytes); }, store::fixed_time);
  for (const auto& [path, entry] : root.entries()) {
    // A setup step's package manager may work there as another user.
    if (path == "tmp" && entry.is_folder()) {
      tar.add_folder(path, 01777);
    } else {
      tar.add(path, entry, store);
    }
  }
  tar.finish();
  output.close();
}

store::Tree read_root_archive(const fs::path& file, const store::Store& store, const Cancellation& cancel) {
  using Kind = archive::ArchiveEntry::Kind;
  store::Tree root;
  archive::Reader reader(file, {.bytes = std::uint64_t{1} << 40U}, cancel);
  while (const std::optional<archive::ArchiveEntry> entry = reader.next()) {
    if (entry->path.empty()) continue;
    if (entry->kind == Kind::folder) root.add(entry->path, TreeEntry::folder());
    if (entry->kind == Kind::symlink) root.add(entry->path, TreeEntry::symlink(entry->target));
    if (entry->kind == Kind::file)
      root.add(entry->path, TreeEntry::file(reader.store_content(store), entry->executable));
    if (const TreeEntry* shared = entry->kind == Kind::hard_link ? root.find(entry->target) : nullptr) {
      root.add(entry->path, *shared);
    }
  }
  return root;
}

}  // namespace ww::sandbox
