// DSSE envelopes, which hold an in-toto statement and its signature.
#pragma once

#include <memory>
#include <string>

#include "core/base/file.h"

struct evp_pkey_st;

namespace ww::attestation {

// An ECDSA, RSA or Ed25519 key.
class Key {
 public:
  // These read a PEM file, and throw Fault::input if it holds no such key.
  static Key load_private(const fs::path& path);
  static Key load_public(const fs::path& path);

  // Returns the envelope, on one line.
  std::string sign(std::string_view statement) const;
  bool has_signed(std::string_view envelope) const;

 private:
  explicit Key(evp_pkey_st* key);

  std::shared_ptr<evp_pkey_st> key_;
};

// The statement in an envelope, whose signature is not checked. Any other text is taken for a bare statement.
std::string statement_in(std::string_view text);
bool is_envelope(std::string_view text);

}  // namespace ww::attestation
