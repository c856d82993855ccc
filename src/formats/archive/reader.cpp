#include "formats/archive/reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <clocale>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace ww::archive {
namespace {

constexpr std::size_t block_size = std::size_t{256} << 10;
constexpr std::uint64_t held_in_memory = std::uint64_t{1} << 20;

// libarchive converts names through the thread's locale. A zip's non-ASCII names are lost without UTF-8.
// A tar's keep their bytes under "C", whereas UTF-8 would compose their accents.
class NameLocale {
 public:
  explicit NameLocale(bool is_zip) : previous_(uselocale(is_zip ? utf8() : plain())) {}
  NameLocale(const NameLocale&) = delete;
  NameLocale& operator=(const NameLocale&) = delete;
  ~NameLocale() { uselocale(previous_); }

 private:
  static locale_t plain() {
    static auto* const locale = newlocale(LC_CTYPE_MASK, "C", nullptr);
    return locale;
  }
  static locale_t utf8() {
    static auto* const locale = [] {
      auto* const found = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
      return found != nullptr ? found : newlocale(LC_CTYPE_MASK, "en_US.UTF-8", nullptr);
    }();
    return locale;
  }

  locale_t previous_;
};

bool starts_as_zip(File& file) {
  std::string start(4, '\0');
  file.read(start.data(), start.size());
  file.seek(0);
  return start == "PK\3\4";
}

// Only these are enabled: some of libarchive's other filters start programs.
::archive* new_reader() {
  ::archive* handle = archive_read_new();
  if (handle == nullptr) throw std::bad_alloc();
  archive_read_support_filter_gzip(handle);
  archive_read_support_filter_xz(handle);
  archive_read_support_filter_bzip2(handle);
  archive_read_support_filter_zstd(handle);
  archive_read_support_format_tar(handle);
  // Only a zip's central directory has the modes.
  archive_read_support_format_zip_seekable(handle);
  return handle;
}

std::string clean_path(std::string_view written) {
  std::vector<std::string> parts = split(written, '/');
  if (std::erase(parts, "..") > 0)
    throw Error(Fault::step, fmt::format("the path '{}' has a '..' in it", written));
  std::erase(parts, ".");
  return join_names(parts, "/");
}

ArchiveEntry::Kind kind_of(archive_entry* header) {
  if (archive_entry_hardlink(header) != nullptr) return ArchiveEntry::Kind::hard_link;
  switch (archive_entry_filetype(header)) {
    case AE_IFREG:
      return ArchiveEntry::Kind::file;
    case AE_IFDIR:
      return ArchiveEntry::Kind::folder;
    case AE_IFLNK:
      return ArchiveEntry::Kind::symlink;
    default:
      return ArchiveEntry::Kind::special;
  }
}

ArchiveEntry describe(archive_entry* header) {
  const char* name = archive_entry_pathname(header);
  if (name == nullptr) throw Error(Fault::step, "an entry's name is not in the encoding that it declares");
  ArchiveEntry entry{.kind = kind_of(header),
                     .path = clean_path(name),
                     .absolute = *name == '/',
                     .executable = (archive_entry_perm(header) & 0111) != 0};
  if (archive_entry_is_encrypted(header) != 0) {
    throw Error(Fault::step, fmt::format("'{}' is encrypted", entry.path));
  }
  if (entry.kind == ArchiveEntry::Kind::hard_link) entry.target = clean_path(archive_entry_hardlink(header));
  if (entry.kind == ArchiveEntry::Kind::symlink) {
    const char* target = archive_entry_symlink(header);
    if (target == nullptr || *target == '\0') {
      throw Error(Fault::step, fmt::format("the symlink '{}' has no target", entry.path));
    }
    entry.target = target;
  }
  return entry;
}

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

Reader::Reader(const fs::path& file, const Limits& limits, const Cancellation& cancel)
    : file_(File::for_reading(file)),
      is_zip_(starts_as_zip(file_)),
      limits_(limits),
      cancel_(cancel),
      handle_(new_reader(), archive_read_free),
      buffer_(block_size, '\0') {
  const NameLocale locale(is_zip_);
  if (archive_read_open_fd(handle_.get(), file_.fd(), block_size) != ARCHIVE_OK) throw_damaged();
}

std::optional<ArchiveEntry> Reader::next() {
  cancel_.check();
  const NameLocale locale(is_zip_);
  archive_entry* header = nullptr;
  const int status = archive_read_next_header(handle_.get(), &header);
  if (status == ARCHIVE_EOF) return std::nullopt;
  // A warning is about a name's encoding or an attribute that we do not keep.
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) throw_damaged();
  if (++entries_ > limits_.entries) {
    throw Error(Fault::step, fmt::format("it has more than {} entries", limits_.entries));
  }
  declared_size_ = static_cast<std::uint64_t>(std::max<la_int64_t>(archive_entry_size(header), 0));
  count_bytes(declared_size_);
  return describe(header);
}

void Reader::read_into(const ByteSink& sink) {
  for (std::uint64_t size = 0;;) {
    cancel_.check();
    const la_ssize_t count = archive_read_data(handle_.get(), buffer_.data(), buffer_.size());
    if (count < 0) throw_damaged();
    if (count == 0) return;
    size += static_cast<std::uint64_t>(count);
    if (size > declared_size_) count_bytes(size - std::exchange(declared_size_, size));
    sink({buffer_.data(), static_cast<std::size_t>(count)});
  }
}

store::Blob Reader::store_content(const store::Store& store) {
  // A small file is hashed first, so that one which the store has is never written.
  std::string start;
  std::optional<store::BlobWriter> writer;
  read_into([&](std::string_view piece) {
    if (!writer && declared_size_ > held_in_memory) writer.emplace(store).write(start);
    if (writer) {
      writer->write(piece);
    } else {
      start += piece;
    }
  });
  return writer ? writer->commit() : store.put_bytes(start);
}

void Reader::count_bytes(std::uint64_t bytes) {
  if (bytes > limits_.bytes - bytes_) {
    throw Error(Fault::step, fmt::format("it expands to more than {}", format_size(limits_.bytes)),
                "if it is meant to be that large, raise --unpack-limit");
  }
  bytes_ += bytes;
}

void Reader::throw_damaged() const {
  const char* reason = archive_error_string(handle_.get());
  throw Error(Fault::step, fmt::format("it is damaged, or not a tar or zip archive ({})",
                                       trim(reason != nullptr ? reason : "it ends too soon")));
}

bool is_archive(const fs::path& file) {
  const File opened = File::for_reading(file);
  const std::unique_ptr<::archive, int (*)(::archive*)> handle(new_reader(), archive_read_free);
  archive_entry* header = nullptr;
  // A run of zeros passes for a tar with no entries.
  return archive_read_open_fd(handle.get(), opened.fd(), block_size) == ARCHIVE_OK &&
         archive_read_next_header(handle.get(), &header) != ARCHIVE_EOF;
}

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
