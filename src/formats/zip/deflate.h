// Raw deflate streams. libdeflate does whole buffers, fast; zlib does what needs a stream.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/base/file.h"

namespace ww::zip {

std::uint32_t crc32_of(std::string_view bytes, std::uint32_t so_far = 0);

// Pieces compressed apart join into one stream if all but the last are made with `more_follows`.
std::string deflate_piece(std::string_view bytes, bool more_follows);

// Both return whether `stream` is exactly one valid stream, of exactly the size expected.
bool inflate_whole(std::string_view stream, std::span<char> output);
bool inflate_in_pieces(std::string_view stream, std::uint64_t size, const ByteSink& sink);

// Up to `count` bytes from the start; fewer if the stream is short or damaged.
std::string inflate_start(std::string_view stream, std::size_t count);

}  // namespace ww::zip
