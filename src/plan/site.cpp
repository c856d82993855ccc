#include "plan/site.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "image/part.h"

namespace ww::plan {

std::string join_names(const std::vector<std::string>& parts, std::string_view separator) {
  std::vector<std::string> present = parts;
  std::erase(present, "");
  return join(present, separator);
}

Site::Site(Scope& scope, const recipe::Variant& variant, std::unique_ptr<ImagePlan> image, std::string name)
    : scope_(scope), variant_(variant), image_(std::move(image)), name_(std::move(name)) {}

std::vector<PythonInfo> Site::pythons(const std::vector<recipe::Located>& listed) const {
  const std::vector<PythonInfo> available = image_->pythons();
  std::vector<PythonInfo> chosen = listed.empty() ? available : std::vector<PythonInfo>{};
  for (const recipe::Located& wanted : listed) {
    const auto found = std::find_if(available.begin(), available.end(),
                                    [&](const PythonInfo& python) { return python.version == wanted.text; });
    if (found != available.end()) {
      chosen.push_back(*found);
      continue;
    }
    std::vector<std::string> versions;
    versions.reserve(available.size());
    for (const PythonInfo& python : available) versions.push_back(python.version);
    scope_.diagnostics.add(wanted.where,
                           fmt::format("the image {} has no Python {}", image_->name(), wanted.text),
                           "it has " + (versions.empty() ? "none" : join(versions, ", ")));
  }
  const std::vector<std::string>& only = scope_.options.pythons;
  std::erase_if(chosen, [&](const PythonInfo& python) {
    scope_.pythons_offered.insert(python.version);
    return !only.empty() && std::find(only.begin(), only.end(), python.version) == only.end();
  });
  return chosen;
}

PythonInfo Site::some_python() const {
  std::vector<PythonInfo> candidates = pythons(variant_.pythons);
  if (candidates.empty()) candidates = image_->pythons();
  if (candidates.empty()) {
    scope_.diagnostics.add(variant_.images.front().where,
                           fmt::format("the image {} has no Python", image_->name()),
                           "name its Pythons in an image file");
    scope_.diagnostics.throw_if_any();
  }
  // Without a list, the oldest ones may be ruled out by requires-python.
  return candidates.at(variant_.pythons.empty() ? candidates.size() / 2 : 0);
}

std::string Site::target(const PythonInfo* python) const {
  return join_names({name_, python == nullptr ? "" : python->target});
}

engine::StepInfo Site::shared_info(const std::string& name, const std::string& title) const {
  return builder().info("", join_names({name_, name}),
                        name_.empty() ? title : fmt::format("{} ({})", title, name_));
}

recipe::Variables Site::variables(const PythonInfo* python,
                                  const std::optional<recipe::PinnedCommit>& commit) const {
  namespace variable = recipe::variable;
  recipe::Variables variables{{variable::image, image_->name()}, {variable::arch, image_->architecture()}};
  if (python != nullptr) {
    variables[variable::python] = python->version;
    variables[variable::python_tag] = python->target;
  }
  // Until the source is resolved any value will do: what uses it waits for the query, and is planned again.
  variables[variable::commit] = commit ? commit->id : "0";
  variables[variable::commit_date] = commit ? commit->date : "0";
  return variables;
}

const Runtime& Site::build_runtime(const PythonInfo* python, const std::vector<std::string>& more_tools) {
  const auto [slot, is_new] = build_runtimes_.try_emplace({target(python), more_tools});
  if (is_new) {
    std::vector<std::string> tools = variant_.tools;
    for (const std::string& tool : more_tools) {
      if (!image::names_package(tools, tool)) tools.push_back(tool);
    }
    slot->second = image_->for_building(python, tools);
  }
  return slot->second;
}

ScriptStep Site::building_step(engine::StepInfo info, const PythonInfo* python,
                               const std::vector<std::string>& more_tools) {
  ScriptStep step(std::move(info), build_runtime(python, more_tools), image_->architecture(), python);
  step.search_prefix();
  step.spec.cache_owner = cache_owner();
  return step;
}

ScriptStep Site::bare_step(engine::StepInfo info, const PythonInfo* python) {
  ScriptStep step(std::move(info), image_->for_testing(python), image_->architecture(), python);
  step.spec.cache_owner = cache_owner();
  return step;
}

std::string Site::cache_owner() const {
  return Digest::of((scope_.recipe.folder / "").lexically_normal().native()).short_hex();
}

}  // namespace ww::plan
