#include "formats/archive/tar_writer.h"

#include <fmt/core.h>

#include "core/base/bytes.h"
#include "core/base/ownership.h"
#include "formats/zip/deflate.h"

namespace ww::archive {
namespace {

constexpr std::size_t tar_block_size = 512;
constexpr std::size_t name_size = 100;
constexpr std::uint64_t largest_octal_size = 077777777777;

using namespace std::string_view_literals;

// Deflate, with a comment and no time, from Unix.
constexpr std::string_view gzip_header = "\x1f\x8b\x08\x10\0\0\0\0\0\x03wheelworks\0"sv;

}  // namespace

void TarWriter::add(const std::string& path, const store::TreeEntry& entry, const store::Store& store) {
  if (entry.is_folder()) add_folder(path);
  if (entry.is_symlink()) add_symlink(path, entry.target);
  if (!entry.is_file()) return;
  begin_file(path, entry.blob.size, entry.kind == store::TreeEntry::Kind::executable);
  store.read_blob(entry.blob.digest, [&](std::string_view bytes) { write(bytes); });
}

void TarWriter::add_folder(const std::string& path, unsigned mode) {
  add_entry('5', path + '/', "", 0, mode);
}

void TarWriter::add_symlink(const std::string& path, const std::string& target) {
  add_entry('2', path, target, 0, 0777);
}

void TarWriter::begin_file(const std::string& path, std::uint64_t size, bool executable) {
  add_entry('0', path, "", size, executable ? 0755 : 0644);
}

void TarWriter::write(std::string_view data) {
  sink_(data);
  written_ += data.size();
}

void TarWriter::finish() {
  pad();
  write(std::string(2 * tar_block_size, '\0'));
}

// GNU tar's format, in which a long name is the content of an entry before its own.
void TarWriter::add_entry(char type, const std::string& path, const std::string& target, std::uint64_t size,
                          unsigned mode) {
  const auto add_long = [&](char long_type, const std::string& text) {
    if (text.size() < name_size) return;
    add_header(long_type, "././@LongLink", "", text.size() + 1, 0644);
    write(text + '\0');
  };
  add_long('K', target);
  add_long('L', path);
  add_header(type, path, target, size, mode);
}

void TarWriter::add_header(char type, const std::string& path, const std::string& target, std::uint64_t size,
                           unsigned mode) {
  std::string header(tar_block_size, '\0');
  const auto put = [&](std::size_t offset, const std::string& text) {
    header.replace(offset, text.size(), text);
  };
  put(0, path.substr(0, name_size));
  put(100, fmt::format("{:07o}", mode));
  put(108, "0000000");  // owner
  put(116, "0000000");  // group
  // GNU tar marks a size of 8 GiB or more with a high bit, and gives it in binary.
  put(124, size <= largest_octal_size ? fmt::format("{:011o}", size)
                                      : big_endian(1U << 31U, 4) + big_endian(size, 8));
  put(136, fmt::format("{:011o}", time_));
  put(148, "        ");  // the checksum, while it is summed
  put(156, {type});
  put(157, target.substr(0, name_size));
  put(257, "ustar  ");
  unsigned sum = 0;
  for (const char byte : header) sum += static_cast<unsigned char>(byte);
  put(148, fmt::format("{:06o}", sum) + '\0');
  pad();
  write(header);
}

void TarWriter::pad() {
  write(std::string((tar_block_size - (written_ % tar_block_size)) % tar_block_size, '\0'));
}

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
