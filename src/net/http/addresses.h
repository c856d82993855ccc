// Keeps requests that a build step chose away from this machine and its private networks.
#pragma once

#include <sys/socket.h>

#include <set>
#include <string>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/process.h"
#include "net/http/url.h"

namespace ww::http {

// False for loopback, private, link-local and multicast addresses, also inside an IPv6 one.
bool is_public(const sockaddr& address);

struct Lookup {
  std::vector<std::string> addresses;  // as in a URL; none if the name is unknown
  bool all_public = false;             // an unknown name may mean anything to a proxy

  // Why a step may not go there, unless `all_public`.
  const char* refusal() const;
};

// Asks the resolver, and connects to nothing.
Lookup look_up(const Url& url, const Cancellation& cancel);

// Where the proxies are that the variables name, each as "127.0.0.1:3128". The user chose those, so they may
// be private.
std::set<std::string> proxy_endpoints(const Environment& variables, const Cancellation& cancel);
bool names_a_proxy(const Environment& variables);

// Whether a request that must be public may open a connection to `peer`.
bool may_connect(const sockaddr& peer, const std::set<std::string>& proxies);

inline constexpr const char* not_public_reason = "its address is not public, and no mirror file names it";

}  // namespace ww::http
