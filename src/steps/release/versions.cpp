#include "steps/release/versions.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "formats/packaging/requirement.h"
#include "formats/packaging/version.h"
#include "formats/wheel/finding.h"

namespace ww::release {

std::pair<std::string, std::string> project_and_version(const std::string& file) {
  std::vector<std::string> parts = split(file + '-', '-');
  // Older backends leave the dashes of a name in that of an sdist.
  if (const std::size_t dash = file.rfind('-'); file.ends_with(".tar.gz") && dash != std::string::npos)
    parts = {file.substr(0, dash), replace_all(file.substr(dash + 1), ".tar.gz", "")};
  const std::optional<packaging::Version> version = packaging::Version::parse(parts.at(1));
  return {packaging::normalize_project_name(parts.at(0)), version ? version->text() : parts.at(1)};
}

void require_one_version(const std::vector<std::string>& files) {
  std::map<std::string, std::map<std::string, std::string>> examples;  // by project and version
  for (const std::string& file : files) {
    const auto [project, version] = project_and_version(file);
    examples[project].try_emplace(version, file);
  }
  for (const auto& [project, by_version] : examples) {
    if (by_version.size() == 1) continue;
    const auto names = transformed(by_version, [](const auto& each) { return each.second; });
    throw wheel::refusal(
        "mixed-versions",
        fmt::format("mixed-versions: the files of {} have {} versions, so none is delivered: {}", project,
                    names.size(), list_some(names)),
        "take the version from the source or from a variable, and not from the clock or the Python")
        .about(Topic::policy);
  }
}

StepId plan_version_check(planner::Planner& planner, const std::vector<StepId>& files) {
  const auto check = [](const engine::StepContext& context) {
    std::vector<std::string> names;
    for (const auto& [input, digest] : context.inputs) {
      const store::Tree tree = context.input(input);
      for (const auto& [name, entry] : tree.entries()) {
        if (name.ends_with(".whl") || name.ends_with(".tar.gz")) names.push_back(name);
      }
    }
    require_one_version(names);
    return context.result_of({}, false);
  };
  engine::Step step{.info = planner.info("", "check-versions", "check versions"),
                    .operation = engine::make_operation("check versions", {}, check),
                    .awaits = files};
  for (const StepId file : files) step.inputs[planner.info_of(file).name] = file;
  return planner.add(std::move(step));
}

}  // namespace ww::release
