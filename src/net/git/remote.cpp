#include "net/git/remote.h"

#include <fmt/core.h>

#include <cerrno>
#include <cmath>

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "net/http/addresses.h"
#include "net/http/hosts.h"
#include "net/http/url.h"

namespace ww::git {
namespace {

// Without the lines in which git quotes the server, such as those of an error page.
std::vector<std::string> own_lines(const std::string& output) {
  std::vector<std::string> lines = split_lines(replace_all(output, "\r", "\n"));
  std::erase_if(lines,
                [](const std::string& line) { return line.starts_with("remote: ") || trim(line).empty(); });
  return lines;
}

std::string first_complaint(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    for (const std::string_view mark : {"ssh: ", "fatal: ", "error: "}) {
      if (!line.starts_with(mark)) continue;
      const auto access =
          line.starts_with("fatal: unable to access") ? split_once(line, "': ") : std::nullopt;
      return access ? std::string(access->second) : line.substr(mark.size());
    }
  }
  return lines.empty() ? "git failed" : lines.back();
}

Cause cause_in(const std::string& complaint) {
  if (contains_any(complaint, {"Authentication failed", "could not read Username", "could not read Password",
                               "returned error: 401"}))
    return Cause::needs_login;
  if (complaint.starts_with("The requested URL returned error: 30")) return Cause::redirect;
  if (complaint.ends_with("does not appear to be a git repository")) return Cause::no_folder;
  const bool lacks_repository =
      (complaint.starts_with("repository '") && complaint.ends_with("' not found")) ||
      complaint.starts_with("The requested URL returned error: 410");
  // The last is the dumb protocol's, in which an HTTP error would have come first.
  const bool lacks_object =
      contains_any(complaint, {"not our ref ", "does not allow request for unadvertised object "}) ||
      complaint.starts_with("Unable to find ");
  return lacks_repository || lacks_object ? Cause::absent : Cause::fault;
}

// git is silent while it checks a large history, so its own speed limit is the one that finds a stall.
constexpr double fetch_patience = 10;

// Settings are passed as variables, where other users cannot see a secret.
void configure(Environment& env, const std::string& key, const std::string& value) {
  const std::uint64_t index = parse_unsigned(env["GIT_CONFIG_COUNT"]).value_or(0);
  env[fmt::format("GIT_CONFIG_KEY_{}", index)] = key;
  env[fmt::format("GIT_CONFIG_VALUE_{}", index)] = value;
  env["GIT_CONFIG_COUNT"] = std::to_string(index + 1);
}

// A setting for a URL beats a general one, so the user's own could otherwise undo ours.
void configure_for(Environment& env, const http::Url& url, const std::string& name,
                   const std::string& value) {
  configure(env, "http." + name, value);
  configure(env, fmt::format("http.{}.{}", url.without_login, name), value);
}

const std::string greeting_path = "/info/refs";

// The first URL that git asks for.
http::Url greeting_of(http::Url url) {
  url.without_login += greeting_path + "?service=git-upload-pack";
  return url;
}

}  // namespace

Failure read_failure(const CapturedProcess& failed) {
  using Kind = fetch::Miss::Kind;
  if (failed.ending == ProcessResult::Ending::stalled)
    return {{.kind = Kind::transient, .reason = "stalled"}};
  const std::vector<std::string> lines = own_lines(failed.error_output);
  std::string complaint = first_complaint(lines);
  const Cause cause = cause_in(complaint);
  const bool may_pass =
      contains_any(join(lines, "\n"),
                   {"error: 408", "error: 429", "error: 5", "early EOF", "RPC failed", "Connection reset",
                    "Connection refused", "Failed to connect", "Empty reply", "too slow", "timed out",
                    "ould not resolve", "transfer closed", "bytes missing", "unexpected disconnect"});
  if (may_pass && cause != Cause::needs_login)
    return {{.kind = Kind::transient, .reason = std::move(complaint)}};
  return {{.reason = std::move(complaint)}, cause};
}

void throw_if_disk_is_full(std::string_view complaint, const fs::path& repository) {
  for (const char* words : {"No space left on device", "Disk quota exceeded", "Out of diskspace"}) {
    if (!contains(join(own_lines(std::string(complaint)), "\n"), words)) continue;
    throw error_of_system(ENOSPC, fmt::format("cannot write to {}: {}", repository.native(), words));
  }
}

