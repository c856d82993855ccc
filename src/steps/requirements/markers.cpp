#include "steps/requirements/markers.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "exec/planner/trees.h"
#include "formats/packaging/requirement.h"
#include "steps/requirements/pip_helper.h"

namespace ww::requirements {

MarkerVerdict judge_marker(image::StepFactory& factory, const image::Python& python,
                           const std::string& requirement) {
  const std::string marker = packaging::Requirement(requirement).marker;
  if (marker.empty()) return {.holds = true};
  const std::vector<std::string> arguments{
      fmt::format("--python=3.{}", python.minor), "--abi=" + python.abi(), "--release=" + python.release,
      "--machine=" + factory.image().platform().architecture, "--marker=" + marker};
  const auto judge = [arguments](const engine::StepContext& context) {
    const auto rows = run_pip_helper("judge_marker.py", context, context.store.temp_folder(), arguments);
    return planner::answer(context.store, {.facts = {{"holds", rows.at(0).at(0)}}});
  };
  planner::Planner& planner = factory.planner();
  const auto found = planner.ask(
      {.info = planner.info(factory.target(&python), "judge marker", "judge " + marker),
       .operation = engine::make_operation("judge marker", {{"question", join(arguments, "\n")}}, judge),
       .inputs = {{host_python_input, factory.image().host_python(python)}}});
  if (!found.answer) return {.pending = found.query};
  return {.holds = found.answer->facts.at("holds") == "True"};
}

}  // namespace ww::requirements
