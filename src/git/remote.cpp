#include "git/remote.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "git/reader.h"
#include "http/addresses.h"
#include "http/hosts.h"
#include "http/url.h"

namespace ww::git {
namespace {

// git is silent while it checks a large history, so its own speed limit is the one that finds a stall.
constexpr double fetch_patience = 10;

// Settings go by variable, where other users cannot see a secret.
void configure(Environment& env, const std::string& key, const std::string& value) {
  const std::uint64_t index = parse_unsigned(env["GIT_CONFIG_COUNT"]).value_or(0);
  env[fmt::format("GIT_CONFIG_KEY_{}", index)] = key;
  env[fmt::format("GIT_CONFIG_VALUE_{}", index)] = value;
  env["GIT_CONFIG_COUNT"] = std::to_string(index + 1);
}

void configure_http(Environment& env, const http::Url& url, const http::Settings& settings) {
  configure(env, "http.lowSpeedLimit", "1");
  configure(env, "http.lowSpeedTime", fmt::format("{:.0f}", std::ceil(settings.idle_timeout.count())));
  if (const auto ca_file = http::chosen_ca_file(settings)) env.emplace("GIT_SSL_CAINFO", *ca_file);
  http::Headers headers;
  if (!url.user.empty()) headers["authorization"] = http::basic_authorization(url.user, url.password);
  headers.merge(settings.credentials_for(url));
  for (const auto& [name, value] : headers)
    configure(env, "http.extraHeader", fmt::format("{}: {}", name, value));
  // git would send those headers on to wherever it is redirected.
  if (!headers.empty()) configure(env, "http.followRedirects", "false");
}

// Holds git to the addresses that were judged. Returns false if one is not public.
bool confine_to_public(Environment& env, const http::Url& url, const Cancellation& cancel) {
  const http::Lookup lookup = http::look_up(url, cancel);
  // A name that only a proxy knows must not turn into an address later: this one is reserved, and leads
  // nowhere.
  const std::string addresses = lookup.addresses.empty() ? "[100::1]" : join(lookup.addresses, ",");
  if (!url.host.starts_with('['))
    configure(env, "http.curloptResolve", fmt::format("{}:{}:{}", url.host, url.port, addresses));
  configure(env, "http.followRedirects", "false");
  return lookup.all_public;
}

template <std::size_t size>
bool mentions_any(const std::string& text, const std::array<const char*, size>& phrases) {
  return std::any_of(phrases.begin(), phrases.end(), [&](const char* part) { return contains(text, part); });
}

bool is_transient(const std::string& output) {
  return mentions_any(output, std::array{"error: 408", "error: 429", "error: 5", "early EOF", "RPC failed",
                                         "Connection reset", "Connection refused", "Failed to connect",
                                         "Empty reply", "too slow", "timed out", "ould not resolve"});
}

std::string first_complaint(const std::string& output) {
  std::string last = "git failed";
  for (const std::string& line : split_lines(replace_all(output, "\r", "\n"))) {
    for (const std::string_view mark : {"ssh: ", "fatal: ", "error: "}) {
      if (!line.starts_with(mark)) continue;
      const auto access =
          line.starts_with("fatal: unable to access") ? split_once(line, "': ") : std::nullopt;
      return access ? std::string(access->second) : line.substr(mark.size());
    }
    if (!trim(line).empty()) last = line;
  }
  return last;
}

}  // namespace

ProcessSpec git_command(const fs::path& repository, const std::vector<std::string>& arguments,
                        const Cancellation& cancel) {
  ProcessSpec spec = git_process(arguments, cancel);
  spec.cwd = repository;
  Environment& env = *spec.env;
  env["GIT_DIR"] = repository;
  env["GIT_ALLOW_PROTOCOL"] = "http:https:ssh:git:file";
  configure(env, "core.hooksPath", "/dev/null");
  configure(env, "gc.autoDetach", "false");
  configure(env, "maintenance.autoDetach", "false");
  return spec;
}

void init_repository(const fs::path& folder, const Cancellation& cancel) {
  const auto made =
      capture_process(git_command(make_folders(folder), {"init", "--bare", "--template="}, cancel));
  if (!made.succeeded())
    throw Error(Fault::surroundings, fmt::format("git init: {}", trim(made.error_output)));
}

std::vector<fetch::Holding> check_commit_holders(const fetch::Fetcher& fetcher,
                                                 const std::vector<std::string>& urls,
                                                 const std::string& commit, const Cancellation& cancel) {
  std::vector<fetch::Holding> holdings;
  for (const fetch::Location& location : git_locations(urls, fetcher.settings().mirrors)) {
    if (!fetch::why_ruled_out(location, fetcher.settings()).empty()) continue;
    const TempFolder repository = fetcher.store().temp_folder();
    init_repository(repository.path(), cancel);
    const GitRemote remote(fetcher, repository.path(), location.address, cancel);
    holdings.push_back(fetch::ask_place(
        http::redact(location.address), [&] { return remote.check_commit(commit); },
        fetcher.settings().retries, cancel));
  }
  return holdings;
}

std::vector<fetch::Location> git_locations(const std::vector<std::string>& urls,
                                           const fetch::Mirrors& mirrors) {
  std::vector<fetch::Location> locations = fetch::locations_of({.urls = urls}, mirrors);
  std::erase_if(locations,
                [](const fetch::Location& location) { return location.key != fetch::Location::Key::url; });
  return locations;
}

bool is_local_repository(const std::string& url) {
  return url.starts_with('/') || url.starts_with("file://");
}

std::optional<fetch::Miss> GitRemote::look_for(const std::string& ref, bool& found) const {
  std::string lines;
  std::optional<fetch::Miss> miss = list({"ls-remote"}, ref, lines);
  found = !lines.empty();
  return miss;
}

std::optional<fetch::Miss> GitRemote::find_head(std::string& head) const {
  std::string lines;
  std::optional<fetch::Miss> miss = list({"ls-remote", "--symref"}, "HEAD", lines);
  for (const std::string& line : split_lines(lines)) {
    if (head.empty() && line.ends_with("\tHEAD"))
      head = replace_all(line.substr(0, line.find('\t')), "ref: ", "");
  }
  return miss;
}

std::optional<fetch::Miss> GitRemote::list(std::vector<std::string> arguments, const std::string& ref,
                                           std::string& lines) const {
  const auto url = http::Url::parse(url_);
  http::Hosts::Visit visit(fetcher_.client().hosts(), url ? url->origin() : url_, cancel_);
  if (!visit.given_up().empty()) return fetch::Miss{.reason = visit.given_up() + ", earlier in this run"};
  const CapturedProcess listed = run(std::move(arguments), {ref}, fetcher_.settings().http.idle_timeout);
  lines = listed.output;
  if (listed.succeeded()) {
    visit.answered();
    return std::nullopt;
  }
  fetch::Miss miss = explain(listed);
  if (listed.ending == ProcessResult::Ending::stalled || contains(listed.error_output, "too slow")) {
    miss.reason = "no answer within " + format_duration(fetcher_.settings().http.idle_timeout);
    visit.unanswered(miss.reason, true);
    if (!visit.given_up().empty()) miss.kind = fetch::Miss::Kind::final;
  }
  return miss;
}

std::optional<fetch::Miss> GitRemote::fetch(const std::string& refspec) const {
  const CapturedProcess fetched =
      run({"fetch", "--progress", "--keep", "--prune", "--no-recurse-submodules", "--update-shallow"},
          {refspec, "+refs/tags/*:refs/tags/*"}, fetcher_.settings().http.idle_timeout * fetch_patience);
  if (fetched.succeeded()) return std::nullopt;
  if (contains(fetched.error_output, "No space left on device")) {
    throw Error(Fault::surroundings,
                fmt::format("cannot write to {}: No space left on device", repository_.native()),
                "free some space on that disk; `wheelworks cache gc` trims the cache");
  }
  return explain(fetched);
}

std::optional<fetch::Miss> GitRemote::check_commit(const std::string& commit) const {
  bool has_head = false;
  if (auto miss = look_for("HEAD", has_head)) return miss;
  const CapturedProcess fetched = run({"fetch", "--progress", "--depth=1", "--no-tags"}, {commit},
                                      fetcher_.settings().http.idle_timeout * fetch_patience);
  return fetched.succeeded() ? std::nullopt : std::optional(explain(fetched));
}

CapturedProcess GitRemote::run(std::vector<std::string> arguments, const std::vector<std::string>& after_url,
                               Seconds patience) const {
  const auto url = http::Url::parse(url_);
  arguments.insert(arguments.end(), {"--", url ? url->without_login : url_});
  arguments.insert(arguments.end(), after_url.begin(), after_url.end());
  ProcessSpec spec = git_command(repository_, arguments, cancel_);
  if (url && spec.env) configure_http(*spec.env, *url, fetcher_.client().settings());
  if (url && spec.env && fetcher_.settings().http.must_be_public(*url) &&
      !confine_to_public(*spec.env, *url, cancel_)) {
    return {{.exit_code = 1}, "", fmt::format("fatal: {}\n", http::not_public_reason)};
  }
  spec.idle_timeout = patience;
  return capture_process(std::move(spec));
}

fetch::Miss GitRemote::explain(const CapturedProcess& failed) const {
  if (failed.ending == ProcessResult::Ending::stalled)
    return {.kind = fetch::Miss::Kind::transient, .reason = "stalled"};
  std::string reason = first_complaint(failed.error_output);
  if (const auto query = split_once(url_, "?"))
    reason = replace_all(reason, fmt::format("?{}", query->second), "");
  return {.kind = is_transient(failed.error_output) ? fetch::Miss::Kind::transient : fetch::Miss::Kind::final,
          .reason = std::move(reason)};
}

}  // namespace ww::git
