#include "pinning/secret_mask.h"

#include <fmt/core.h>

#include "base/text.h"
#include "fetch/locations.h"

namespace ww::pinning {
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
    const std::string in_form = replace_all(escape_url(value), "%20", "+");
    int number = 0;
    for (const std::string& text : {value, escape_url(value), escape_url(value, "/"), to_lower(value),
                                    in_form, with_small_escapes(in_form)}) {
      const std::string mark = "***" + name + "***";
      const std::string exact_mark = number == 0 ? mark : fmt::format("***{}:{}***", name, number);
      ++number;
      if (text.size() >= shortest_secret) spellings_.push_back({text, mark, exact_mark});
    }
  }
}

std::string SecretMask::identity_of(const std::string& url) const {
  const std::string hidden = hide(url);
  // A secret may be the URL's whole start.
  return fetch::url_identity(hidden.starts_with("***") ? "secret://" + hidden : hidden);
}

std::string SecretMask::hide(std::string text) const {
  for (const Spelling& each : spellings_) text = replace_all(text, each.text, each.mark);
  return text;
}

std::string SecretMask::hide_exactly(std::string text) const {
  for (const Spelling& each : spellings_) text = replace_all(text, each.text, each.exact_mark);
  return text;
}

std::string SecretMask::reveal(std::string text) const {
  for (const Spelling& each : spellings_) text = replace_all(text, each.exact_mark, each.text);
  return text;
}

}  // namespace ww::pinning
