#include "formats/attestation/envelope.h"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <nlohmann/json.hpp>

#include "core/base/bytes.h"
#include "core/base/error.h"

namespace ww::attestation {
namespace {

using Json = nlohmann::json;
using Context = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

constexpr std::string_view payload_type = "application/vnd.in-toto+json";

// DSSE calls this the pre-authentication encoding.
std::string signed_text(std::string_view statement) {
  return fmt::format("DSSEv1 {} {} {} {}", payload_type.size(), payload_type, statement.size(), statement);
}

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

// Ed25519 has a digest of its own.
const EVP_MD* digest_for(EVP_PKEY* key) {
  return EVP_PKEY_base_id(key) == EVP_PKEY_ED25519 ? nullptr : EVP_sha256();
}

EVP_PKEY* read_pem(const fs::path& path, decltype(&PEM_read_bio_PUBKEY) read, std::string_view kind,
                   const char* hint) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> file(BIO_new_file(path.c_str(), "r"), BIO_free);
  // A job has nobody to ask for a passphrase.
  EVP_PKEY* key =
      file ? read(file.get(), nullptr, [](char*, int, int, void*) { return -1; }, nullptr) : nullptr;
  if (key != nullptr) return key;
  throw Error(
      Fault::input,
      fmt::format("{} {}", path.native(), file ? fmt::format("holds no {} in PEM", kind) : "cannot be read"),
      hint);
}

}  // namespace

Key::Key(evp_pkey_st* key) : key_(key, EVP_PKEY_free) {}

Key Key::load_private(const fs::path& path) {
  Key key(read_pem(
      path, PEM_read_bio_PrivateKey, "private key without a passphrase",
      "make one with `openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out key.pem`"));
  // A key that cannot sign should not show that only after the build.
  with_context(path.native(), [&] { key.sign({}); });
  return key;
}

Key Key::load_public(const fs::path& path) {
  return Key(read_pem(path, PEM_read_bio_PUBKEY, "public key",
                      "`openssl pkey -in key.pem -pubout` prints that of a private one"));
}

std::string Key::sign(std::string_view statement) const {
  const std::string text = signed_text(statement);
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  auto size = static_cast<std::size_t>(EVP_PKEY_size(key_.get()));
  std::string signature(size, '\0');
  if (EVP_DigestSignInit(context.get(), nullptr, digest_for(key_.get()), nullptr, key_.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size, bytes_of(text),
                     text.size()) != 1)
    throw Error(Fault::input, "this kind of key cannot sign", "use an ECDSA, RSA or Ed25519 key");
  signature.resize(size);
  return Json{{"payloadType", payload_type},
              {"payload", to_base64(statement)},
              {"signatures", Json::array({{{"keyid", ""}, {"sig", to_base64(signature)}}})}}
      .dump();
}

bool Key::has_signed(std::string_view envelope) const try {
  const Json json = Json::parse(envelope);
  if (json.at("payloadType") != payload_type) return false;
  const std::string text = signed_text(from_base64(json.at("payload").get<std::string>()));
  return std::ranges::any_of(json.at("signatures"), [&](const Json& each) {
    const std::string signature = from_base64(each.at("sig").get<std::string>());
    const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    return EVP_DigestVerifyInit(context.get(), nullptr, digest_for(key_.get()), nullptr, key_.get()) == 1 &&
           EVP_DigestVerify(context.get(), bytes_of(signature), signature.size(), bytes_of(text),
                            text.size()) == 1;
  });
} catch (const std::exception&) {
  return false;
}

bool is_envelope(std::string_view text) {
  return Json::parse(text, nullptr, false).contains("payload");
}

std::string statement_in(std::string_view text) {
  const Json json = Json::parse(text, nullptr, false);
  return json.contains("payload") && json["payload"].is_string()
             ? from_base64(json["payload"].get<std::string>())
             : std::string(text);
}

}  // namespace ww::attestation
