#include "exec/downloads/upstream.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "core/base/text.h"
#include "exec/downloads/cookies.h"
#include "exec/downloads/package_managers.h"
#include "net/http/netrc.h"

namespace ww::downloads {
namespace {

// A larger file is not searched for links that hold a secret.
constexpr std::uint64_t largest_page = std::uint64_t{32} << 20U;

// What a mirror's URLs start with, and what the URLs that they stand in for start with.
struct Renaming {
  std::string mirror_url;
  std::string prefix;
};

// Those for `url` come first, since one mirror may stand in for several servers.
std::vector<Renaming> renamings_of(const fetch::Mirrors& mirrors, const std::string& url) {
  std::vector<Renaming> found;
  for (const fetch::Mirror& mirror : mirrors.list) {
    for (const std::string& mirror_url : mirror.urls) {
      const std::string plain = http::redact(mirror_url);
      if (plain != mirror.place) found.push_back({.mirror_url = plain, .prefix = mirror.place});
    }
  }
  std::ranges::stable_partition(found, [&](const Renaming& each) { return url.starts_with(each.prefix); });
  return found;
}

// The URL by which a script would know `target`. Nothing if no mirror file tells.
std::optional<std::string> public_name_of(const http::Url& target, const std::vector<Renaming>& renamings) {
  const std::string& text = target.without_login;
  const auto lies_under = [&](const std::string& start) {
    const std::optional<http::Url> parsed = http::Url::parse(start);
    return parsed && parsed->origin() == target.origin() && text.starts_with(start);
  };
  for (const Renaming& each : renamings) {
    if (lies_under(each.mirror_url)) return each.prefix + text.substr(each.mirror_url.size());
  }
  const bool is_mirrored = std::ranges::any_of(renamings, lies_under, &Renaming::prefix);
  return is_mirrored ? std::optional(text) : std::nullopt;
}

// How a script that asked for `url` would have been told of `reference`, which `place` gave. Nothing if only
// a mirror knows it.
std::optional<std::string> name_for_script(const fetch::Mirrors& mirrors, const std::string& url,
                                           const std::string& place, const std::string& reference) {
  const std::optional<http::Url> asked = http::Url::parse(place);
  if (asked && asked->canonical() == url) return reference;
  const std::optional<http::Url> target = http::resolve_url(place, reference);
  const std::optional<std::string> known_as =
      target ? public_name_of(*target, renamings_of(mirrors, url)) : std::nullopt;
  if (!known_as) return std::nullopt;
  const std::optional<http::Url> as_spelt = http::resolve_url(url, reference);
  return as_spelt && as_spelt->without_login == known_as ? reference : known_as;
}

void keep_headers(lock::PinnedResponse& pinned, const http::Response& response,
                  std::initializer_list<const char*> names, const SecretMask& mask) {
  for (const char* name : names) {
    if (response.headers.contains(name)) pinned.headers[name] = mask.hide_exactly(response.header(name));
  }
}

// A link into a mirror is given under the server's name, as a redirect is. The lock holds no query.
void keep_links(lock::PinnedResponse& pinned, const World& world, const std::string& url,
                const fetch::PlaceResponse& from, const SecretMask& mask) {
  const auto rename = [&](const std::string& link) -> std::optional<std::string> {
    const std::optional<http::Url> target = http::resolve_url(from.place, link);
    if (target && !(target->user + target->password).empty() && contains(link, "@")) return std::nullopt;
    return name_for_script(world.fetcher.settings().mirrors, url, from.place, link);
  };
  const std::string links = links_for_script(from.response.header("link"), rename);
  if (contains(links, "?")) {
    pinned.page = world.fetcher.store().put_bytes(mask.hide_exactly(links + '\n')).digest;
  } else if (!links.empty()) {
    pinned.headers["link"] = mask.hide_exactly(links);
  }
}

lock::PinnedResponse pin_of_file(const World& world, const Trail& trail, const std::string& file,
                                 const fetch::Fetched& fetched, const SecretMask& mask) {
  const http::Response& response = fetched.source.response;
  lock::PinnedResponse pinned{
      .asked = trail.front().asked,
      .file = lock::PinnedFile{.name = file, .file = file, .sha256 = fetched.blob.digest}};
  for (std::size_t hop = 1; hop < trail.size(); ++hop) {
    if (const std::optional<std::string> url = trail[hop].name.url()) pinned.reached_from.push_back(*url);
  }
  const fs::path path = world.fetcher.store().layout().blob(fetched.blob.digest);
  // In a file that anybody can fetch, a secret's place would give it away.
  const bool is_private = std::ranges::any_of(trail, [&](const FileRequest& request) {
    return !request.logins.empty() || mask.hide(request.url) != request.url;
  });
  if (is_private && fetched.blob.size <= largest_page) pinned.secret_places = mask.places_in(read_file(path));
  if (fetched.source.place.empty()) {
    pinned.headers = {{"content-type", guess_content_type(path, file)}, {"accept-ranges", "bytes"}};
    return pinned;
  }
  // A 206 ended a download that was resumed.
  if (response.status != 206) pinned.status = response.status;
  keep_headers(
      pinned, response,
      {"accept-ranges", "content-disposition", "content-encoding", "content-type", "etag", "last-modified"},
      mask);
  if (pinned.status == 202) {
    keep_headers(pinned, response, {"retry-after"}, mask);
    const std::string location = response.header("location");
    const auto renamed =
        name_for_script(world.fetcher.settings().mirrors, trail.front().url, fetched.source.place, location);
    if (!location.empty() && renamed) pinned.headers["location"] = mask.hide_exactly(*renamed);
  }
  keep_links(pinned, world, trail.front().url, fetched.source, mask);
  if (contains(response.header("cache-control"), "no-store")) pinned.headers["cache-control"] = "no-store";
  return pinned;
}

// For a redirect to `location`, a challenge or "not found".
lock::PinnedResponse pin_of_page(const World& world, const FileRequest& request,
                                 const http::Response& response, const std::string& location,
                                 const SecretMask& mask) {
  lock::PinnedResponse pinned{.asked = request.asked, .status = response.status};
  keep_headers(pinned, response, {"content-type"}, mask);
  if (pinned.is_challenge()) keep_headers(pinned, response, {"www-authenticate"}, mask);
  Page page{.body = response.body};
  const std::optional<http::Url> target = http::resolve_url(request.url, location);
  const bool has_login = target && !(target->user + target->password).empty();
  if (location.find_first_of("?#") != std::string::npos || has_login) {
    page.location = location;
    pinned.leads_to = mask.identity_of(target ? target->canonical() : location);
  } else if (!location.empty()) {
    // A secret that is a URL is known only with its host.
    const std::string whole = target && location.starts_with('/') ? target->canonical() : location;
    pinned.headers["location"] = mask.hide_exactly(mask.hide(whole).starts_with("***") ? whole : location);
  }
  if (!page.location.empty() || !page.body.empty())
    pinned.page = world.fetcher.store().put_bytes(mask.hide_exactly(page.location + '\n' + page.body)).digest;
  return pinned;
}

// A mirror's challenge is for the user's login, and not for the script's.
bool is_challenge_for(const FileRequest& request, const fetch::PlaceResponse& last) {
  const http::Response& response = last.response;
  return response.status == 401 && response.headers.contains("www-authenticate") &&
         last.place == request.url && !response.redirected && !request.logins.contains("authorization");
}

}  // namespace

std::optional<std::string> location_for_script(const fetch::Mirrors& mirrors, const std::string& url,
                                               const fetch::PlaceResponse& from) {
  std::string location = from.response.header("location");
  if (from.response.status / 100 != 3 || from.response.redirected || location.empty()) return std::nullopt;
  const std::optional<http::Url> place = http::Url::parse(from.place);
  if (place && place->canonical() == url) return location;
  const std::optional<std::string> renamed = name_for_script(mirrors, url, from.place, location);
  const std::optional<http::Url> target = renamed ? http::resolve_url(url, *renamed) : std::nullopt;
  // One mirror may send us on to another, or back to the server.
  return target && http::redact(target->without_login) != http::redact(url) ? renamed : std::nullopt;
}

std::string cookies_in(const World& world, const FileRequest& request, const fetch::PlaceResponse& from) {
  const std::string lines = from.response.header("set-cookie");
  const std::optional<http::Url> url = http::Url::parse(request.url);
  const bool is_scripts_own = !lines.empty() && url && from.place == request.url &&
                              !from.response.redirected &&
                              !http::has_login_for(world.fetcher.client().settings(), *url);
  return is_scripts_own ? lines : "";
}

std::variant<Learned, fetch::Shortfall> ask_upstream(const World& world, const Trail& trail,
                                                     const SecretMask& mask, std::uint64_t max_size,
                                                     const fetch::Observer& observer,
                                                     const Cancellation& cancel) {
  const FileRequest& request = trail.front();
  const auto location_in = [&](const fetch::PlaceResponse& from) {
    return location_for_script(world.fetcher.settings().mirrors, request.url, from);
  };
  const auto with_cookies = [&](lock::PinnedResponse pinned, const fetch::PlaceResponse& from) {
    const std::string lines = pinned_cookies(request, cookies_in(world, request, from));
    if (!lines.empty()) pinned.headers["set-cookie"] = mask.hide_exactly(lines);
    return pinned;
  };
  fetch::Wanted wanted = wanted_for(trail);
  wanted.max_size = max_size;
  wanted.is_answer = [&](const fetch::PlaceResponse& from) { return location_in(from).has_value(); };
  auto outcome = world.fetcher.try_fetch(wanted, observer, cancel);
  if (const auto* shortfall = std::get_if<fetch::Shortfall>(&outcome)) {
    // If no place has the file, the script hears "not yet" or "no content".
    const fetch::PlaceResponse& last = shortfall->last;
    if ((last.response.status == 202 || last.response.status == 204) && !last.response.transient())
      outcome = fetch::Fetched{.blob = world.fetcher.store().put_bytes(last.response.body), .source = last};
  }
  if (const auto* shortfall = std::get_if<fetch::Shortfall>(&outcome)) {
    if (shortfall->is_too_large || !(shortfall->is_absent || is_challenge_for(request, shortfall->last)))
      return *shortfall;
    return Learned{
        with_cookies(pin_of_page(world, request, shortfall->last.response, "", mask), shortfall->last),
        {.source = shortfall->last}};
  }
  const auto& fetched = std::get<fetch::Fetched>(outcome);
  if (fetched.is_file)
    return Learned{with_cookies(pin_of_file(world, trail, wanted.file, fetched, mask), fetched.source),
                   fetched};
  const std::string location = location_in(fetched.source).value_or("");
  return Learned{
      with_cookies(pin_of_page(world, request, fetched.source.response, location, mask), fetched.source),
      fetched};
}

std::optional<Page> find_page(const World& world, const Trail& trail, const lock::PinnedResponse& pinned,
                              const SecretMask& mask, const Cancellation& cancel) {
  if (!pinned.page) return Page{};
  const auto is_had = [&] {
    return world.fetcher.find(page_file_name(*pinned.page), *pinned.page, {}, cancel).has_value();
  };
  Digest page = *pinned.page;
  if (!is_had()) {
    if (trail.front().url.empty()) return std::nullopt;
    const auto outcome = ask_upstream(world, trail, mask, pinned.file ? world.limits.bytes : 0, {}, cancel);
    const auto* today = std::get_if<Learned>(&outcome);
    if (pinned.file && today != nullptr && today->response.file == pinned.file)
      page = today->response.page.value_or(page);
    if (!world.fetcher.store().blob_size(page)) return std::nullopt;
  }
  const std::string text = mask.reveal(world.fetcher.store().read_blob(page));
  const std::size_t end = text.find('\n');
  return Page{.location = text.substr(0, end), .body = text.substr(end + 1)};
}

std::string page_file_name(const Digest& page) {
  return page.short_hex() + ".page";
}

fetch::Fetched fetch_pinned_file(const World& world, const lock::Key& name, const fetch::Wanted& wanted,
                                 const fetch::Observer& observer, const Cancellation& cancel) {
  // A cached file is not checked here, but by whoever reads it.
  const Digest digest = wanted.digest.value_or(Digest{});
  if (const auto size = world.fetcher.store().blob_size(digest))
    return {.blob = {.digest = digest, .size = *size}};
  const auto outcome = world.fetcher.try_fetch(wanted, observer, cancel);
  const auto* shortfall = std::get_if<fetch::Shortfall>(&outcome);
  if (shortfall == nullptr) return std::get<fetch::Fetched>(outcome);
  const Error& error = shortfall->error;
  std::string hint = error.hint();
  if (is_package_index(wanted.file) || (is_system_package(wanted.file) && shortfall->is_absent)) {
    hint =
        "a package manager's repository changes in place: name a mirror that has the old files, or build "
        "with --learn to pin this step's packages afresh";
  } else if (shortfall->saw_other_bytes) {
    hint = fmt::format(
        "name a mirror that has the old file; or, if you trust the new one, delete the entry {} from the "
        "lock",
        lock::format_key(name));
  } else if (wanted.urls.empty()) {
    hint =
        "the lock keeps no URL's query or secret, so only its step can ask for it: run "
        "`wheelworks build --no-cache`, or name a mirror";
  }
  const char* trouble = shortfall->saw_other_bytes ? " gives other bytes than the lock pins" : "";
  throw Error(Fault::unreachable, fmt::format("{}{}: {}", name.request(), trouble, error.message()), hint);
}

std::string guess_content_type(const fs::path& path, const std::string& file) {
  std::string start(512, '\0');
  start.resize(File::for_reading(path).read(start.data(), start.size()));
  start = to_lower(trim(start));
  if (start.starts_with('<') && (contains(start, "html") || contains(start, "<a "))) return "text/html";
  return file.ends_with(".json") || start.starts_with("{\"") ? "application/json"
                                                             : "application/octet-stream";
}

std::string links_for_script(const std::string& header,
                             const std::function<std::optional<std::string>(const std::string&)>& rename) {
  // A link is <URL>, and then its parameters as far as a comma outside quotes.
  static const RE2 link(R"(<([^>]*)>((?:"[^"]*"|[^,"])*))", RE2::Latin1);
  static const RE2 is_paging(R"((?i)\brel\s*=\s*("[^"]*)?\b(next|prev|previous|first|last)\b)", RE2::Latin1);
  std::vector<std::string> links;
  std::string target;
  std::string parameters;
  for (re2::StringPiece rest(header); RE2::FindAndConsume(&rest, link, &target, &parameters);) {
    const std::optional<std::string> url = rename(target);
    if (url && (!contains(*url, "?") || RE2::PartialMatch(parameters, is_paging)))
      links.push_back('<' + *url + '>' + parameters);
  }
  return join(links, ", ");
}

}  // namespace ww::downloads
