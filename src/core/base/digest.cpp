#include "core/base/digest.h"

#include <openssl/evp.h>

#include <charconv>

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

}  // namespace

Digest Digest::of(std::string_view data) {
  Hasher hasher;
  hasher.update(data);
  return hasher.finish();
}

std::optional<Digest> Digest::parse(std::string_view text) {
  Digest digest;
  if (text.size() != digest.bytes.size() * 2) return std::nullopt;
  for (std::size_t i = 0; i < digest.bytes.size(); ++i) {
    const char* const pair = &text[2 * i];
    if (std::from_chars(pair, pair + 2, digest.bytes[i], 16).ptr != pair + 2) return std::nullopt;
  }
  return digest;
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
