#include "formats/archive/tarball.h"

#include "core/base/ownership.h"
#include "formats/archive/tar_writer.h"
#include "formats/zip/deflate.h"

namespace ww::archive {
namespace {

using namespace std::string_view_literals;

// Deflate, with a comment and no time, from Unix.
constexpr std::string_view gzip_header = "\x1f\x8b\x08\x10\0\0\0\0\0\x03wheelworks\0"sv;

std::string little_endian(std::uint64_t value) {
  std::string bytes;
  for (unsigned shift = 0; shift < 32; shift += 8) bytes.push_back(static_cast<char>(value >> shift));
  return bytes;
}

}  // namespace

store::Blob pack_tarball(const store::Tree& tree, const store::Store& store) {
  constexpr std::size_t piece_size = std::size_t{4} << 20U;
  store::BlobWriter file(store);
  file.write(gzip_header);
  std::string pending;
  std::uint32_t checksum = 0;
  std::uint64_t size = 0;
  const auto take = [&](std::string_view bytes) {
    checksum = zip::crc32_of(bytes, checksum);
    size += bytes.size();
    for (pending += bytes; pending.size() > piece_size; pending.erase(0, piece_size))
      file.write(zip::deflate_piece(std::string_view(pending).substr(0, piece_size), true));
  };
  // Not 1970, which a wheel that is built from the files could not hold.
  TarWriter tar(
      [&](std::string_view bytes) {
        if (!bytes.empty()) take(bytes);
      },
      store::fixed_time);
  for (const auto& [path, entry] : tree.entries()) {
    if (entry.is_folder()) tar.add_folder(path);
    if (entry.is_symlink()) tar.add_symlink(path, entry.target);
    if (!entry.is_file()) continue;
    tar.begin_file(path, entry.blob.size, entry.kind == store::TreeEntry::Kind::executable);
    store.read_blob(entry.blob.digest, [&](std::string_view bytes) { tar.write(bytes); });
  }
  tar.finish();
  file.write(zip::deflate_piece(pending, false) + little_endian(checksum) + little_endian(size));
  return file.commit();
}

bool is_our_tarball(const fs::path& path) {
  return head_of(path, gzip_header.size()) == gzip_header;
}

}  // namespace ww::archive
