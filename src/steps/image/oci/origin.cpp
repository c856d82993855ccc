#include "steps/image/oci/origin.h"

#include <re2/re2.h>

#include "core/base/text.h"

namespace ww::image {
namespace {

std::string address_of(const std::string& scheme, const std::string& host) {
  if (host.empty() || host == "docker.io" || host == "index.docker.io") return "https://registry-1.docker.io";
  if (!scheme.empty()) return scheme + host;
  const bool loopback = RE2::FullMatch(host, R"((localhost|127(\.\d+){3}|\[::1\])(:\d+)?)");
  return (loopback ? "http://" : "https://") + host;
}

std::optional<Origin> parse_reference(const std::string& text) {
  // The first part is a host only if it could not be a name: it has a dot or a port, or is localhost.
  const RE2 grammar(
      R"((https?://)?(?:(localhost|[\w-]+(?:\.[\w-]+)+|(?:[\w.-]+|\[[0-9a-f:]+\]):\d+)/)?)"
      R"(([a-z0-9][a-z0-9._-]*(?:/[a-z0-9][a-z0-9._-]*)*)(?::(\w[\w.-]*))?(?:@(sha256:[0-9a-f]{64}))?)");
  Origin origin{.reference = text};
  std::string scheme;
  std::string host;
  std::string digest;
  if (!RE2::FullMatch(text, grammar, &scheme, &host, &origin.repository, &origin.tag, &digest))
    return std::nullopt;
  if (!scheme.empty() && host.empty()) return std::nullopt;
  origin.address = address_of(scheme, host);
  if (origin.address == address_of("", "") && !contains(origin.repository, "/"))
    origin.repository.insert(0, "library/");
  if (!digest.empty()) origin.tag = digest;
  if (origin.tag.empty()) origin.tag = "latest";
  return origin;
}

}  // namespace

std::optional<Origin> Origin::parse(const std::string& text, const fs::path& folder) {
  const auto archive = [&](std::string_view path) {
    return Origin{.kind = Origin::Kind::archive, .path = (folder / path).lexically_normal()};
  };
  if (const auto parts = split_once(text, ":"); parts && !parts->second.empty()) {
    const auto& [transport, rest] = *parts;
    if (transport == "oci-archive" || transport == "docker-archive") return archive(rest);
    if (transport == "docker-daemon" || transport == "containers-storage") {
      if (rest.starts_with('-')) return std::nullopt;
      return Origin{.kind = transport == "docker-daemon" ? Origin::Kind::docker : Origin::Kind::podman,
                    .reference = std::string(rest)};
    }
  }
  if (text.ends_with(".tar") || text.ends_with(".tgz") || matches_glob("*.tar.*[zt2]", text))
    return archive(text);
  if (text.find_first_of("/:") == std::string::npos) return std::nullopt;
  return parse_reference(text);
}

std::string Origin::short_name() const {
  std::string name = path.empty() ? reference.substr(0, reference.find('@')) : path.filename().native();
  name = name.substr(name.rfind('/') + 1);
  RE2::GlobalReplace(&name, R"(:latest$|\.tar(\.\w+)?$|\.tgz$)", "");
  RE2::GlobalReplace(&name, R"([^\w.-])", "-");
  return name;
}

}  // namespace ww::image
