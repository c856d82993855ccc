// Numbers as the bytes of a binary format, and bytes as text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ww {

// The lowest `size` bytes of `value`. `size` is at most 8.
std::string little_endian(std::uint64_t value, unsigned size);
std::string big_endian(std::uint64_t value, unsigned size);
std::uint64_t from_little_endian(std::string_view bytes);

// Two digits a byte, in lower case.
std::string to_hex(std::string_view bytes);
// With RFC 4648's standard alphabet and padding, on one line.
std::string to_base64(std::string_view bytes);
// Throws Fault::input for text that to_base64() would not write.
std::string from_base64(std::string_view text);

}  // namespace ww
