#include "formats/archive/tarball.h"

#include "core/base/bytes.h"
#include "core/base/ownership.h"
#include "formats/archive/tar_writer.h"
#include "formats/zip/deflate.h"

namespace ww::archive {
namespace {

using namespace std::string_view_literals;

// Deflate, with a comment and no time, from Unix.
constexpr std::string_view gzip_header = "\x1f\x8b\x08\x10\0\0\0\0\0\x03wheelworks\0"sv;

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
  TarWriter tar(take, store::fixed_time);
  for (const auto& [path, entry] : tree.entries()) tar.add(path, entry, store);
  tar.finish();
  file.write(zip::deflate_piece(pending, false) + little_endian(checksum, 4) + little_endian(size, 4));
  return file.commit();
}

bool is_our_tarball(const fs::path& path) {
  return head_of(path, gzip_header.size()) == gzip_header;
}

}  // namespace ww::archive
