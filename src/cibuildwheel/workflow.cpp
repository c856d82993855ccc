#include "cibuildwheel/workflow.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "yaml/document.h"

namespace ww::cibuildwheel {
namespace {

using yaml::Node;

const Node& child(const Node& node, std::string_view key) {
  static const Node absent;
  const auto found =
      std::ranges::find_if(node.entries, [&](const Node::Entry& each) { return each.key->text == key; });
  return found == node.entries.end() ? absent : *found->value;
}

bool runs_cibuildwheel(const Node& step) {
  static const RE2 command(R"((?m)(^|-m |run |uvx |&& )\s*cibuildwheel\b)");
  return to_lower(child(step, "uses").text).starts_with("pypa/cibuildwheel") ||
         RE2::PartialMatch(child(step, "run").text, command);
}

// `levels` are the workflow, the job and the step.
Workflow settings_of(const std::string& file, const std::vector<const Node*>& levels) {
  static const RE2 for_linux("CIBW_.*");
  static const RE2 for_others(".*_(ANDROID|IOS|MACOS|PYODIDE|WINDOWS)");
  Workflow workflow{.file = file, .config_file = child(child(*levels.back(), "with"), "config-file").text};
  if (contains(workflow.config_file, "${{")) workflow.config_file.clear();
  Environment all;
  for (const Node* level : levels) {
    for (const auto& [key, value] : child(*level, "env").entries) {
      std::string text(trim(value->text));
      for (const auto& [name, known] : all) text = replace_all(text, "${{ env." + name + " }}", known);
      all[key->text] = text;
    }
  }
  for (const auto& [name, value] : all) {
    const bool is_known = !contains(value, "${{");
    if (is_known) workflow.variables[name] = value;
    if (RE2::FullMatch(name, for_linux) && !RE2::FullMatch(name, for_others))
      (is_known ? workflow.settings : workflow.unresolved).push_back(name);
  }
  return workflow;
}

std::optional<Workflow> read_workflow(const std::string& file, std::string text, Notes& notes) try {
  Diagnostics unheeded;
  const auto document = yaml::Document::parse(std::move(text), file, unheeded);
  for (const auto& [name, job] : child(document.root(), "jobs").entries) {
    if (RE2::PartialMatch(child(*job, "runs-on").text, "(?i)^(macos|windows)")) continue;
    for (const Node* step : child(*job, "steps").items) {
      if (runs_cibuildwheel(*step)) return settings_of(file, {&document.root(), job, step});
    }
  }
  return std::nullopt;
} catch (const Error&) {
  notes.add(file + " names cibuildwheel, but is not valid YAML, so its settings are unknown");
  return std::nullopt;
}

}  // namespace

std::optional<Workflow> find_workflow(const Files& files, Notes& notes) {
  for (const std::string& file : files.list(".github/workflows")) {
    std::string text =
        file.ends_with(".yml") || file.ends_with(".yaml") ? files.read_in_source(file).value_or("") : "";
    if (!contains(text, "cibuildwheel")) continue;
    if (std::optional<Workflow> found = read_workflow(file, std::move(text), notes)) return found;
  }
  return std::nullopt;
}

}  // namespace ww::cibuildwheel
