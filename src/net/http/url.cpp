#include "net/http/url.h"

#include <curl/curl.h>
#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <memory>

#include "core/base/text.h"

namespace ww::http {
namespace {

constexpr std::string_view ascii_punctuation = R"(!"#$%&'()*+,/:;<=>?@[\]^`{|})";

std::string part_of(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, flags) != CURLUE_OK) return {};
  const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
  return text;
}

bool is_control(char c) {
  return static_cast<unsigned char>(c) < ' ' || c == '\x7f';
}

std::string path_without_query(const Url& url) {
  const std::string& whole = url.without_login;
  const std::string rest = whole.substr(std::min(whole.size(), whole.find('/', url.scheme.size() + 3)));
  return rest.substr(0, rest.find_first_of("?#"));
}

std::string as_literal_pattern(std::string text) {
  for (const std::string special : {"\\", "*", "["}) text = replace_all(text, special, '\\' + special);
  return text;
}

bool may_climb_out(const std::string& path) {
  std::string plain = replace_all(to_lower(path), "%25", "%") + '/';
  for (const auto& [spelling, letter] :
       {std::pair{"%2e", "."}, {"%2f", "/"}, {"%5c", "/"}, {"\\", "/"}, {"%3b", "/"}, {";", "/"}}) {
    plain = replace_all(plain, spelling, letter);
  }
  return contains(plain, "/../");
}

}  // namespace

std::string unescape_url(std::string_view text) {
  const std::string escaped(text);
  int size = 0;
  const std::unique_ptr<char, void (*)(void*)> plain(
      curl_easy_unescape(nullptr, escaped.c_str(), static_cast<int>(escaped.size()), &size), curl_free);
  if (!plain) throw std::bad_alloc();
  return {plain.get(), static_cast<std::size_t>(size)};
}

std::optional<Url> Url::parse(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> handle(curl_url(), curl_url_cleanup);
  if (!handle) throw std::bad_alloc();
  const std::string spelt = replace_all(text, " ", "%20");
  if (curl_url_set(handle.get(), CURLUPART_URL, spelt.c_str(), 0) != CURLUE_OK) return std::nullopt;
  Url url{.scheme = to_lower(part_of(handle.get(), CURLUPART_SCHEME)),
          .host = to_lower(part_of(handle.get(), CURLUPART_HOST)),
          .port = part_of(handle.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT),
          .user = part_of(handle.get(), CURLUPART_USER, CURLU_URLDECODE),
          .password = part_of(handle.get(), CURLUPART_PASSWORD, CURLU_URLDECODE)};
  if (url.scheme != "http" && url.scheme != "https") return std::nullopt;
  curl_url_set(handle.get(), CURLUPART_USER, nullptr, 0);
  curl_url_set(handle.get(), CURLUPART_PASSWORD, nullptr, 0);
  url.without_login = part_of(handle.get(), CURLUPART_URL);
  return url;
}

std::string Url::origin() const {
  return fmt::format("{}://{}:{}", scheme, host, port);
}

std::string Url::canonical() const {
  const std::string rest = without_login.substr(without_login.find('/', scheme.size() + 3));
  const bool is_default = port == (scheme == "https" ? "443" : "80");
  return fmt::format("{}://{}{}{}", scheme, host, is_default ? "" : ':' + port,
                     escape_url(rest.substr(0, rest.find('#')), ascii_punctuation));
}

std::optional<Url> resolve_url(const std::string& base, const std::string& reference) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> handle(curl_url(), curl_url_cleanup);
  if (!handle) throw std::bad_alloc();
  for (const std::string& text : {base, replace_all(reference, " ", "%20")}) {
    if (curl_url_set(handle.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK) return std::nullopt;
  }
  return Url::parse(part_of(handle.get(), CURLUPART_URL));
}

std::string redact(std::string_view url) {
  const auto parts = split_once(url, "://");
  if (!parts) return std::string(url);
  std::string_view rest = parts->second;
  const auto login_end = rest.substr(0, rest.find('/')).rfind('@');
  if (login_end != std::string_view::npos) rest.remove_prefix(login_end + 1);
  std::string shown = fmt::format("{}://{}", parts->first, rest.substr(0, rest.find_first_of("?#")));
  std::ranges::replace_if(shown, is_control, '?');
  return shown;
}

std::string file_name_of(std::string_view url) {
  const std::string_view path = url.substr(0, url.find_first_of("?#"));
  std::string name = unescape_url(path.substr(path.rfind('/') + 1));
  if (name == "." || name == ".." || contains(name, "/")) return {};
  if (std::ranges::any_of(name, is_control)) return {};
  return name;
}

std::optional<UrlRange> UrlRange::below(const std::string& url) {
  const std::optional<Url> parsed = Url::parse(url);
  if (!parsed) return std::nullopt;
  std::string path = as_literal_pattern(path_without_query(*parsed));
  if (path.ends_with('-') || path.ends_with('_') || path.ends_with('.')) path += '*';
  if (path.ends_with('/')) path.pop_back();
  return UrlRange{.origin = parsed->origin(), .path = std::move(path)};
}

std::optional<UrlRange> UrlRange::of_pattern(const std::string& pattern) {
  // Words that are at home in any part of a URL.
  const std::string digest = "wheelworks0digest";
  const std::string name = "wheelworks0name";
  const auto parsed = Url::parse(replace_all(replace_all(pattern, "{sha256}", digest), "{filename}", name));
  if (!parsed) return std::nullopt;
  const std::string digits = replace_all(std::string(64, 'x'), "x", "[0-9a-f]");
  const std::string path = as_literal_pattern(path_without_query(*parsed));
  return UrlRange{.origin = parsed->origin(),
                  .path = replace_all(replace_all(path, digest, digits), name, "*"),
                  .includes_subpaths = false};
}

bool UrlRange::covers(const Url& url) const {
  if (url.origin() != origin) return false;
  if (path.empty()) return true;
  const std::string asked = path_without_query(url);
  const int flags = FNM_PATHNAME | (includes_subpaths ? FNM_LEADING_DIR : 0);
  // A forge knows a repository by both names.
  return !may_climb_out(asked) && (::fnmatch(path.c_str(), asked.c_str(), flags) == 0 ||
                                   ::fnmatch((path + ".git").c_str(), asked.c_str(), flags) == 0);
}

}  // namespace ww::http
