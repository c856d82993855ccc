#include "core/base/digest.h"

#include <openssl/evp.h>

#include "core/base/error.h"
#include "core/base/stop_scope.h"

namespace ww {
namespace {

constexpr std::size_t hashed_between_stops = std::size_t{16} << 20U;

void check(bool succeeded) {
  if (!succeeded) throw Error(Fault::surroundings, "OpenSSL cannot compute SHA-256");
}

// Fetched once: EVP_sha256() would look the algorithm up, under a lock, for every digest.
const EVP_MD* sha256() {
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return algorithm;
}

int hex_value(char digit) {
  if (digit >= '0' && digit <= '9') return digit - '0';
  if (digit >= 'a' && digit <= 'f') return digit - 'a' + 10;
  if (digit >= 'A' && digit <= 'F') return digit - 'A' + 10;
  return -1;
}

}  // namespace

Digest Digest::of(std::string_view data) {
  if (data.size() > hashed_between_stops) {
    Hasher hasher;
    hasher.update(data);
    return hasher.finish();
  }
  Digest digest;
  check(EVP_Digest(data.data(), data.size(), digest.bytes.data(), nullptr, sha256(), nullptr) == 1);
  return digest;
}

std::optional<Digest> Digest::parse(std::string_view text) {
  Digest digest;
  if (text.size() != digest.bytes.size() * 2) return std::nullopt;
  for (std::size_t i = 0; i < digest.bytes.size(); ++i) {
    const int high = hex_value(text[2 * i]);
    const int low = hex_value(text[(2 * i) + 1]);
    if (high < 0 || low < 0) return std::nullopt;
    digest.bytes[i] = static_cast<std::uint8_t>((high * 16) + low);
  }
  return digest;
}

std::string Digest::hex() const {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  text.reserve(bytes.size() * 2);
  for (const std::uint8_t byte : bytes) {
    text += digits[byte / 16];
    text += digits[byte % 16];
  }
  return text;
}

Hasher::Hasher() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  check(context_ && EVP_DigestInit_ex(context_.get(), sha256(), nullptr) == 1);
}

void Hasher::update(std::string_view data) {
  for (; data.size() > hashed_between_stops; data.remove_prefix(hashed_between_stops)) {
    StopScope::check();
    check(EVP_DigestUpdate(context_.get(), data.data(), hashed_between_stops) == 1);
  }
  check(EVP_DigestUpdate(context_.get(), data.data(), data.size()) == 1);
}

Digest Hasher::finish() {
  Digest digest;
  check(EVP_DigestFinal_ex(context_.get(), digest.bytes.data(), nullptr) == 1);
  check(EVP_DigestInit_ex(context_.get(), sha256(), nullptr) == 1);
  return digest;
}

}  // namespace ww
