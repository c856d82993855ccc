// Answering a registry's 401, with the logins that docker and podman keep.
#pragma once

#include <mutex>

#include "net/http/client.h"

namespace ww::image {

struct Challenge {
  std::string scheme;  // in lower case
  std::map<std::string, std::string> parameters;

  // From a WWW-Authenticate header.
  static Challenge parse(const std::string& header);
};

// Safe from several threads.
class RegistryLogin {
 public:
  RegistryLogin(const http::Client& client, const Cancellation& cancel) : client_(client), cancel_(cancel) {}

  // The value of an authorization header for `url`, or nothing. A `refusal` renews it, so a token that runs
  // out during a pull costs one request. Throws Fault::unreachable if no token is given.
  std::optional<std::string> authorization(const std::string& url, const http::Response* refusal);

 private:
  std::string token_for(const Challenge& challenge, const std::optional<std::string>& login,
                        bool needs_tls) const;

  const http::Client& client_;
  const Cancellation& cancel_;
  std::mutex mutex_;
  std::map<std::string, std::string> by_origin_;
};

}  // namespace ww::image
