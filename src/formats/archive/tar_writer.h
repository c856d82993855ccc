// Writes a tar whose bytes depend on nothing but its entries. Locks hold digests of these, so the layout
// must never change; that is why it is not left to a library's version.
#pragma once

#include "core/base/file.h"
#include "core/store/store.h"

namespace ww::archive {

class TarWriter {
 public:
  explicit TarWriter(ByteSink sink, std::int64_t time = 0) : sink_(std::move(sink)), time_(time) {}

  void add(const std::string& path, const store::TreeEntry& entry, const store::Store& store);
  void add_folder(const std::string& path, unsigned mode = 0755);
  void add_symlink(const std::string& path, const std::string& target);
  // Exactly `size` bytes must follow through write().
  void begin_file(const std::string& path, std::uint64_t size, bool executable);
  void write(std::string_view data);
  void finish();

 private:
  void add_entry(char type, const std::string& path, const std::string& target, std::uint64_t size,
                 unsigned mode);
  void add_header(char type, const std::string& path, const std::string& target, std::uint64_t size,
                  unsigned mode);
  void pad();

  ByteSink sink_;
  std::int64_t time_;
  std::uint64_t written_ = 0;
};

// Turns a tree into a .tar.gz whose bytes depend on nothing else: an sdist, or a wheel's debugging
// information.

store::Blob pack_tarball(const store::Tree& tree, const store::Store& store);
// Whether pack_tarball() made the file. Its gzip header says so, and no tool that repacks it keeps that.
bool is_our_tarball(const fs::path& path);

}  // namespace ww::archive
