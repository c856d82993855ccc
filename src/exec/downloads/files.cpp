#include "exec/downloads/files.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "exec/downloads/package_managers.h"
#include "exec/proxy/handler.h"
#include "net/fetch/locations.h"

namespace ww::downloads {
namespace {

// A client gives up on a loop of redirects after 50 at most.
constexpr std::size_t longest_trail = 50;
// No error text is as long, and a failed step should not have to download so much again.
constexpr std::uint64_t surely_a_file = std::uint64_t{1} << 20U;

// A body that only the connection's end marks may have been cut.
bool is_surely_whole(const fetch::Fetched& fetched) {
  const http::Headers& headers = fetched.source.response.headers;
  const bool has_known_end = fetched.source.place.empty() || headers.contains("content-length") ||
                             headers.contains("transfer-encoding");
  return has_known_end && fetched.blob.size >= surely_a_file;
}

std::string file_name_in(const FileRequest& request) {
  return http::file_name_of(request.name.subject);
}

}  // namespace

Trail Files::trail_of(const proxy::IncomingRequest& request) {
  const std::string& url = request.url.without_login;
  const std::scoped_lock guard(mutex_);
  const auto found = redirects_.find(http::unescape_url(url));
  if (found == redirects_.end())
    return {FileRequest::from(request, recording_.identity_of(url), recording_.mask())};
  Redirect& redirect = found->second;
  ++redirect.times_followed;
  Trail trail{FileRequest::from(request, redirect.identity, recording_.mask())};
  if (redirect.hides_query) trail.front().url.clear();
  trail.insert(trail.end(), redirect.trail.begin(), redirect.trail.end());
  trail.resize(std::min(trail.size(), longest_trail));
  return trail;
}

void Files::throw_fault(const Trail& trail, const fetch::Shortfall& shortfall) const {
  const http::Response& response = shortfall.last.response;
  int status = response.status >= 400 && !http::means_not_found(response.status) ? response.status : 502;
  if (response.trouble == http::Trouble::not_public) status = 403;
  if (trail.size() > 1 && recording_.offered().entries.contains(trail[1].name)) {
    recording_.note(fmt::format("a pinned redirect leads there; to ask for that again, delete the entry {}",
                                lock::format_key(trail[1].name)));
  }
  throw DownloadFault(shortfall.error, status, trail.back().name.subject);
}

Trail Files::for_server(const Trail& trail, const Cancellation& cancel) {
  if (recording_.world().fetcher.settings().offline) return trail;
  return cookies_.with_values(trail, [&](const Trail& setter) {
    fetch::Wanted wanted = wanted_for(setter);
    wanted.is_answer = [](const fetch::PlaceResponse& from) {
      return from.response.status / 100 == 2 || from.response.status / 100 == 3;
    };
    const auto outcome = recording_.world().fetcher.try_fetch(wanted, {}, cancel);
    const auto* shortfall = std::get_if<fetch::Shortfall>(&outcome);
    if (shortfall == nullptr)
      return cookies_in(recording_.world(), setter.front(), std::get<fetch::Fetched>(outcome).source);
    // What the server says without its cookie must not be pinned.
    const int status = shortfall->last.response.status;
    if (!shortfall->is_absent && status != 401 && status / 100 != 2) throw Error(shortfall->error);
    return cookies_in(recording_.world(), setter.front(), shortfall->last);
  });
}

lock::Entry Files::learn(const Trail& trail, bool& is_sound, const Cancellation& cancel) {
  const std::string subject = trail.front().name.request();
  if (trail.front().url.empty()) {
    throw Error(Fault::input, fmt::format("the lock pins a redirect to {}, but not what is there", subject),
                fmt::format("delete the entry {} from the lock", lock::format_key(trail.at(1).name)));
  }
  const auto outcome = ask_upstream(recording_.world(), for_server(trail, cancel), recording_.mask(),
                                    recording_.bytes_left(), recording_.observer(), cancel);
  if (const auto* shortfall = std::get_if<fetch::Shortfall>(&outcome)) {
    if (shortfall->is_too_large) recording_.throw_too_large(subject);
    throw_fault(trail, *shortfall);
  }
  const auto& [response, fetched] = std::get<Learned>(outcome);
  cookies_.note_values(trail.front(), cookies_in(recording_.world(), trail.front(), fetched.source));
  if (fetched.rescued) recording_.note_rescue();
  if (!response.file) {
    recording_.note(fmt::format("{}: HTTP {}", subject, response.status));
    if (http::means_not_found(response.status) && is_system_package(file_name_in(trail.back())))
      missed_package_ = true;
    return response.entry();
  }
  recording_.charge(fetched.blob.size, subject);
  if (response.status == 202) {
    recording_.note(subject + ": HTTP 202, which is not pinned");
    proxy::Reply head = head_of(response);
    cookies_.note_given(trail, value_or(head.headers, "set-cookie"));
    throw InterimAnswer(proxy::reply_with_file(std::move(head), recording_.open(fetched.blob), {}));
  }
  recording_.note(fmt::format("pinned {} ({})", subject, format_size(fetched.blob.size)));
  if (fetched.by_name) {
    recording_.context_for(cancel).tell(
        fmt::format("{} was pinned from a mirror that knows only the name {}", subject, response.file->file));
  }
  is_sound = is_surely_whole(fetched) && !response.is_web_page();
  for (std::size_t hop = 1; hop < trail.size() && !response.is_web_page(); ++hop)
    recording_.note_sound_redirect(trail[hop].name);
  return response.entry();
}

lock::Entry Files::pin(const Trail& trail, bool& is_new, const Cancellation& cancel) {
  const FileRequest& request = trail.front();
  // A pin that records no request answers any for its URL. Its digest of the query has the secrets in it.
  const lock::Key of_url{.kind = lock::Kind::download,
                         .subject = recording_.mask().hide(fetch::url_identity(request.url))};
  const lock::Entry* bare = recording_.offered().find(of_url);
  const bool is_bare =
      bare != nullptr && bare->asked.empty() && recording_.offered().find(request.name) == nullptr;
  const bool keeps_key = is_bare && !recording_.world().may_ask();
  bool is_sound = false;
  const lock::Entry entry = recording_.pin(keeps_key ? of_url : request.name, cancel, [&] {
    is_new = !is_bare;
    return is_bare ? *bare : learn(trail, is_sound, cancel);
  });
  // Whether a URL may have a second answer is known only when the step ends: see changed_answers.h.
  const auto is_of_trail = [&](const auto& pin) {
    return std::ranges::any_of(trail, [&](const auto& hop) { return hop.name.subject == pin.first.subject; });
  };
  if (is_sound && std::ranges::none_of(recording_.offered().entries, is_of_trail)) {
    for (const FileRequest& hop : trail) recording_.confirm(hop.name);
  }
  return entry;
}

// The whole file is pinned, and ranges are cut from it. Only the server can say whether it would have.
bool Files::honours_range(const Trail& trail, const lock::PinnedResponse& pinned, const std::string& range,
                          const Cancellation& cancel) {
  if (pinned.asked.empty() || value_or(pinned.headers, "accept-ranges") == "bytes") return true;
  lock::Key name = trail.front().name;
  name.detail = join_names({name.detail, fmt::format("in part ({})", Digest::of(range).short_hex())}, " ");
  const lock::Entry entry = recording_.pin(name, cancel, [&] {
    fetch::Wanted wanted = wanted_again(for_server(trail, cancel), pinned.file.value_or(lock::PinnedFile{}));
    wanted.digest.reset();
    wanted.max_size = 0;
    wanted.headers["range"] = range;
    wanted.is_answer = [](const fetch::PlaceResponse& from) { return from.response.status / 100 == 2; };
    const auto outcome = recording_.world().fetcher.try_fetch(wanted, {}, cancel);
    const auto* shortfall = std::get_if<fetch::Shortfall>(&outcome);
    // A folder has no say, and so is not asked for its bytes.
    if (shortfall != nullptr && !shortfall->is_too_large && shortfall->last.response.status != 416)
      throw_fault(trail, *shortfall);
    const bool sent_all =
        shortfall == nullptr && std::get<fetch::Fetched>(outcome).source.response.status == 200;
    return lock::PinnedResponse{.asked = {"GET", "range"}, .status = sent_all ? 200 : 206}.entry();
  });
  return lock::PinnedResponse::status_of(entry) == 206;
}

// The server is asked for no cookie if the cache has the bytes. If it is down, a mirror may have them, and
// they are checked.
Trail Files::trail_to_fetch(Trail trail, const Digest& pinned, const Cancellation& cancel) {
  if (recording_.world().fetcher.store().blob_size(pinned)) return trail;
  catch_fault(Fault::unreachable, [&] { trail = for_server(trail, cancel); });
  return trail;
}

proxy::Reply Files::head_of(const lock::PinnedResponse& pinned) const {
  proxy::Reply reply{.status = pinned.status, .content_type = ""};
  for (const auto& [name, value] : pinned.headers)
    (name == "content-type" ? reply.content_type : reply.headers[name]) = recording_.mask().reveal(value);
  return reply;
}

std::string Files::links_of(const Trail& trail, const lock::PinnedResponse& pinned,
                            const Cancellation& cancel) {
  const lock::Key& name = trail.front().name;
  const Digest links = pinned.page.value_or(Digest{});
  const Trail asking = trail_to_fetch(trail, links, cancel);
  if (const auto page = find_page(recording_.world(), asking, pinned, recording_.mask(), cancel)) {
    if (!recording_.world().fetcher.store().blob_size(links))
      recording_.note_refusal(fmt::format("the Link header of {} is not the pinned one", name.request()));
    return page->location;
  }
  throw Error(Fault::unreachable, fmt::format("no place has the Link header of {} any more", name.request()),
              fmt::format("name a mirror made by `mirrors export`, or delete the entry {} from the lock",
                          lock::format_key(name)));
}

proxy::Reply Files::serve_file(const Trail& trail, const lock::PinnedResponse& pinned, http::Headers asked,
                               const Cancellation& cancel) {
  const lock::Key& name = trail.front().name;
  if (!pinned.file) {
    throw Error(Fault::input, fmt::format("the lock's entry {} is incomplete", lock::format_key(name)),
                "remove that entry from the lock, and run `wheelworks lock`");
  }
  if (is_package_index(file_name_in(trail.back()))) {
    const std::scoped_lock guard(mutex_);
    indexes_[pinned.file->sha256] = trail;
  }
  const Trail asking = trail_to_fetch(trail, pinned.file->sha256, cancel);
  const fetch::Fetched fetched = fetch_pinned_file(
      recording_.world(), name, wanted_again(asking, *pinned.file), recording_.observer(), cancel);
  if (fetched.rescued) recording_.note_rescue();
  if (!pinned.secret_places.empty())
    recording_.hide_earlier_secrets(pinned.secret_places, fetched.blob.digest);
  for (const FileRequest& request : trail) recording_.note_given(request.name.subject);
  if (asked.contains("range") && !honours_range(trail, pinned, asked.at("range"), cancel))
    asked.erase("range");
  const std::shared_ptr<File> file = recording_.open(fetched.blob);
  proxy::Reply head = head_of(pinned);
  if (pinned.page) head.headers["link"] = links_of(trail, pinned, cancel);
  if (pinned.asked.empty()) head.content_type = guess_content_type(file->name(), pinned.file->file);
  return proxy::reply_with_file(std::move(head), file, asked);
}

proxy::Reply Files::serve_page(const proxy::IncomingRequest& request, const Trail& trail,
                               const lock::PinnedResponse& pinned, const Cancellation& cancel) {
  const Trail asking = pinned.page ? trail_to_fetch(trail, *pinned.page, cancel) : trail;
  const std::optional<Page> page = find_page(recording_.world(), asking, pinned, recording_.mask(), cancel);
  proxy::Reply head = head_of(pinned);
  if (!pinned.leads_to.empty())
    head.headers["location"] = page ? page->location : recording_.mask().reveal(pinned.leads_to);
  const std::optional<http::Url> target =
      pinned.is_redirect() ? http::resolve_url(request.url.without_login, head.headers["location"])
                           : std::nullopt;
  proxy::Reply reply = proxy::reply_with_file(
      std::move(head), std::make_shared<File>(File::in_memory(page ? page->body : "")), {});
  if (!target) return reply;
  const std::scoped_lock guard(mutex_);
  Redirect& redirect = redirects_[http::unescape_url(target->canonical())];
  redirect.identity = pinned.leads_to.empty() ? recording_.identity_of(target->canonical()) : pinned.leads_to;
  redirect.hides_query = !page && contains(pinned.leads_to, "?");
  redirect.trail = trail;
  if (redirect.hides_query) ++redirect.times_incomplete;
  if (page || redirect.hides_query) return reply;
  // A HEAD request does not come to this.
  reply.body = [this, &redirect](const ByteSink&) {
    const std::scoped_lock sending(mutex_);
    ++redirect.times_incomplete;
  };
  return reply;
}

proxy::Reply Files::answer(const proxy::IncomingRequest& request, const Cancellation& cancel) {
  Trail trail = trail_of(request);
  FileRequest& asked = trail.front();
  if (!recording_.world().may_ask()) asked.name = key_in_replay(recording_.offered(), asked);
  bool is_new = false;
  const lock::Entry entry = pin(trail, is_new, cancel);
  const lock::PinnedResponse pinned = with_context("the lock's entry " + lock::format_key(asked.name),
                                                   [&] { return lock::PinnedResponse::from(entry); });
  proxy::Reply reply = pinned.status / 100 == 2 ? serve_file(trail, pinned, request.headers, cancel)
                                                : serve_page(request, trail, pinned, cancel);
  if (const auto cookies = reply.headers.find("set-cookie"); cookies != reply.headers.end())
    cookies_.note_given(trail, cookies->second);
  // A replay answers at once, so the script would take another path.
  if (is_new) reply.abandoned = [this, subject = asked.name.request()] { recording_.note_fault(subject); };
  return reply;
}

void Files::check_incomplete_redirects() const {
  for (const auto& [target, redirect] : redirects_) {
    if (redirect.times_followed >= redirect.times_incomplete) continue;
    const lock::Key& name = redirect.trail.front().name;
    recording_.fail(
        Error(Fault::unreachable,
              fmt::format("the script reads the redirect of {}, whose {} no place has any more",
                          name.request(), redirect.hides_query ? "query" : "body"),
              fmt::format("name a mirror made by `mirrors export`, or delete the entry {} from the lock",
                          lock::format_key(name))));
  }
}

std::set<std::string> Files::replaced_indexes(const Cancellation& cancel) const {
  std::set<std::string> urls;
  bool is_any_replaced = false;
  for (const auto& [digest, trail] : indexes_) {
    for (const FileRequest& request : trail) urls.insert(request.name.subject);
    if (is_any_replaced) continue;
    const auto today = recording_.world().fetcher.try_fetch(wanted_for({trail.back()}), {}, cancel);
    const auto* fetched = std::get_if<fetch::Fetched>(&today);
    is_any_replaced = fetched != nullptr && fetched->blob.digest != digest;
  }
  return is_any_replaced ? urls : std::set<std::string>{};
}

}  // namespace ww::downloads
