#include "net/http/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "core/base/bytes.h"
#include "core/base/host.h"
#include "core/base/log.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "net/http/addresses.h"
#include "net/http/exchange.h"
#include "net/http/netrc.h"
#include "net/http/url.h"

namespace ww::http {
namespace {

constexpr std::size_t most_redirects = 15;

// netrc names no scheme or port, so a redirect could otherwise lead a host's login to another service on it.
bool may_use_netrc(const std::vector<Url>& hops) {
  const Url& url = hops.back();
  if (url.scheme == "https" && url.port == "443") return true;
  const auto first_visit = std::ranges::find(hops, url.host, &Url::host);
  return first_visit->origin() == url.origin() && (url.scheme == "https" || hops.front().scheme == "http");
}

Response refusal(const std::string& url, std::string reason, Trouble trouble = Trouble::refused) {
  return {.url = redact(url), .trouble = trouble, .reason = std::move(reason)};
}

}  // namespace

// What is made on first use, and the connections that are not in use.
class Client::Pool {
 public:
  explicit Pool(const ClientSettings& settings) : settings_(settings) {}

  Answer ask(const OutgoingRequest& request, const std::vector<Url>& hops, const Cancellation& cancel) {
    const Url& url = hops.back();
    const bool must_be_public = settings_.must_be_public(url);
    std::set<std::string> proxies;
    if (must_be_public && needs_look_up(url)) {
      if (const Lookup lookup = look_up(url, cancel); !lookup.all_public)
        return {refusal(url.without_login, lookup.refusal(), Trouble::not_public)};
      proxies = proxy_endpoints(host_environment(), cancel);
    }
    Hosts::Visit visit(hosts_, url.origin(), cancel);
    if (!visit.given_up().empty())
      return {refusal(url.without_login, visit.given_up() + ", earlier in this run", Trouble::given_up)};
    std::call_once(started_, [&] {
      ca_file_ = chosen_ca_file(settings_).value_or(host_certificates().value_or(""));
      netrc_ = load_netrc();
    });
    const Hop hop{.url = url.without_login,
                  .headers = headers_for(request, hops),
                  .ca_file = ca_file_,
                  .must_be_public = must_be_public,
                  .proxies = std::move(proxies)};
    auto connection = take();
    Answer answer = exchange(*connection, request, hop, settings_, visit, cancel);
    log_debug(fmt::format("{}: {} {}", answer.response.url, answer.response.status, answer.response.reason));
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(connection));
    return answer;
  }

  Hosts& hosts() { return hosts_; }

 private:
  // Whether the host's name must be looked up before the request. Usually the new connection itself is
  // judged, which no second look-up can get around. But a proxy connects out of our sight, and a connection
  // may still be open from a path that is allowed.
  bool needs_look_up(const Url& url) const {
    const auto is_on_origin = [&](const UrlRange& range) { return range.origin == url.origin(); };
    return names_a_proxy(host_environment()) ||
           (settings_.private_urls && std::ranges::any_of(*settings_.private_urls, is_on_origin));
  }

  std::unique_ptr<Connection> take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<Connection>();
    auto connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }

  // Of the caller's header, a login in the URL, the settings and netrc, the first that applies is sent.
  Headers headers_for(const OutgoingRequest& request, const std::vector<Url>& hops) const {
    const Url& url = hops.back();
    const Url& first = hops.front();
    Headers headers = request.headers;
    if (url.origin() == first.origin()) headers.insert(request.logins.begin(), request.logins.end());
    if (url.origin() != first.origin()) headers.erase("authorization");
    for (const Url* login : {&url, &first}) {
      if (login->origin() != url.origin() || (login->user.empty() && login->password.empty())) continue;
      headers.emplace("authorization", basic_authorization(login->user, login->password));
    }
    if (Headers own = settings_.credentials_for(url); !own.empty()) {
      headers.merge(own);
    } else if (const auto login = netrc_.find(url.host); login != netrc_.end() && may_use_netrc(hops)) {
      headers.emplace("authorization", basic_authorization(login->second.user, login->second.password));
    }
    return headers;
  }

  const ClientSettings& settings_;
  Hosts hosts_;
  std::once_flag started_;
  std::string ca_file_;
  Netrc netrc_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

bool ClientSettings::must_be_public(const Url& url) const {
  return private_urls &&
         std::ranges::none_of(*private_urls, [&](const UrlRange& range) { return range.covers(url); });
}

Headers ClientSettings::credentials_for(const Url& url) const {
  // A range sorts after those that it lies in.
  const auto found = std::find_if(credentials.rbegin(), credentials.rend(),
                                  [&](const auto& each) { return each.first.covers(url); });
  return found == credentials.rend() ? Headers{} : found->second;
}

bool Response::transient() const {
  if (trouble != Trouble::none) return trouble == Trouble::interrupted;
  return status == 408 || status == 429 || status / 100 == 5;
}

Seconds Response::retry_after() const {
  const std::string value = header("retry-after");
  if (const auto seconds = parse_unsigned(value)) return Seconds(static_cast<double>(*seconds));
  return Seconds(std::max(0.0, std::difftime(parse_date(value).value_or(0), std::time(nullptr))));
}

Client::Client(ClientSettings settings)
    : settings_(std::move(settings)), pool_(std::make_unique<Pool>(settings_)) {}

Client::~Client() = default;

Hosts& Client::hosts() const {
  return pool_->hosts();
}

Response Client::send(const OutgoingRequest& request, const Cancellation& cancel) const {
  std::vector<Url> hops;
  for (std::string next = request.url; hops.size() <= most_redirects;) {
    const auto url = Url::parse(next);
    if (!url && hops.empty()) return refusal(next, "not a well-formed http or https URL");
    if (!url) return refusal(next, fmt::format("redirected to {}, which is not http or https", redact(next)));
    if (!hops.empty() && hops.back().scheme == "https" && url->scheme == "http" && !request.may_leave_tls) {
      return refusal(next, fmt::format("redirected from https to {}", redact(next)));
    }
    hops.push_back(*url);
    Answer answer = pool_->ask(request, hops, cancel);
    Response& response = answer.response;
    response.redirected = hops.size() > 1;
    if (answer.redirect.empty() || (request.follows && !request.follows(response))) {
      if (response.redirected && !response.ok()) response.reason += ", after a redirect to " + response.url;
      return std::move(response);
    }
    next = answer.redirect;
  }
  return refusal(request.url, fmt::format("a redirect loop (more than {} redirects)", most_redirects));
}

std::optional<std::string> chosen_ca_file(const ClientSettings& settings) {
  if (!settings.ca_file.empty()) return settings.ca_file.string();
  if (auto file = host_variable("SSL_CERT_FILE")) return file;
  return host_variable("CURL_CA_BUNDLE");
}

std::optional<std::time_t> parse_date(const std::string& text) {
  const std::time_t date = curl_getdate(text.c_str(), nullptr);
  return date < 0 ? std::nullopt : std::optional(date);
}

std::string basic_authorization(std::string_view user, std::string_view password) {
  return "Basic " + to_base64(fmt::format("{}:{}", user, password));
}

}  // namespace ww::http