ProcessSpec git_command(const fs::path& repository, const std::vector<std::string>& arguments,
                        const Cancellation& cancel) {
  ProcessSpec spec = git_process(arguments, cancel);
  spec.cwd = repository;
  Environment& env = spec.env;
  env["GIT_DIR"] = repository;
  env["GIT_ALLOW_PROTOCOL"] = "http:https:ssh:git:file";
  configure(env, "core.hooksPath", "/dev/null");
  // A reflog would quote the URL of each fetch.
  configure(env, "core.logAllRefUpdates", "false");
  configure(env, "gc.autoDetach", "false");
  configure(env, "maintenance.autoDetach", "false");
  return spec;
}

void init_repository(const fs::path& folder, const Cancellation& cancel) {
  ProcessSpec spec = git_command(make_folders(folder), {"init", "--bare", "--template="}, cancel);
  // An older git would refuse the options that say so, and these variables beat the user's settings too.
  spec.env["GIT_DEFAULT_HASH"] = "sha1";
  spec.env["GIT_DEFAULT_REF_FORMAT"] = "files";
  const CapturedProcess made = capture_process(std::move(spec));
  if (!made.succeeded())
    throw Error(Fault::surroundings, fmt::format("git init: {}", trim(made.error_output)));
}

void remove_fetch_record(const fs::path& repository) {
  fs::remove(repository / "FETCH_HEAD");
}

