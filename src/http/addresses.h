// Keeps requests that a build step chose away from this machine and its private networks.
#pragma once

#include <sys/socket.h>

#include <string>
#include <vector>

#include "base/cancellation.h"
#include "http/url.h"

namespace ww::http {

// False for loopback, private, link-local and multicast addresses, also inside an IPv6 one.
bool is_public(const sockaddr& address);

struct Lookup {
  std::vector<std::string> addresses;  // as in a URL; none if the name is unknown
  bool all_public = true;
};

// Asks the resolver, and connects to nothing.
Lookup look_up(const Url& url, const Cancellation& cancel);

// The ports of the proxies that the environment names. The user chose those, so they may be private.
std::vector<unsigned> proxy_ports();

inline constexpr const char* not_public_reason = "its address is not public, and no mirror file names it";

}  // namespace ww::http
