#include "net/fetch/locations.h"

#include <algorithm>

#include "core/base/text.h"
#include "net/http/url.h"

namespace ww::fetch {
namespace {

using Key = Location::Key;

void add_folder(std::vector<Location>& found, const Wanted& wanted, const std::string& folder) {
  const auto add = [&](const std::string& name, Key key) {
    found.push_back({.address = fs::path(folder) / name, .key = key, .mirror = folder});
  };
  if (wanted.digest) {
    add("sha256/" + wanted.digest->hex(), Key::digest);
    add(wanted.digest->hex(), Key::digest);
  }
  add(base_name(wanted.file), Key::name);
  for (const std::string& url : wanted.urls) {
    if (const std::string name = http::file_name_of(url); !name.empty()) add(name, Key::name);
  }
}

void add_pattern(std::vector<Location>& found, const Wanted& wanted, const std::string& pattern) {
  const bool by_digest = contains(pattern, "{sha256}");
  if (by_digest && !wanted.digest) return;
  std::string url = replace_all(pattern, "{filename}", escape_url(base_name(wanted.file)));
  if (wanted.digest) url = replace_all(url, "{sha256}", wanted.digest->hex());
  found.push_back(
      {.address = url, .key = by_digest ? Key::digest : Key::name, .mirror = http::redact(pattern)});
}

// "https://example.org" is no prefix of "https://example.org.test/", which would lead beside the mirror.
bool ends_inside_host(const std::string& prefix, const std::string& url) {
  const auto parts = split_once(prefix, "://");
  return parts && !parts->second.empty() && parts->second.find_first_of("/:") == std::string_view::npos &&
         url.size() > prefix.size() && url[prefix.size()] != '/';
}

// With the prefix ".../pub", a URL in ".../pub-old" would be looked for beside the mirror.
bool leads_beside(const std::string& mirror_url, const std::string& rest) {
  if (mirror_url.ends_with('/') || mirror_url.ends_with(':')) return false;
  // The mirror may be a folder, or have another scheme, so only its last name is judged.
  const std::string start = "http://mirror/" + escape_url(base_name(mirror_url));
  const std::optional<http::Url> url = http::Url::parse(start + rest);
  return !url || !http::UrlRange::below(start).value_or(http::UrlRange{}).covers(*url);
}

void add_prefix(std::vector<Location>& found, const Wanted& wanted, const Mirror& mirror, bool for_script) {
  for (const std::string& url : wanted.urls) {
    if (!url.starts_with(mirror.place) || ends_inside_host(mirror.place, url)) continue;
    const std::string rest = url.substr(mirror.place.size());
    for (const std::string& mirror_url : mirror.urls) {
      if (for_script && leads_beside(mirror_url, rest)) continue;
      found.push_back({.address = mirror_url + rest, .mirror = http::redact(mirror_url)});
    }
  }
}

constexpr const char* format_line = "wheelworks urls 1";

}  // namespace

std::vector<Location> locations_of(const Wanted& wanted, const Mirrors& mirrors) {
  std::vector<Location> found;
  for (const Mirror& mirror : mirrors.list) {
    if (mirror.kind == Mirror::Kind::folder) add_folder(found, wanted, mirror.place);
    if (mirror.kind == Mirror::Kind::pattern) add_pattern(found, wanted, mirror.place);
    if (mirror.kind == Mirror::Kind::prefix) add_prefix(found, wanted, mirror, mirrors.is_for_scripts);
  }
  for (const std::string& url : wanted.urls) {
    found.push_back({.address = url, .upstream = true, .mirror = http::redact(url)});
  }
  std::vector<Location> distinct;
  std::vector<Location> weak;
  for (Location& location : found) {
    // With no digest to check against, a name like "v1.0.tar.gz" is the weakest evidence.
    std::vector<Location>& group = wanted.digest || location.key == Key::url ? distinct : weak;
    if (!contains(group, location.address, &Location::address)) group.push_back(std::move(location));
  }
  distinct.insert(distinct.end(), weak.begin(), weak.end());
  return distinct;
}

FetcherSettings for_scripts(FetcherSettings settings) {
  Mirrors& mirrors = settings.mirrors;
  mirrors.is_for_scripts = true;
  const std::set<http::UrlRange> named = mirrors.named_urls();
  const auto logins = mirrors.credentials;
  for (const http::UrlRange& range : named) {
    const http::UrlRange whole{.origin = range.origin};
    if (!logins.contains(whole)) continue;
    if (!named.contains(whole)) mirrors.credentials.erase(whole);
    mirrors.credentials.emplace(range, logins.at(whole));
  }
  settings.http.private_urls = named;
  return settings;
}

std::string why_ruled_out(const Location& location, const FetcherSettings& settings) {
  if (location.is_local() || location.address.starts_with("file://")) return {};
  if (settings.offline) return "not asked, because of --offline";
  if (location.upstream && !settings.mirrors.upstream) return "not asked, because of `upstream: false`";
  return {};
}

std::string url_identity(const std::string& url) {
  const auto parts = split_once(std::string_view(url).substr(0, url.find('#')), "?");
  return http::redact(url) + (parts ? "?" + Digest::of(parts->second).short_hex() : "");
}

bool mean_the_same_file(const std::vector<std::string>& urls, const std::set<std::string>& identities) {
  std::set<std::string> names;
  for (const std::string& identity : identities) names.insert(http::file_name_of(identity));
  const auto is_known = [&](const std::string& url) { return identities.contains(url_identity(url)); };
  const auto has_known_name = [&](const std::string& url) { return names.contains(http::file_name_of(url)); };
  return std::ranges::any_of(urls, is_known) && std::ranges::all_of(urls, has_known_name);
}

KnownUrls::KnownUrls(const store::Store& store, const Wanted& wanted) : store_(store), wanted_(wanted) {
  if (!wanted.confirm_new_urls || !wanted.digest) return;
  known_ = read_record(*wanted.digest);
  known_.insert(wanted.earlier_urls.begin(), wanted.earlier_urls.end());
  in_doubt_ = !known_.empty() && !mean_the_same_file(wanted.urls, known_);
}

bool KnownUrls::can_confirm(const Location& location) const {
  if (location.key != Location::Key::name) return location.key == Location::Key::url;
  // A name that the recipe chose, or that the old URL had too, says nothing about the new URL.
  const std::string name = location.is_local() ? base_name(location.address) : base_name(wanted_.file);
  const auto has_name = [&](const std::string& url) { return http::file_name_of(url) == name; };
  return std::ranges::any_of(wanted_.urls, has_name) && std::ranges::none_of(known_, has_name);
}

void KnownUrls::record(const Digest& digest) const {
  if (!wanted_.confirm_new_urls) return;
  std::set<std::string> urls = read_record(digest);
  const std::size_t before = urls.size();
  for (const std::string& url : wanted_.urls) urls.insert(url_identity(url));
  if (urls.size() == before) return;
  std::string text = std::string(format_line) + '\n';
  for (const std::string& url : urls) text += url + '\n';
  write_file_atomically(record_path(digest), text);
}

std::set<std::string> KnownUrls::read_record(const Digest& digest) const {
  const auto lines = split_lines(read_file_if_present(record_path(digest)).value_or(""));
  if (lines.empty() || lines.front() != format_line) return {};
  return {lines.begin() + 1, lines.end()};
}

}  // namespace ww::fetch
