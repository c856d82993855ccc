#include "core/base/bytes.h"

#include <openssl/evp.h>

#include "core/base/error.h"

namespace ww {

std::string little_endian(std::uint64_t value, unsigned size) {
  std::string bytes;
  for (; size > 0; --size, value >>= 8U) bytes += static_cast<char>(value);
  return bytes;
}

std::string big_endian(std::uint64_t value, unsigned size) {
  const std::string bytes = little_endian(value, size);
  return {bytes.rbegin(), bytes.rend()};
}

std::uint64_t from_little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (; !bytes.empty(); bytes.remove_suffix(1))
    value = (value << 8U) | static_cast<std::uint8_t>(bytes.back());
  return value;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  text.reserve(bytes.size() * 2);
  for (const unsigned char byte : bytes) text += {digits[byte / 16], digits[byte % 16]};
  return text;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  // OpenSSL decodes the padding as zeros.
  const int padding = static_cast<int>(text.ends_with("=")) + static_cast<int>(text.ends_with("=="));
  bytes.resize(size > padding ? static_cast<std::size_t>(size - padding) : 0);
  if (to_base64(bytes) != text) throw Error(Fault::input, "the text is not base64");
  return bytes;
}

}  // namespace ww
