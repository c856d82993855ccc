#include "net/http/netrc.h"

#include <algorithm>

#include "core/base/host.h"
#include "core/base/log.h"
#include "core/base/process.h"
#include "core/base/text.h"

namespace ww::http {
namespace {

constexpr std::string_view blanks = " \t\r\n";

void skip_to(std::string_view& text, std::size_t position) {
  text.remove_prefix(std::min(position, text.size()));
}

std::string take_word(std::string_view& text) {
  skip_to(text, text.find_first_not_of(blanks));
  std::string word;
  if (!text.starts_with('"')) {
    word = text.substr(0, text.find_first_of(blanks));
    skip_to(text, word.size());
    return word;
  }
  for (skip_to(text, 1); !text.empty() && text.front() != '"'; skip_to(text, 1)) {
    if (text.front() == '\\' && text.size() > 1) skip_to(text, 1);
    word += text.front();
  }
  skip_to(text, 1);
  return word;
}

}  // namespace

Netrc parse_netrc(std::string_view text) {
  const std::string plain = replace_all(text, "\r\n", "\n");
  text = plain;
  Netrc netrc;
  Login unused;
  Login* current = &unused;
  while (!text.empty()) {
    const std::string word = take_word(text);
    if (word == "machine") {
      const auto [place, is_new] = netrc.try_emplace(to_lower(take_word(text)));
      current = is_new ? &place->second : &unused;
    }
    if (word == "default") current = &unused;
    if (word == "login") current->user = take_word(text);
    if (word == "password") current->password = take_word(text);
    if (word == "account") take_word(text);
    if (word == "macdef") skip_to(text, text.find("\n\n"));
    if (word.starts_with('#')) skip_to(text, text.find('\n'));
  }
  return netrc;
}

Netrc load_netrc() {
  Netrc netrc;
  try_or_log([&] {
    const auto chosen = host_variable("NETRC");
    netrc =
        parse_netrc(read_file_if_present(chosen ? fs::path(*chosen) : home_folder() / ".netrc").value_or(""));
  });
  return netrc;
}

bool has_login_for(const ClientSettings& settings, const Url& url) {
  const bool is_in_url = !url.user.empty() || !url.password.empty();
  return is_in_url || !settings.credentials_for(url).empty() || load_netrc().contains(url.host);
}

}  // namespace ww::http
