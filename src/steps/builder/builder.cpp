#include "steps/builder/builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace ww::builder {

std::string Builder::target(const image::Python* python) const {
  return join_names({record, python == nullptr ? "" : python->tag(), architecture});
}

engine::StepInfo Builder::shared_info(const std::string& name, const std::string& title) const {
  return planner.info("", join_names({this->name(), name}),
                      this->name().empty() ? title : fmt::format("{} ({})", title, this->name()));
}

recipe::Variables Builder::variables(const image::Python* python,
                                     const std::optional<lock::PinnedCommit>& commit) const {
  namespace variable = recipe::variable;
  recipe::Variables variables{{variable::image, image.name()},
                              {variable::arch, image.platform().architecture}};
  if (python != nullptr) {
    variables[variable::python] = python->version();
    variables[variable::python_tag] = python->tag();
  }
  // Until the source is resolved any value will do: what uses it waits for the query, and is planned again.
  variables[variable::commit] = commit ? commit->id : "0";
  variables[variable::commit_date] = commit ? commit->date : "0";
  return variables;
}

std::vector<image::Python> listed_pythons(const Builder& builder,
                                          const std::vector<recipe::Located>& listed) {
  const std::vector<image::Python> available = builder.image.pythons();
  std::vector<image::Python> chosen = listed.empty() ? available : std::vector<image::Python>{};
  if (std::ranges::any_of(chosen, &image::Python::is_cpython))
    std::erase_if(chosen, std::not_fn(&image::Python::is_cpython));
  for (const recipe::Located& wanted : listed) {
    const auto found = std::ranges::find(available, wanted.text, &image::Python::version);
    if (found != available.end()) {
      chosen.push_back(*found);
      continue;
    }
    // What a pulled image holds is news to the recipe's author too, so there only that wheel fails.
    if (builder.image.is_pulled() && builder.variant.source &&
        contains(builder.variant.pythons, wanted.text, &recipe::Located::text)) {
      builder.planner.mark_python(wanted.text);
      continue;
    }
    const auto versions = transformed(available, &image::Python::version);
    builder.planner.diagnostics().add(
        wanted.where, fmt::format("the image {} has no Python {}", builder.image.name(), wanted.text),
        "it has " + (versions.empty() ? "none" : join(versions, ", ")));
  }
  for (const image::Python& python : chosen) builder.planner.mark_python(python.version());
  return chosen;
}

bool is_chosen(const Builder& builder, const image::Python& python) {
  return builder.only_pythons.empty() || contains(builder.only_pythons, python.version());
}

std::vector<image::Python> chosen_pythons(const Builder& builder,
                                          const std::vector<recipe::Located>& listed) {
  std::vector<image::Python> chosen = listed_pythons(builder, listed);
  std::erase_if(chosen, [&](const image::Python& python) { return !is_chosen(builder, python); });
  return chosen;
}

image::Python some_python(const Builder& builder) {
  std::vector<image::Python> candidates = chosen_pythons(builder, builder.variant.pythons);
  if (candidates.empty()) candidates = builder.image.pythons();
  if (candidates.empty()) {
    builder.planner.diagnostics().add(builder.variant.images.front().where,
                                      fmt::format("the image {} has no Python", builder.image.name()),
                                      "name its Pythons in an image file");
    builder.planner.diagnostics().throw_if_any();
  }
  // Without a list, the oldest ones may be ruled out by requires-python.
  return candidates.at(builder.variant.pythons.empty() ? candidates.size() / 2 : 0);
}

std::optional<image::Python> steady_choice(const std::vector<image::Python>& pythons) {
  const auto usual = std::ranges::find(pythons, "3.12", &image::Python::version);
  if (usual != pythons.end()) return *usual;
  return pythons.empty() ? std::nullopt : std::optional(pythons.front());
}

}  // namespace ww::builder
