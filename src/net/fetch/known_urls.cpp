#include "net/fetch/known_urls.h"

#include <algorithm>

#include "core/base/text.h"
#include "net/http/url.h"

namespace ww::fetch {
namespace {

constexpr const char* format_line = "wheelworks urls 1";

}  // namespace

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
