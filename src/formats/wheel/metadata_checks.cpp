#include "formats/wheel/metadata_checks.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "formats/packaging/metadata.h"
#include "formats/packaging/requirement.h"

namespace ww::wheel {

bool is_unknown_version(std::string_view version) {
  return contains(to_lower(version), "unknown");
}

Findings check_version(const WheelName& name) {
  if (!is_unknown_version(name.version)) return {};
  return {guard_finding("unknown-version", "", "its version is unknown: the project found none",
                        "build it from a git checkout or from its sdist")};
}

Findings check_upload(const WheelFile& wheel) {
  Findings findings;
  const std::string& version = wheel.name().version;
  if (contains(version, "+") && !is_unknown_version(version)) {
    findings.push_back({.kind = "pypi",
                        .subject = version,
                        .message = fmt::format("PyPI refuses the local version {}", version),
                        .hint = "for a release, build a tagged commit with no uncommitted changes"});
  }
  for (const std::string& requirement :
       packaging::parse_metadata(wheel.read_info("METADATA")).requires_dist) {
    if (packaging::Requirement(requirement).url.empty()) continue;
    findings.push_back({.kind = "pypi",
                        .subject = requirement,
                        .message = fmt::format("PyPI refuses the dependency by URL `{}`", requirement),
                        .hint = "for a release, depend on a name and a version"});
  }
  return findings;
}

}  // namespace ww::wheel
