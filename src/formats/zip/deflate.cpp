#include "formats/zip/deflate.h"

#include <libdeflate.h>

#include <algorithm>
#include <memory>
#include <new>

#define ZLIB_CONST
#include <zlib.h>

#include "core/base/error.h"

namespace ww::zip {
namespace {

constexpr int level = 6;
constexpr std::size_t window_size = std::size_t{256} << 10U;

template <class Codec>
using Owned = std::unique_ptr<Codec, void (*)(Codec*)>;

libdeflate_compressor* compressor() {
  thread_local const Owned<libdeflate_compressor> codec(libdeflate_alloc_compressor(level),
                                                        libdeflate_free_compressor);
  if (!codec) throw std::bad_alloc();
  return codec.get();
}

libdeflate_decompressor* decompressor() {
  thread_local const Owned<libdeflate_decompressor> codec(libdeflate_alloc_decompressor(),
                                                          libdeflate_free_decompressor);
  if (!codec) throw std::bad_alloc();
  return codec.get();
}

class Inflater {
 public:
  explicit Inflater(std::string_view stream) : rest_(stream) {
    if (inflateInit2(&state_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&state_); }

  // Returns the part of `window` that it filled.
  std::string_view next(std::string& window, int flush = Z_NO_FLUSH) {
    const auto offered = static_cast<uInt>(std::min<std::size_t>(rest_.size(), std::size_t{1} << 30U));
    state_.next_in = reinterpret_cast<const Bytef*>(rest_.data());
    state_.avail_in = offered;
    state_.next_out = reinterpret_cast<Bytef*>(window.data());
    state_.avail_out = static_cast<uInt>(window.size());
    status_ = inflate(&state_, flush);
    rest_.remove_prefix(offered - state_.avail_in);
    return {window.data(), window.size() - state_.avail_out};
  }

  bool running() const { return status_ == Z_OK; }
  bool ended_cleanly() const { return status_ == Z_STREAM_END && rest_.empty(); }
  // These three hold after a call with Z_BLOCK.
  bool between_blocks() const { return (details() & 128U) != 0; }
  bool in_last_block() const { return (details() & 64U) != 0; }
  std::uint64_t bits_read() const { return (std::uint64_t{state_.total_in} * 8) - (details() & 63U); }

 private:
  unsigned details() const { return static_cast<unsigned>(state_.data_type); }

  z_stream state_{};
  std::string_view rest_;
  int status_ = Z_OK;
};

// libdeflate always ends its stream. This finds the last block, clears the bit that makes it the last, and
// adds an empty stored block, which ends on a byte boundary where the next piece can start.
void leave_open(std::string& stream) {
  std::uint64_t last_block = 0;
  std::uint64_t end = 0;
  std::string window(window_size, '\0');
  for (Inflater inflater(stream); end == 0;) {
    if (!inflater.running()) throw Error(Fault::surroundings, "zlib cannot read what libdeflate wrote");
    inflater.next(window, Z_BLOCK);
    if (inflater.between_blocks()) (inflater.in_last_block() ? end : last_block) = inflater.bits_read();
  }
  const auto clear_bit = [&](std::uint64_t bit) {
    stream[bit / 8] = static_cast<char>(static_cast<unsigned char>(stream[bit / 8]) & ~(1U << (bit % 8)));
  };
  clear_bit(last_block);
  stream.resize((end + 3 + 7) / 8, '\0');
  for (std::uint64_t bit = end; bit < stream.size() * 8; ++bit) clear_bit(bit);
  stream.append("\0\0\xff\xff", 4);
}

}  // namespace

std::uint32_t crc32_of(std::string_view bytes, std::uint32_t so_far) {
  return bytes.empty() ? so_far : libdeflate_crc32(so_far, bytes.data(), bytes.size());
}

std::string deflate_piece(std::string_view bytes, bool more_follows) {
  const std::size_t bound = libdeflate_deflate_compress_bound(compressor(), bytes.size());
  // Not cleared, so the pages that stay unused are never touched.
  const auto room = std::make_unique_for_overwrite<char[]>(bound);  // NOLINT(*-avoid-c-arrays)
  std::string stream(
      room.get(), libdeflate_deflate_compress(compressor(), bytes.data(), bytes.size(), room.get(), bound));
  if (more_follows) leave_open(stream);
  return stream;
}

bool inflate_whole(std::string_view stream, std::span<char> output) {
  std::size_t used = 0;
  return libdeflate_deflate_decompress_ex(decompressor(), stream.data(), stream.size(), output.data(),
                                          output.size(), &used, nullptr) == LIBDEFLATE_SUCCESS &&
         used == stream.size();
}

bool inflate_in_pieces(std::string_view stream, std::uint64_t size, const ByteSink& sink) {
  std::string window(window_size, '\0');
  Inflater inflater(stream);
  while (inflater.running()) {
    const std::string_view piece = inflater.next(window);
    if (piece.size() > size) return false;
    size -= piece.size();
    sink(piece);
  }
  return inflater.ended_cleanly() && size == 0;
}

std::string inflate_start(std::string_view stream, std::size_t count) {
  std::string window(count, '\0');
  return std::string(Inflater(stream).next(window));
}

}  // namespace ww::zip
