// The parts of a URL that decide where a request goes, what may be shown of it, and ranges of URLs.
#pragma once

#include <compare>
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

// A set of URLs on one origin, such as those that a mirror file names.

struct UrlRange {
  std::string origin;  // as Url::origin() gives it
  std::string path;    // a shell pattern in which `*` stops at a slash; empty for the whole origin
  bool includes_subpaths = true;

  // The URL and all below it. Its last name is whole, so "/pub" has neither "/public" nor "/pub-old". Only a
  // name that breaks off, as "/demo-" does, may go on. Nothing unless it is an http or https URL.
  static std::optional<UrlRange> below(const std::string& url);
  // The URLs that a mirror's pattern with {sha256} and {filename} can give.
  static std::optional<UrlRange> of_pattern(const std::string& pattern);

  // Whatever its query. A path that a server may read as having ".." in it is only in a whole origin.
  bool covers(const Url& url) const;

  std::strong_ordering operator<=>(const UrlRange&) const = default;
};

}  // namespace ww::http