std::vector<fetch::Holding> check_commit_holders(const fetch::Fetcher& fetcher,
                                                 const std::vector<std::string>& urls,
                                                 const std::string& commit, const Cancellation& cancel) {
  std::vector<fetch::Holding> holdings;
  for (const fetch::Location& location : git_locations(urls, fetcher.settings().mirrors)) {
    if (!fetch::why_ruled_out(location, fetcher.settings()).empty()) continue;
    const TempFolder repository = fetcher.store().temp_folder();
    init_repository(repository.path(), cancel);
    GitRemote remote(fetcher, repository.path(), location.address, cancel);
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

GitRemote::GitRemote(const fetch::Fetcher& fetcher, fs::path repository, std::string url,
                     const Cancellation& cancel, std::string authorization)
    : fetcher_(fetcher),
      repository_(std::move(repository)),
      given_url_(std::move(url)),
      authorization_(std::move(authorization)),
      cancel_(cancel) {
  const auto parsed = http::Url::parse(given_url_);
  if (authorization_.empty() && parsed && !parsed->user.empty())
    authorization_ = http::basic_authorization(parsed->user, parsed->password);
}

std::optional<fetch::Miss> GitRemote::list(const std::string& pattern, Refs& refs) {
  url_ = given_url_;
  std::optional<fetch::Miss> miss = list_here(pattern, refs);
  if (!miss || cause_ != Cause::redirect || !fetcher_.settings().http.private_urls) return miss;
  miss = follow_redirect(*miss);
  return miss ? miss : list_here(pattern, refs);
}

std::optional<fetch::Miss> GitRemote::list_here(const std::string& pattern, Refs& refs) {
  const auto url = http::Url::parse(url_);
  const Seconds patience = fetcher_.settings().http.idle_timeout;
  http::Hosts::Visit visit(fetcher_.client().hosts(), url ? url->origin() : url_, cancel_);
  cause_ = Cause::fault;
  if (!visit.given_up().empty()) return fetch::Miss{.reason = visit.given_up() + ", earlier in this run"};
  CapturedProcess listed;
  auto miss =
      run({"ls-remote", "--symref"}, pattern.empty() ? Arguments{} : Arguments{pattern}, patience, listed);
  refs = parse_refs(listed.output);
  if (cause_ != Cause::fault) visit.answered();
  if (miss &&
      (listed.ending == ProcessResult::Ending::stalled || contains(listed.error_output, "too slow"))) {
    miss->reason = "no answer within " + format_duration(patience);
    visit.unanswered(miss->reason, true);
    if (!visit.given_up().empty()) miss->kind = fetch::Miss::Kind::final;
  }
  return miss;
}

// For a script git may not follow a redirect, since it would go to any address. Our own client judges each
// hop, and git then starts again where they end.
std::optional<fetch::Miss> GitRemote::follow_redirect(fetch::Miss otherwise) {
  const auto url = http::Url::parse(url_);
  if (!url) return otherwise;
  http::OutgoingRequest request{.url = greeting_of(*url).without_login, .body_limit = 0};
  if (!authorization_.empty()) request.headers["authorization"] = authorization_;
  const http::Response response = fetcher_.client().send(request, cancel_);
  if (response.trouble != http::Trouble::none) {
    return fetch::Miss{.kind = response.transient() ? fetch::Miss::Kind::transient : fetch::Miss::Kind::final,
                       .reason = response.reason};
  }
  if (!response.url.ends_with(greeting_path))
    return fetch::Miss{.reason = fmt::format("redirected to {}, which is no repository", response.url)};
  url_ = response.url.substr(0, response.url.size() - greeting_path.size());
  return std::nullopt;
}

std::optional<fetch::Miss> GitRemote::fetch(const std::string& refspec) {
  return run_fetch({"--keep", "--prune", "--no-recurse-submodules", "--update-shallow"},
                   {refspec, "+refs/tags/*:refs/tags/*"});
}

std::optional<fetch::Miss> GitRemote::check_commit(const std::string& commit) {
  Refs head;
  if (auto miss = list("HEAD", head)) return miss;
  return run_fetch({"--depth=1", "--no-tags"}, {commit});
}

std::optional<fetch::Miss> GitRemote::run_fetch(const Arguments& options, const Arguments& refspecs) {
  Arguments arguments{"fetch", "--progress"};
  append(arguments, options);
  CapturedProcess fetched;
  auto miss = run(arguments, refspecs, fetcher_.settings().http.idle_timeout * fetch_patience, fetched);
  remove_fetch_record(repository_);
  if (miss) throw_if_disk_is_full(fetched.error_output, repository_);
  return miss;
}

std::optional<fetch::Miss> GitRemote::run(Arguments arguments, const Arguments& after_url, Seconds patience,
                                          CapturedProcess& done) {
  const auto url = http::Url::parse(url_);
  append(arguments, {"--", url ? url->without_login : url_});
  append(arguments, after_url);
  ProcessSpec spec = git_command(repository_, arguments, cancel_);
  cause_ = Cause::fault;
  if (url) {
    configure_http(spec.env, *url);
    if (auto refusal = confine_to_public(spec.env, *url)) return refusal;
  }
  spec.idle_timeout = patience;
  done = capture_process(std::move(spec));
  cause_ = Cause::absent;
  if (done.succeeded()) return std::nullopt;
  Failure failure = read_failure(done);
  cause_ = failure.cause;
  if (const auto query = split_once(url_, "?"))
    failure.miss.reason = replace_all(failure.miss.reason, fmt::format("?{}", query->second), "");
  return failure.miss;
}

void GitRemote::configure_http(Environment& env, const http::Url& url) const {
  const http::ClientSettings& settings = fetcher_.client().settings();
  configure(env, "http.lowSpeedLimit", "1");
  configure(env, "http.lowSpeedTime", fmt::format("{:.0f}", std::ceil(settings.idle_timeout.count())));
  if (const auto ca_file = http::chosen_ca_file(settings)) env.emplace("GIT_SSL_CAINFO", *ca_file);
  http::Headers headers = settings.credentials_for(greeting_of(url));
  if (!authorization_.empty() && url.origin() == http::Url::parse(given_url_).value_or(http::Url{}).origin())
    headers["authorization"] = authorization_;
  for (const auto& [name, value] : headers)
    configure(env, "http.extraHeader", fmt::format("{}: {}", name, value));
  // git would send those headers on to wherever it is redirected, and go to any address.
  if (!headers.empty() || settings.private_urls) configure_for(env, url, "followRedirects", "false");
}

// Holds git to the addresses that were judged, if any must be. Returns why it may not go there, or nothing.
std::optional<fetch::Miss> GitRemote::confine_to_public(Environment& env, const http::Url& url) const {
  if (!fetcher_.settings().http.must_be_public(greeting_of(url))) return {};
  const http::Lookup lookup = http::look_up(url, cancel_);
  if (lookup.addresses.empty()) {
    // The user's `insteadOf` may put a host of their choice in its place.
    const CapturedProcess rewritten = capture_process(
        git_command(repository_, {"ls-remote", "--get-url", "--", url.without_login}, cancel_));
    if (rewritten.succeeded() && !contains(to_lower(rewritten.output), url.host)) return {};
  }
  // A name that is unknown now may be resolved at the next try.
  const auto kind = lookup.addresses.empty() ? fetch::Miss::Kind::transient : fetch::Miss::Kind::final;
  if (!lookup.all_public) return fetch::Miss{.kind = kind, .reason = lookup.refusal()};
  if (!url.host.starts_with('['))
    configure_for(env, url, "curloptResolve",
                  fmt::format("{}:{}:{}", url.host, url.port, join(lookup.addresses, ",")));
  return {};
}

}  // namespace ww::git
