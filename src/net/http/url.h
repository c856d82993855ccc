// The parts of a URL that decide where a request goes, and what may be shown of it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ww::http {

struct Url {
  std::string scheme;  // "http" or "https"
  std::string host;    // in lower case
  std::string port;    // the scheme's own when the URL names none
  std::string user;    // decoded, as is the password
  std::string password;
  std::string without_login;  // the whole URL, fit to be sent

  // Nothing unless it is a well-formed http or https URL.
  static std::optional<Url> parse(const std::string& text);
  // "https://example.org:443". Credentials belong to one of these.
  std::string origin() const;
  // `without_login`, the same however a client spelt it: in ASCII, with no default port or fragment.
  std::string canonical() const;
};

// The URL that `reference`, such as a Location header, means on the page at `base`.
std::optional<Url> resolve_url(const std::string& base, const std::string& reference);
// Undoes percent-encoding.
std::string unescape_url(std::string_view text);

// The URL without its user, password, query and fragment, any of which may hold a secret.
std::string redact(std::string_view url);
// The last part of its path, decoded. Empty if that is not fit to name a file.
std::string file_name_of(std::string_view url);

}  // namespace ww::http
