#include "exec/downloads/file_request.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "core/base/text.h"

namespace ww::downloads {
namespace {

// These headers are about the connection, or the proxy answers them from the whole file.
constexpr std::initializer_list<const char*> not_passed_on{"accept-encoding",
                                                           "cache-control",
                                                           "connection",
                                                           "content-length",
                                                           "expect",
                                                           "host",
                                                           "http2-settings",
                                                           "if-modified-since",
                                                           "if-none-match",
                                                           "if-range",
                                                           "keep-alive",
                                                           "pragma",
                                                           "proxy-*",
                                                           "range",
                                                           "te",
                                                           "transfer-encoding",
                                                           "upgrade"};
// These headers change with the client's version or with each request, and do not say which file is meant.
constexpr std::initializer_list<const char*> not_in_name{"*correlation-id", "*idempotency-key",
                                                         "*invocation-id",  "*nonce",
                                                         "*request-id",     "*trace*",
                                                         "amz-sdk-*",       "b3",
                                                         "baggage",         "date",
                                                         "npm-session",     "referer",
                                                         "user-agent",      "x-amz-date",
                                                         "x-b3-*",          "x-datadog-*",
                                                         "x-goog-date",     "x-ms-date"};
// The lock has only a digest of any other header's value, which may be a token.
constexpr std::initializer_list<const char*> written_out{"accept", "accept-language", "cargo-protocol",
                                                         "content-type", "x-github-api-version"};

bool is_plain_text(const std::string& text) {
  return std::ranges::all_of(text, [](unsigned char letter) { return letter >= ' ' && letter < 0x7f; });
}

// A web page under such a name is a mirror's error page or a login form.
bool names_an_archive(const std::string& file) {
  constexpr std::array endings{".tar", ".gz",  ".tgz", ".xz",  ".txz",   ".bz2", ".tbz2", ".zst",
                               ".zip", ".whl", ".jar", ".rpm", ".crate", ".deb", ".conda"};
  return std::ranges::any_of(endings, [&](const char* ending) { return to_lower(file).ends_with(ending); });
}

std::string own_name_of(const FileRequest& request) {
  std::string name = http::file_name_of(request.name.subject);
  for (std::string_view rest = name; !rest.empty(); rest.remove_prefix(first_character(rest).length)) {
    if (first_character(rest).length == 0) return escape_url(name, "*");
  }
  return name;
}

// Mirrors may know a file by its name alone, so a name that says little is made unique. The URL that the
// script began with comes first, since the last of a redirect often has only a number.
std::string file_name_for(const Trail& trail) {
  for (const FileRequest& request : std::views::reverse(trail)) {
    if (std::string own = own_name_of(request); request.name.url() && contains(own, ".")) return own;
  }
  const FileRequest& root = trail.back();
  return join_names({Digest::of(root.name.request()).short_hex(), replace_all(own_name_of(root), "***", "")});
}

// This is a part of a key in the lock, so its spelling never changes.
std::string detail_for(std::vector<std::string> headers, const std::vector<std::string>& asked) {
  constexpr std::size_t most_named = 5;
  const std::string rest =
      headers.size() > most_named ? fmt::format(" and {} more", headers.size() - most_named) : "";
  headers.resize(std::min(headers.size(), most_named));
  return fmt::format("with {}{} ({})", join(headers, ", "), rest, Digest::of(join(asked, "\n")).short_hex());
}

void add_url(fetch::Wanted& wanted, const FileRequest& request) {
  // A URL may redirect to itself to set a cookie, and only the request that has the cookie gets the file.
  if (request.url.empty() || wanted.logins.contains(request.url)) return;
  wanted.urls.push_back(request.url);
  wanted.logins[request.url] = request.logins;
}

}  // namespace

FileRequest FileRequest::from(const proxy::IncomingRequest& request, const std::string& identity,
                              const SecretMask& mask) {
  FileRequest file{.url = request.url.without_login,
                   .name = {.kind = lock::Kind::download, .subject = identity},
                   .asked = {"GET"}};
  std::vector<std::string> counted;
  for (const auto& [name, value] : request.headers) {
    if (matches_any(name, not_passed_on) || (name == "accept" && value == "*/*")) continue;
    const std::string hidden = mask.hide(value);
    const bool is_login = name == "authorization" || name == "cookie" || hidden != value;
    (is_login ? file.logins : file.headers)[name] = value;
    if (matches_any(name, not_in_name)) continue;
    counted.push_back(name);
    if (name == "authorization") {
      // The value may hold a secret in any encoding, or a nonce.
      file.asked.push_back(name);
    } else if (!is_login && matches_any(name, written_out) && is_plain_text(value)) {
      file.asked.push_back(fmt::format("{}: {}", name, value));
    } else {
      file.asked.push_back(fmt::format("{} {}", name, Digest::of(hidden).short_hex()));
    }
  }
  if (!counted.empty()) file.name.detail = detail_for(counted, file.asked);
  return file;
}

fetch::Wanted wanted_for(const Trail& trail) {
  fetch::Wanted wanted{
      .file = file_name_for(trail), .headers = trail.front().headers, .keeps_encoding = true};
  wanted.may_be_anything = !names_an_archive(wanted.file);
  add_url(wanted, trail.front());
  return wanted;
}

fetch::Wanted wanted_again(const Trail& trail, const lock::PinnedFile& file) {
  fetch::Wanted wanted{.file = file.file, .digest = file.sha256, .headers = trail.front().headers};
  // The query that a redirect gave is mostly a signature, which has expired.
  Trail ordered = trail;
  std::ranges::stable_partition(ordered, [](const FileRequest& each) { return !contains(each.url, "?"); });
  for (const FileRequest& request : ordered) add_url(wanted, request);
  return wanted;
}

Trail trail_in_lock(const lock::Key& name, const lock::PinnedResponse& pinned) {
  Trail trail{{.url = name.url().value_or(""), .name = name, .asked = pinned.asked}};
  for (const std::string& line : pinned.asked) {
    if (const auto header = split_once(line, ": ")) trail.front().headers.emplace(*header);
  }
  for (const std::string& url : pinned.reached_from)
    trail.push_back({.url = url, .name = {.kind = lock::Kind::download, .subject = url}});
  return trail;
}

bool can_ask_again(const lock::Key& name, const lock::PinnedResponse& pinned) {
  const auto is_whole = [](const std::string& line) { return line == "GET" || contains(line, ": "); };
  return (name.url() || !pinned.reached_from.empty()) && std::ranges::all_of(pinned.asked, is_whole);
}

}  // namespace ww::downloads
