#include "pypi/markers.h"

#include <fmt/core.h>

#include "base/text.h"
#include "pypi/pip_helper.h"
#include "query/trees.h"

namespace ww::pypi {

MarkerVerdict judge_marker(image::StepFactory& factory, const image::Python& python,
                           const std::string& requirement) {
  const auto parts = split_once(requirement, ";");
  const std::string marker(parts ? trim(parts->second) : "");
  if (marker.empty()) return {.holds = true};
  const std::vector<std::string> arguments{
      fmt::format("--python=3.{}", python.minor), "--abi=" + python.abi(), "--release=" + python.release,
      "--machine=" + factory.image().platform().architecture, "--marker=" + marker};
  const auto judge = [arguments](const engine::StepContext& context) {
    const auto rows = run_pip_helper("judge_marker.py", context, context.store.temp_folder(), arguments);
    return query::answer(context.store, {.facts = {{"holds", rows.at(0).at(0)}}});
  };
  query::Planner& planner = factory.planner();
  const auto found = planner.ask(
      {.info = planner.info(factory.target(&python), "judge marker", "judge " + marker),
       .operation = engine::make_operation("judge marker", {{"question", join(arguments, "\n")}}, judge),
       .inputs = {{host_python_input, factory.image().host_python(python)}}});
  if (!found.answer) return {.pending = found.query};
  return {.holds = found.answer->facts.at("holds") == "True"};
}

}  // namespace ww::pypi
