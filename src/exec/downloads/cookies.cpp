#include "exec/downloads/cookies.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <vector>

#include "core/base/lists.h"
#include "core/base/text.h"

namespace ww::downloads {
namespace {

const std::string cookie_mark = "wheelworks-cookie-";

struct Cookie {
  std::string name;
  std::string value;
  std::map<std::string, std::string> attributes;  // by names in lower case

  std::string attribute(const std::string& key) const { return value_or(attributes, key); }
  // A server deletes a cookie by sending one that has expired.
  bool has_expired() const {
    if (attributes.contains("max-age")) return parse_unsigned(attribute("max-age")).value_or(0) == 0;
    const std::optional<std::time_t> end = http::parse_date(attribute("expires"));
    return end && *end <= std::time(nullptr);
  }
};

// Both Cookie and Set-Cookie are lists of "name=value", in which the value may be missing.
std::vector<std::pair<std::string, std::string>> cookie_pairs(const std::string& line) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& part : split(line, ';')) {
    const auto halves =
        split_once(part, "=").value_or(std::pair<std::string_view, std::string_view>(part, ""));
    pairs.emplace_back(trim(halves.first), trim(halves.second));
  }
  return pairs;
}

std::vector<Cookie> parse_cookies(const std::string& lines) {
  std::vector<Cookie> cookies;
  for (const std::string& line : split_lines(lines)) {
    const auto pairs = cookie_pairs(line);
    if (pairs.empty()) continue;
    Cookie& cookie = cookies.emplace_back(Cookie{.name = pairs.front().first, .value = pairs.front().second});
    for (std::size_t at = 1; at < pairs.size(); ++at)
      cookie.attributes[to_lower(pairs[at].first)] = pairs[at].second;
  }
  return cookies;
}

// The alias differs for each URL, since each may set another value that chooses another answer.
std::string alias_for(const FileRequest& request, const Cookie& cookie) {
  return cookie_mark + Digest::of(request.name.subject + ' ' + cookie.name).short_hex();
}

// A script could send an alias anywhere, but the value goes only where a browser would send it.
bool may_send_cookie(const std::string& from, const std::string& domain, const std::string& to) {
  const std::optional<http::Url> setter = http::Url::parse(from);
  const std::optional<http::Url> target = http::Url::parse(to);
  if (!setter || !target) return false;
  const std::string ending = to_lower(domain.starts_with('.') ? domain : '.' + domain);
  const auto is_in_domain = [&](const http::Url& url) {
    return !domain.empty() && ('.' + url.host).ends_with(ending);
  };
  return setter->host == target->host || (is_in_domain(*setter) && is_in_domain(*target));
}

}  // namespace

std::string pinned_cookies(const FileRequest& request, const std::string& lines) {
  std::vector<std::string> pinned;
  for (const Cookie& cookie : parse_cookies(lines)) {
    std::string line = fmt::format("{}={}", cookie.name, alias_for(request, cookie));
    if (cookie.attributes.contains("domain")) line += "; Domain=" + cookie.attribute("domain");
    if (cookie.attributes.contains("path")) line += "; Path=" + cookie.attribute("path");
    if (cookie.attributes.contains("secure")) line += "; Secure";
    if (cookie.has_expired()) line += "; Max-Age=0";
    pinned.push_back(std::move(line));
  }
  return join(pinned, "\n");
}

lock::Key key_in_replay(const lock::Lock& pins, const FileRequest& request) {
  const auto sets_cookie = [](const auto& pin) { return pin.second.facts.contains("set-cookie"); };
  if (pins.entries.contains(request.name) || std::ranges::count_if(pins.entries, sets_cookie) < 2)
    return request.name;
  for (const auto& cookie : cookie_pairs(value_or(request.logins, "cookie"))) {
    if (!cookie.second.starts_with(cookie_mark)) return request.name;
  }
  const auto without_cookies = [](std::vector<std::string> asked) {
    std::erase_if(asked, [](const std::string& line) { return line.starts_with("cookie "); });
    return asked;
  };
  const lock::Key* found = nullptr;
  for (const auto& [key, entry] : pins.entries) {
    if (key.subject != request.name.subject || without_cookies(entry.asked) != without_cookies(request.asked))
      continue;
    if (found != nullptr && (entry.files.empty() || entry.files != pins.entries.at(*found).files))
      return request.name;
    found = &key;
  }
  return found == nullptr ? request.name : *found;
}

void CookieJar::note_given(const Trail& trail, const std::string& pinned_lines) {
  const std::scoped_lock guard(mutex_);
  for (const Cookie& cookie : parse_cookies(pinned_lines))
    given_.try_emplace(cookie.value, Given{.trail = trail, .domain = cookie.attribute("domain")});
}

void CookieJar::note_values(const FileRequest& request, const std::string& lines) {
  const std::scoped_lock guard(mutex_);
  for (const Cookie& cookie : parse_cookies(lines)) values_[alias_for(request, cookie)] = cookie.value;
}

Trail CookieJar::with_values(Trail trail, const AskAgain& ask_again) {
  FileRequest& request = trail.front();
  const auto header = request.logins.find("cookie");
  if (header != request.logins.end() && contains(header->second, cookie_mark)) {
    std::vector<std::string> sent;
    for (const auto& [name, value] : cookie_pairs(header->second)) {
      if (const auto real = value_of(value, request.url, ask_again))
        sent.push_back(fmt::format("{}={}", name, *real));
    }
    header->second = join(sent, "; ");
  }
  const auto has_mark = [](const auto& field) { return contains(field.second, cookie_mark); };
  if (contains(request.url, cookie_mark) || std::ranges::any_of(request.headers, has_mark) ||
      std::ranges::any_of(request.logins, has_mark)) {
    throw Error(
        Fault::step,
        fmt::format("the request for {} has a cookie whose value cannot be relayed", request.name.subject),
        "a server's cookie works only in the step that got it, and only in a Cookie header");
  }
  return trail;
}

// A value that is no alias is the script's own.
std::optional<std::string> CookieJar::value_of(const std::string& alias, const std::string& url,
                                               const AskAgain& ask_again) {
  const std::scoped_lock guard(mutex_);
  const auto given = given_.find(alias);
  if (given == given_.end()) return alias;
  const Trail& setter = given->second.trail;
  if (!may_send_cookie(setter.front().url, given->second.domain, url)) return std::nullopt;
  if (!values_.contains(alias)) {
    // The setter's own request may have had this cookie, and now goes without.
    values_[alias] = "";
    try {
      note_values(setter.front(), ask_again(with_values(setter, ask_again)));
    } catch (const Error&) {
      values_.erase(alias);
      throw;
    }
  }
  return values_.at(alias).empty() ? std::nullopt : std::optional(values_.at(alias));
}

}  // namespace ww::downloads
