#include "formats/wheel/nightly.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/packaging/metadata.h"
#include "formats/packaging/requirement.h"
#include "formats/packaging/version.h"
#include "formats/wheel/checks.h"
#include "formats/wheel/output.h"

namespace ww::wheel {
namespace {

using packaging::Version;

Version nightly_of(Version version, const std::string& date) {
  version.dev = parse_unsigned(date);
  // PyPI refuses a local part, such as the commit that setuptools-scm adds. One that says "unknown" stays for
  // its guard to find.
  if (!is_unknown_version(version.local)) version.local.clear();
  return version;
}

// `specifier` is one such as ">=1.0", and `known` the version that the nightly is made from.
std::string follow_specifier(const std::string& specifier, const std::string& date,
                             const std::optional<Version>& known) {
  const std::string relation = specifier.substr(0, specifier.find_first_not_of("<>=!~"));
  const std::optional<Version> bound = Version::parse(specifier.substr(relation.size()));
  if (!bound || relation == "!=") return specifier;
  Version before = known.value_or(*bound);
  // A specifier without a local part takes no notice of one.
  if (bound->local.empty() && relation != "===") before.local.clear();
  Version nightly = nightly_of(before, date);
  if (!packaging::satisfies(before, specifier) || packaging::satisfies(nightly, specifier)) return specifier;

  if (relation == "~=") {
    nightly.release.resize(bound->release.size());
    return relation + nightly.text();
  }
  if (!relation.starts_with("==")) return relation.substr(0, 1) + '=' + nightly.text();
  if (known) return relation + nightly.text();
  // The pin may be on an earlier release, of which there is no nightly, so both are admitted.
  before.local.clear();
  return ">=" + std::min(before, nightly).text() + ",<=" + std::max(before, nightly).text();
}

}  // namespace

std::string follow_nightlies(const std::string& requirement, const std::string& date,
                             const NightlyProjects& projects) {
  const packaging::Requirement parts(requirement);
  const auto project = projects.find(parts.project);
  if (project == projects.end()) return requirement;
  std::vector<std::string> followed;
  for (const std::string& each : split(parts.specifiers, ','))
    followed.push_back(follow_specifier(std::string(trim(each)), date, Version::parse(project->second)));
  return std::string(requirement)
      .replace(requirement.find(parts.specifiers), parts.specifiers.size(), join(followed, ","));
}

void stamp_nightly(const fs::path& path, const std::string& date, NightlyProjects siblings,
                   const fs::path& folder, const zip::WriterOptions& options) {
  const WheelFile wheel(path);
  WheelName name = wheel.name();
  const std::optional<Version> version = Version::parse(name.version);
  if (!version)
    throw Error(Fault::step, path.filename().native() + " has no valid version to make a nightly one of");
  siblings[packaging::normalize_project_name(name.distribution)] = name.version;
  name.version = nightly_of(*version, date).text();

  std::string metadata = wheel.read_info("METADATA");
  const std::vector<std::string> requirements = packaging::field_values(metadata, "Requires-Dist");
  std::vector<std::string> followed = requirements;
  for (std::string& requirement : followed) requirement = follow_nightlies(requirement, date, siblings);
  if (followed != requirements) metadata = packaging::with_field(metadata, "Requires-Dist", followed);

  Output output(wheel, read_contents(wheel, options.threads));
  output.put_text(wheel.info_path("METADATA"), packaging::with_field(metadata, "Version", {name.version}));
  output.set_version(name.version);
  output.write(folder / name.file_name(), options);
}

}  // namespace ww::wheel
