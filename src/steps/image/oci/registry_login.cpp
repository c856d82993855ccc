#include "steps/image/oci/registry_login.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "net/http/url.h"

namespace ww::image {
namespace {

using Json = nlohmann::json;

constexpr const char* docker_hub_key = "https://index.docker.io/v1/";

std::string text_at(const Json& object, const std::string& key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

std::vector<fs::path> login_files() {
  std::vector<fs::path> files;
  if (const auto file = host_variable("REGISTRY_AUTH_FILE")) files.emplace_back(*file);
  if (const auto folder = host_variable("XDG_RUNTIME_DIR"))
    files.push_back(fs::path(*folder) / "containers/auth.json");
  const auto docker_folder = host_variable("DOCKER_CONFIG");
  files.push_back((docker_folder ? fs::path(*docker_folder) : home_folder() / ".docker") / "config.json");
  return files;
}

// The files name a registry by its host, by a URL, or by one of Docker Hub's several names.
std::string registry_key(std::string name) {
  RE2::GlobalReplace(&name, R"(^https?://|(:443)?(/v[12])?/?$)", "");
  return name == "docker.io" || name.ends_with(".docker.io") ? docker_hub_key : to_lower(name);
}

std::optional<std::string> ask_helper(const std::string& helper, const std::string& key,
                                      const Cancellation& cancel) {
  const std::optional<fs::path> program = find_program("docker-credential-" + helper);
  if (!program) return std::nullopt;
  const CapturedProcess process = capture_process(
      {.argv = {*program, "get"}, .inputs = {{0, key}}, .timeout = Seconds(60), .cancel = &cancel});
  const Json answer = Json::parse(process.output, nullptr, false);
  if (!process.succeeded() || text_at(answer, "Secret").empty()) return std::nullopt;
  return http::basic_authorization(text_at(answer, "Username"), text_at(answer, "Secret"));
}

std::optional<std::string> login_in(const Json& settings, const std::string& key,
                                    const Cancellation& cancel) {
  std::string helper = text_at(settings.value("credHelpers", Json::object()), key);
  if (helper.empty()) helper = text_at(settings, "credsStore");
  if (!helper.empty()) {
    if (std::optional<std::string> login = ask_helper(helper, key, cancel)) return login;
  }
  const Json logins = settings.value("auths", Json::object());
  for (const auto& [name, entry] : logins.items()) {
    if (registry_key(name) == key && !text_at(entry, "auth").empty())
      return "Basic " + text_at(entry, "auth");
  }
  return std::nullopt;
}

std::optional<std::string> stored_login(const http::Url& registry, const Cancellation& cancel) {
  const std::string key =
      registry_key(registry.port == "80" ? registry.host : registry.host + ':' + registry.port);
  for (const fs::path& file : login_files()) {
    const Json settings = Json::parse(read_file_if_present(file).value_or("{}"), nullptr, false);
    if (!settings.is_object()) throw Error(Fault::unreachable, file.native() + " is not a JSON object");
    if (std::optional<std::string> login = login_in(settings, key, cancel)) return login;
  }
  return std::nullopt;
}

}  // namespace

Challenge Challenge::parse(const std::string& header) {
  Challenge challenge{.scheme = to_lower(header.substr(0, header.find(' ')))};
  re2::StringPiece rest(header);
  const RE2 parameter(R"re((\w+)=(?:"([^"]*)"|([^,\s]*)))re");
  std::string name;
  std::string quoted;
  std::string bare;
  while (RE2::FindAndConsume(&rest, parameter, &name, &quoted, &bare)) {
    challenge.parameters.try_emplace(to_lower(name), quoted + bare);
  }
  return challenge;
}

std::string RegistryLogin::token_for(const Challenge& challenge, const std::optional<std::string>& login,
                                     bool needs_tls) const {
  const auto realm = challenge.parameters.find("realm");
  if (realm == challenge.parameters.end())
    throw Error(Fault::unreachable, "it names no place to get a token");
  http::OutgoingRequest request{.url = realm->second};
  if (needs_tls && !request.url.starts_with("https://")) {
    throw Error(Fault::unreachable, "it asks for a login without TLS, at " + http::redact(request.url));
  }
  for (const auto& [name, value] : challenge.parameters) {
    if (name != "service" && name != "scope") continue;
    request.url += fmt::format("{}{}={}", contains(request.url, "?") ? '&' : '?', name, escape_url(value));
  }
  if (login) request.headers["authorization"] = *login;
  http::Response response = client_.send(request, cancel_);
  for (int retry = 1; retry <= 2 && response.transient() && !cancel_.wait_for(Seconds(retry)); ++retry) {
    response = client_.send(request, cancel_);
  }
  const Json answer = Json::parse(response.body, nullptr, false);
  for (const char* key : {"token", "access_token"}) {
    if (response.ok() && !text_at(answer, key).empty()) return text_at(answer, key);
  }
  throw Error(Fault::unreachable,
              fmt::format("no token from {}: {}; {}", response.url,
                          response.ok() ? "none in its answer" : response.reason,
                          login ? "check the stored login" : "`docker login` may be needed"));
}

std::optional<std::string> RegistryLogin::authorization(const std::string& url,
                                                        const http::Response* refusal) {
  const std::optional<http::Url> registry = http::Url::parse(url);
  if (!registry) return std::nullopt;
  const std::scoped_lock guard(mutex_);
  // A host that a blob was redirected to must not get to say where the registry's login is sent.
  const std::optional<http::Url> refuser = refusal != nullptr ? http::Url::parse(refusal->url) : std::nullopt;
  if (refuser && refuser->origin() == registry->origin()) {
    const Challenge challenge = Challenge::parse(refusal->header("www-authenticate"));
    const std::optional<std::string> login = stored_login(*registry, cancel_);
    if (challenge.scheme == "bearer") {
      by_origin_[registry->origin()] = "Bearer " + token_for(challenge, login, registry->scheme == "https");
    } else if (login) {
      by_origin_[registry->origin()] = *login;
    }
  }
  const auto known = by_origin_.find(registry->origin());
  return known == by_origin_.end() ? std::nullopt : std::optional(known->second);
}

}  // namespace ww::image
