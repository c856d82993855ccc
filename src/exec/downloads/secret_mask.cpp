#include "exec/downloads/secret_mask.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "net/fetch/locations.h"
#include "net/http/url.h"

namespace ww::downloads {
namespace {

// A shorter value would be found in much that is no secret.
constexpr std::size_t shortest_secret = 4;

// As `curl --url-query` writes it.
std::string with_small_escapes(std::string text) {
  for (std::size_t at = text.find('%'); at != std::string::npos; at = text.find('%', at + 1))
    text.replace(at + 1, 2, to_lower(text.substr(at + 1, 2)));
  return text;
}

}  // namespace

SecretMask::SecretMask(const Environment& secrets) {
  for (const auto& [name, value] : secrets) {
    // A value that was read from a file ends in a newline, which the shell drops.
    const std::string trimmed(trim(value));
    add_url(name, trimmed, add(name, trimmed, add(name, value)));
  }
}

int SecretMask::add(const std::string& name, const std::string& value, int number) {
  const std::string in_form = replace_all(escape_url(value), "%20", "+");
  for (const std::string& text : {value, escape_url(value), escape_url(value, "/"), to_lower(value), in_form,
                                  with_small_escapes(in_form)}) {
    const std::string mark = "***" + name + "***";
    const std::string exact_mark = number == 0 ? mark : fmt::format("***{}:{}***", name, number);
    ++number;
    if (text.size() >= shortest_secret) spellings_.push_back({text, name, mark, exact_mark});
  }
  return number;
}

// A URL reaches the proxy without its login or default port. Any part of its path may be the token, and a
// redirect may keep only the first parts.
void SecretMask::add_url(const std::string& name, const std::string& value, int number) {
  const std::optional<http::Url> url = http::Url::parse(value);
  if (!url) return;
  const std::string whole = url->canonical();
  std::string path = whole.substr(0, whole.find('?'));
  const std::size_t root = path.find('/', url->scheme.size() + 3);
  if (root + 1 == path.size()) return;
  add(name, whole, number);
  if (path.ends_with('/')) path.pop_back();
  add(name + "-path", path);
  int depth = 0;
  for (auto end = path.find('/', root + 1); end != std::string::npos; end = path.find('/', end + 1))
    add(fmt::format("{}-{}", name, ++depth), path.substr(0, end + 1));
}

// One secret may lie within another, or within a mark. So this takes the longest, in a single pass.
std::string SecretMask::replace(const std::string& text, std::string Spelling::* mark) const {
  std::string hidden;
  for (std::string_view rest = text; !rest.empty();) {
    const Spelling* longest = nullptr;
    for (const Spelling& each : spellings_) {
      if (rest.starts_with(each.text) && (longest == nullptr || each.text.size() > longest->text.size()))
        longest = &each;
    }
    hidden += longest == nullptr ? rest.substr(0, 1) : std::string_view(longest->*mark);
    rest.remove_prefix(longest == nullptr ? 1 : longest->text.size());
  }
  return hidden;
}

std::vector<std::string> SecretMask::places_in(std::string_view file) const {
  std::vector<std::string> places;
  std::set<std::string> seen;
  for (const Spelling& each : spellings_) {
    if (!seen.insert(each.text).second) continue;
    if (const std::size_t offset = file.find(each.text); offset != std::string_view::npos)
      places.push_back(fmt::format("{}:{}:{}", each.name, offset, each.text.size()));
  }
  return places;
}

void SecretMask::add_earlier_values(const std::vector<std::string>& places, std::string_view file) {
  for (const std::string& place : places) {
    const std::vector<std::string> fields = split(place, ':');
    if (fields.size() != 3) continue;
    const std::uint64_t offset = std::min<std::uint64_t>(parse_unsigned(fields[1]).value_or(0), file.size());
    const std::string value(file.substr(offset, parse_unsigned(fields[2]).value_or(0)));
    if (!contains(spellings_, value, &Spelling::text)) add(fields[0], value);
  }
}

std::string SecretMask::identity_of(const std::string& url) const {
  const std::string hidden = hide(url);
  // A secret may be the URL's whole start.
  return fetch::url_identity(hidden.starts_with("***") ? "secret://" + hidden : hidden);
}

std::string SecretMask::hide(const std::string& text) const {
  return replace(text, &Spelling::mark);
}

std::string SecretMask::hide_exactly(const std::string& text) const {
  return replace(text, &Spelling::exact_mark);
}

std::string SecretMask::reveal(std::string text) const {
  for (const Spelling& each : spellings_) text = replace_all(text, each.exact_mark, each.text);
  return text;
}

}  // namespace ww::downloads
