#include "core/base/base64.h"

#include <openssl/evp.h>

#include "core/base/error.h"

namespace ww {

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
