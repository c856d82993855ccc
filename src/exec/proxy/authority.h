// The certificate authority by which the proxy answers for any host. Its key never leaves this process's
// memory, so nothing that trusted it can be fooled once the run is over.
#pragma once

#include <memory>
#include <string>

#include "exec/proxy/stream.h"

namespace ww::proxy {

class Authority {
 public:
  // Made on first use.
  static const Authority& of_this_run();

  const std::string& pem() const { return pem_; }
  // A key store in the JKS format, which every Java reads without a password.
  const std::string& java_trust_store() const { return java_trust_store_; }

  // The server's end of TLS over `plain`, as `host`. The handshake comes with the first read.
  std::unique_ptr<Stream> accept_tls(Stream& plain, const std::string& host) const;

 private:
  struct Keys;

  Authority();

  std::shared_ptr<const Keys> keys_;
  std::string pem_;
  std::string java_trust_store_;
};

}  // namespace ww::proxy
