#include "exec/proxy/authority.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <functional>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/error.h"

namespace ww::proxy {
namespace {

template <class Type, auto release>
using Owned = std::unique_ptr<Type, std::integral_constant<decltype(release), release>>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Owned<X509, X509_free>;
using Extensions = std::vector<std::pair<int, std::string>>;

constexpr long seconds_per_day = 24L * 60 * 60;

void require_openssl(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw Error(Fault::surroundings, fmt::format("OpenSSL cannot make the proxy's certificate: {}",
                                               reason != nullptr ? reason : "?"));
}

// P-256 takes a fraction of a millisecond, where RSA would take longer than a small step.
Key make_key() {
  Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  require_openssl(key != nullptr);
  return key;
}

// Without an `issuer` it signs itself.
Certificate make_certificate(const std::string& name, EVP_PKEY* key, const Extensions& extensions,
                             X509* issuer, EVP_PKEY* issuer_key) {
  Certificate owner(X509_new());
  X509* certificate = owner.get();
  if (issuer == nullptr) issuer = certificate;
  std::uint64_t serial = 0;
  require_openssl(owner && RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1);
  X509_set_version(certificate, 2);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -seconds_per_day);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 30 * seconds_per_day);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "O", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(issuer));
  X509_set_pubkey(certificate, key);
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()));
    require_openssl(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
  }
  require_openssl(X509_sign(certificate, issuer_key, EVP_sha256()) > 0);
  return owner;
}

std::string written_by(const std::function<int(BIO*)>& write) {
  const Owned<BIO, BIO_free> memory(BIO_new(BIO_s_mem()));
  require_openssl(memory && write(memory.get()) == 1);
  char* data = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

// One trusted entry. Java checks the closing digest only if it is given a password.
std::string as_java_key_store(const std::string& der) {
  using namespace std::literals;
  return "\xfe\xed\xfe\xed\0\0\0\2\0\0\0\1"s   // the mark, the version and the number of entries
         "\0\0\0\2\0\5proxy\0\0\0\0\0\0\0\0"s  // the kind of entry, its name and its time
         "\0\5X.509"s +
         big_endian(der.size(), 4) + der + std::string(20, '\0');
}

const BIO_METHOD* stream_method() {
  static const Owned<BIO_METHOD, BIO_meth_free> method([] {
    BIO_METHOD* made = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "stream");
    BIO_meth_set_read(made, [](BIO* bio, char* buffer, int capacity) {
      return static_cast<int>(static_cast<Stream*>(BIO_get_data(bio))->read(buffer, capacity));
    });
    BIO_meth_set_write(made, [](BIO* bio, const char* data, int size) {
      return static_cast<Stream*>(BIO_get_data(bio))->write(std::string_view(data, size)) ? size : -1;
    });
    BIO_meth_set_ctrl(made,
                      [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }());
  return method.get();
}

class TlsStream : public Stream {
 public:
  TlsStream(Stream& plain, SSL_CTX* context, X509* certificate, EVP_PKEY* key)
      : plain_(plain), tls_(SSL_new(context)) {
    require_openssl(tls_ && SSL_use_certificate(tls_.get(), certificate) == 1 &&
                    SSL_use_PrivateKey(tls_.get(), key) == 1);
    BIO* bio = BIO_new(stream_method());
    require_openssl(bio != nullptr);
    BIO_set_data(bio, &plain);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls_.get(), bio, bio);
    SSL_set_accept_state(tls_.get());
  }
  ~TlsStream() override {
    SSL_shutdown(tls_.get());
    ERR_clear_error();
  }

  std::size_t read(char* buffer, std::size_t capacity) override {
    std::size_t size = 0;
    return SSL_read_ex(tls_.get(), buffer, capacity, &size) == 1 ? size : 0;
  }

  bool write(std::string_view data) override {
    std::size_t size = 0;
    return data.empty() || SSL_write_ex(tls_.get(), data.data(), data.size(), &size) == 1;
  }

  bool flush() override { return plain_.flush(); }

 private:
  Stream& plain_;
  Owned<SSL, SSL_free> tls_;
};

}  // namespace

struct Authority::Keys {
  Key own = make_key();
  Key of_hosts = make_key();
  // Python 3.13 and later insist on each of these extensions, and on those of a host's certificate.
  Certificate certificate = make_certificate("wheelworks, for one run", own.get(),
                                             {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                              {NID_key_usage, "critical,keyCertSign"},
                                              {NID_subject_key_identifier, "hash"}},
                                             nullptr, own.get());
};

const Authority& Authority::of_this_run() {
  static const Authority authority;
  return authority;
}

Authority::Authority()
    : keys_(std::make_shared<const Keys>()),
      pem_(written_by([&](BIO* bio) { return PEM_write_bio_X509(bio, keys_->certificate.get()); })),
      java_trust_store_(as_java_key_store(
          written_by([&](BIO* bio) { return i2d_X509_bio(bio, keys_->certificate.get()); }))) {}

std::unique_ptr<Stream> Authority::accept_tls(Stream& plain, const std::string& host) const {
  static const Owned<SSL_CTX, SSL_CTX_free> context([] {
    SSL_CTX* made = SSL_CTX_new(TLS_server_method());
    require_openssl(made != nullptr);
    // The bytes never leave the machine, so the quickest cipher is the best.
    SSL_CTX_set_ciphersuites(made,
                             "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
    SSL_CTX_set_options(made, SSL_OP_CIPHER_SERVER_PREFERENCE);
    return made;
  }());
  const bool is_v6 = host.starts_with('[');
  const bool is_v4 = host.find_first_not_of("0123456789.") == std::string::npos;
  const std::string name = is_v6 ? "IP:" + host.substr(1, host.size() - 2) : (is_v4 ? "IP:" : "DNS:") + host;
  const Certificate certificate = make_certificate("wheelworks proxy", keys_->of_hosts.get(),
                                                   {{NID_subject_alt_name, name},
                                                    {NID_ext_key_usage, "serverAuth"},
                                                    {NID_authority_key_identifier, "keyid"}},
                                                   keys_->certificate.get(), keys_->own.get());
  return std::make_unique<TlsStream>(plain, context.get(), certificate.get(), keys_->of_hosts.get());
}

}  // namespace ww::proxy
