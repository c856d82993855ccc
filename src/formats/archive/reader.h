// Reads a tar (plain, gzip, xz, bzip2 or zstd) or a zip, an entry at a time. It never writes by an entry's
// name, so no archive can reach outside the store.
#pragma once

#include <memory>

#include "core/store/store.h"

struct archive;

namespace ww::archive {

struct Limits {
  std::uint64_t bytes = std::uint64_t{16} << 30;  // of all files together, once expanded
  std::uint64_t entries = 2'000'000;
};

struct ArchiveEntry {
  enum class Kind : std::uint8_t { file, folder, symlink, hard_link, special };

  Kind kind = Kind::file;
  std::string path;       // raw bytes with no empty, "." or ".." part; empty for the root
  bool absolute = false;  // the archive spelt it with a leading '/'
  bool executable = false;
  std::string target;  // a symlink's text as written, or the `path` of the entry that a hard link shares
};

// A damaged archive, a ".." in a path and expansion past the limits all throw Fault::step.
class Reader {
 public:
  Reader(const fs::path& file, const Limits& limits, const Cancellation& cancel);

  // Nothing after the last entry.
  std::optional<ArchiveEntry> next();
  // Both take the content of the file that next() gave last.
  void read_into(const ByteSink& sink);
  store::Blob store_content(const store::Store& store);

 private:
  void count_bytes(std::uint64_t bytes);
  [[noreturn]] void throw_damaged() const;

  File file_;
  bool is_zip_;
  Limits limits_;
  const Cancellation& cancel_;
  std::unique_ptr<::archive, int (*)(::archive*)> handle_;
  std::string buffer_;
  std::uint64_t declared_size_ = 0;  // of the current entry
  std::uint64_t bytes_ = 0;
  std::uint64_t entries_ = 0;
};

// Judges by content, not by name.
bool is_archive(const fs::path& file);

// Turns a whole archive into a tree of the store.

// Hard links become copies, and a later entry replaces an earlier one of its name. Beside what Reader
// refuses, throws Fault::step for an absolute path, a path through a symlink, and a device or pipe.
store::Tree unpack(const fs::path& file, const store::Store& store, const Limits& limits,
                   const Cancellation& cancel);

// What is inside the only top entry, if that is a folder; otherwise `tree` itself.
store::Tree strip_top_folder(store::Tree tree);

}  // namespace ww::archive
