#include "steps/requirements/markers.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "formats/packaging/requirement.h"
#include "steps/requirements/pip_helper.h"

namespace ww::requirements {

bool marker_holds(const InstallTarget& target, const std::string& requirement) {
  const std::string marker = packaging::Requirement(requirement).marker;
  if (marker.empty()) return true;
  const image::Python& python = target.python;
  const std::vector<std::string> arguments{"marker",
                                           fmt::format("--python=3.{}", python.minor),
                                           "--abi=" + python.abi(),
                                           "--release=" + python.release,
                                           "--machine=" + target.builder.image.platform().architecture,
                                           "--marker=" + marker};
  const auto judge = [arguments](const engine::StepContext& context) {
    const auto rows = run_pip_helper("index_client.py", context, context.store.temp_folder(), arguments);
    return planner::answer(context.store, {.facts = {{"holds", rows.at(0).at(0)}}});
  };
  planner::Planner& planner = target.builder.planner;
  const lock::Entry found = planner.ask(
      {.info = target.info("judge marker", "judge " + marker),
       .operation = engine::make_operation("judge marker", {{"question", join(arguments, "\n")}}, judge),
       .inputs = {{host_python_input, target.builder.image.host_python(python)}}});
  return found.facts.at("holds") == "True";
}

}  // namespace ww::requirements
