#include "exec/sandbox/root_archive.h"

#include <archive.h>
#include <archive_entry.h>

#include "core/base/error.h"
#include "formats/archive/reader.h"

namespace ww::sandbox {
namespace {

using store::TreeEntry;
using Header = std::unique_ptr<archive_entry, void (*)(archive_entry*)>;

Header header_for(const std::string& path, const TreeEntry& entry) {
  Header header(archive_entry_new(), archive_entry_free);
  archive_entry_copy_pathname(header.get(), path.c_str());
  archive_entry_set_mtime(header.get(), store::fixed_time, 0);
  archive_entry_set_perm(header.get(), entry.kind == TreeEntry::Kind::file ? 0644 : 0755);
  // A setup step's package manager may work there as another user.
  if (path == "tmp") archive_entry_set_perm(header.get(), 01777);
  archive_entry_set_size(header.get(), static_cast<la_int64_t>(entry.blob.size));
  archive_entry_set_filetype(header.get(), entry.is_file() ? AE_IFREG : AE_IFDIR);
  if (entry.is_symlink()) {
    archive_entry_set_filetype(header.get(), AE_IFLNK);
    archive_entry_copy_symlink(header.get(), entry.target.c_str());
  }
  return header;
}

}  // namespace

void write_root_archive(const store::Tree& root, const store::Store& store, const fs::path& file) {
  const File output = File::for_writing(file);
  const std::unique_ptr<::archive, int (*)(::archive*)> tar(archive_write_new(), archive_write_free);
  const auto check = [&](la_ssize_t status) {
    if (status >= 0) return;
    errno = archive_errno(tar.get());
    throw_errno("write", file.native());
  };
  // This format takes names as they are, whatever the locale.
  check(archive_write_set_format_gnutar(tar.get()));
  check(archive_write_open_fd(tar.get(), output.fd()));
  for (const auto& [path, entry] : root.entries()) {
    check(archive_write_header(tar.get(), header_for(path, entry).get()));
    if (!entry.is_file()) continue;
    store.read_blob(entry.blob.digest, [&](std::string_view piece) {
      check(archive_write_data(tar.get(), piece.data(), piece.size()));
    });
  }
  check(archive_write_close(tar.get()));
}

store::Tree read_root_archive(const fs::path& file, const store::Store& store, const Cancellation& cancel) {
  using Kind = archive::Entry::Kind;
  store::Tree root;
  archive::Reader reader(file, {.bytes = std::uint64_t{1} << 40U}, cancel);
  while (const std::optional<archive::Entry> entry = reader.next()) {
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
