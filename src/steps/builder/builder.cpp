#include "steps/builder/builder.h"

#include <fmt/core.h>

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

}  // namespace ww::builder
