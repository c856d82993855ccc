// Logins from a netrc file. libcurl could read it, but would give them to every port and redirect of a host.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "net/http/client.h"
#include "net/http/url.h"

namespace ww::http {

struct Login {
  std::string user;
  std::string password;
};

// By host, in lower case. The `default` entry is left out: it would go to every mirror.
using Netrc = std::map<std::string, Login>;

Netrc parse_netrc(std::string_view text);
// The file that NETRC names, or ~/.netrc. One that cannot be read has no logins.
Netrc load_netrc();

// Whether the URL itself, the settings or netrc have a login of the user's for it.
bool has_login_for(const ClientSettings& settings, const Url& url);

}  // namespace ww::http
