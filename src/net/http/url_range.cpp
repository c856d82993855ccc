#include "net/http/url_range.h"

#include <fnmatch.h>

#include "core/base/text.h"

namespace ww::http {
namespace {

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
