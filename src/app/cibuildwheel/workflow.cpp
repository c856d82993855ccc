#include "app/cibuildwheel/workflow.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/yaml/document.h"

namespace ww::cibuildwheel {
namespace {

using yaml::Node;

const Node& child(const Node& node, std::string_view key) {
  static const Node absent;
  const auto found =
      std::ranges::find_if(node.entries, [&](const Node::KeyValue& each) { return each.key->text == key; });
  return found == node.entries.end() ? absent : *found->value;
}

bool runs_cibuildwheel(const Node& step) {
  static const RE2 command(R"((?m)(^|-m |run |uvx |&& )\s*cibuildwheel\b)");
  return to_lower(child(step, "uses").text).starts_with("pypa/cibuildwheel") ||
         RE2::PartialMatch(child(step, "run").text, command);
}

// Fills in each `${{ env.NAME }}` that is known. Other expressions stay as they are.
std::string fill_in(std::string_view text, const Environment& known, recipe::ExpansionBudget& budget) {
  static const RE2 use(R"(\$\{\{\s*env\.([\w-]+)\s*\}\})");
  std::string filled;
  const auto add = [&](std::string_view piece) {
    budget.spend_on_value(filled.size(), piece.size());
    filled += piece;
  };
  std::array<re2::StringPiece, 2> found;
  while (use.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, found.data(), found.size())) {
    const auto start = static_cast<std::size_t>(found[0].data() - text.data());
    const auto variable = known.find(std::string(found[1]));
    add(text.substr(0, start));
    add(variable == known.end() ? text.substr(start, found[0].size()) : variable->second);
    text.remove_prefix(start + found[0].size());
  }
  add(text);
  return filled;
}

// `levels` are the workflow, the job and the step.
Workflow settings_of(const std::string& file, const std::vector<const Node*>& levels,
                     recipe::ExpansionBudget& budget) {
  static const RE2 for_linux("CIBW_.*");
  static const RE2 for_others(".*_(ANDROID|IOS|MACOS|PYODIDE|WINDOWS)");
  Workflow workflow{.file = file, .config_file = child(child(*levels.back(), "with"), "config-file").text};
  if (contains(workflow.config_file, "${{")) workflow.config_file.clear();
  Environment all;
  for (const Node* level : levels) {
    for (const Node::KeyValue& entry : child(*level, "env").entries) {
      const std::string& name = entry.key->text;
      all[name] = with_context(fmt::format("{}:{}: {}", file, entry.key->where.line, name),
                               [&] { return fill_in(trim(entry.value->text), all, budget); });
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

std::optional<Workflow> read_workflow(const std::string& file, const Node& root,
                                      recipe::ExpansionBudget& budget) {
  for (const auto& [name, job] : child(root, "jobs").entries) {
    if (RE2::PartialMatch(child(*job, "runs-on").text, "(?i)^(macos|windows)")) continue;
    for (const Node* step : child(*job, "steps").items) {
      if (runs_cibuildwheel(*step)) return settings_of(file, {&root, job, step}, budget);
    }
  }
  return std::nullopt;
}

std::optional<yaml::Document> parse_workflow(const std::string& file, std::string text, Notes& notes) try {
  Diagnostics unheeded;
  return yaml::Document::parse(std::move(text), file, unheeded);
} catch (const Error&) {
  notes.add(file + " names cibuildwheel, but is not valid YAML, so its settings are unknown");
  return std::nullopt;
}

}  // namespace

std::optional<Workflow> find_workflow(const Files& files, Notes& notes, recipe::ExpansionBudget& budget) {
  for (const std::string& file : files.list(".github/workflows")) {
    std::string text =
        file.ends_with(".yml") || file.ends_with(".yaml") ? files.read_in_source(file).value_or("") : "";
    if (!contains(text, "cibuildwheel")) continue;
    const std::optional<yaml::Document> document = parse_workflow(file, std::move(text), notes);
    if (!document) continue;
    if (std::optional<Workflow> found = read_workflow(file, document->root(), budget)) return found;
  }
  return std::nullopt;
}

}  // namespace ww::cibuildwheel
