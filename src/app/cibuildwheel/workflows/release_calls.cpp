#include "app/cibuildwheel/workflows/release_calls.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "app/cibuildwheel/workflows/workflow_run.h"
#include "core/base/text.h"

namespace ww::cibuildwheel {
namespace {

// How much an event says of a run being a release, from least to most.
enum class Occasion : std::uint8_t { check, branch, by_hand, any_push, tag };

struct Trigger {
  Occasion occasion;
  Json github;
  Json inputs = Json::object();
  bool has_default_inputs = false;
};

Json github_context(const std::string& event, const std::string& ref, Json details = Json::object()) {
  const bool is_tag = ref.starts_with("refs/tags/");
  if (event == "push") details["ref"] = ref;
  if (event != "pull_request") details["pull_request"] = nullptr;
  if (event != "workflow_dispatch") details["inputs"] = nullptr;
  Json context{{"event_name", event}, {"ref", ref}, {"event", partly_known(std::move(details))}};
  if (!ref.starts_with("${{")) {
    context["ref_type"] = is_tag ? "tag" : "branch";
    context["ref_name"] = ref.substr(ref.find('/', ref.find('/') + 1) + 1);
    context["head_ref"] = context["base_ref"] = "";
  }
  return partly_known(std::move(context));
}

// How the workflow tells a version's tag: by its filter, or else by what it compares the ref with.
std::string start_of_tags(const yaml::Node& filter, const std::string& workflow) {
  std::vector<std::string> starts;
  for (const yaml::Node* pattern : filter.items.empty() ? std::vector{&filter} : filter.items) {
    if (std::string start; RE2::PartialMatch(pattern->text, R"(^([\w./-]+))", &start))
      starts.push_back(start);
  }
  re2::StringPiece rest(starts.empty() ? workflow.c_str() : "");
  for (std::string start; RE2::FindAndConsume(&rest, R"(refs/tags/([\w./-]+))", &start);)
    starts.push_back(start);
  const auto usual =
      std::ranges::find_if(starts, [](const std::string& each) { return each.starts_with('v'); });
  return starts.empty() ? "v" : usual == starts.end() ? starts.front() : *usual;
}

// The events that start the workflow, the likeliest for a release first.
std::vector<Trigger> triggers_of(const yaml::Node& root, const std::string& text) {
  const yaml::Node& on = child(root, "on");
  const auto has = [&](const std::string& event) {
    const auto is_it = [&](const yaml::Node* each) { return each->text == event; };
    return on.text == event || std::ranges::any_of(on.items, is_it) ||
           std::ranges::any_of(on.entries, is_it, &yaml::Node::KeyValue::key);
  };
  const auto filters = [&](const char* key) {
    return child(child(on, "push"), key).kind != yaml::Node::Kind::null;
  };
  // The rest of the tag must stay unknown, lest it get into a wheel.
  const std::string tag =
      "refs/tags/" + start_of_tags(child(child(on, "push"), "tags"), text) + "${{ the tag }}";
  const bool has_branches = filters("branches") || filters("branches-ignore");
  std::vector<Trigger> triggers;
  if (has("release")) triggers.push_back({Occasion::tag, github_context("release", tag)});
  if (has("push") && (filters("tags") || filters("tags-ignore") || !has_branches))
    triggers.push_back({filters("tags") ? Occasion::tag : Occasion::any_push, github_context("push", tag)});
  if (has("create")) triggers.push_back({Occasion::any_push, github_context("create", tag)});
  if (has("workflow_dispatch")) {
    recipe::ExpansionBudget budget;
    const Json none = partly_known();
    const Json defaults =
        inputs_with_defaults(child(child(on, "workflow_dispatch"), "inputs"), {}, {none, budget});
    // Whoever makes a release may have to tick a box for it.
    for (const Json& inputs : {defaults, none}) {
      Json as_text = inputs;
      for (Json& value : as_text) value = as_variable(value);
      triggers.push_back({Occasion::by_hand,
                          github_context("workflow_dispatch", unknown, {{"inputs", as_text}}), inputs,
                          !inputs.empty() && inputs == defaults});
    }
  }
  if (has("push") || on.kind == yaml::Node::Kind::null)
    triggers.push_back({Occasion::branch, github_context("push", "refs/heads/${{ the branch }}")});
  for (const char* event : {"workflow_run", "pull_request", "schedule"}) {
    if (has(event)) triggers.push_back({Occasion::check, github_context(event, unknown)});
  }
  return triggers;
}

// Higher for a likelier release, and 0 for a run that is none.
int rank_of(const WorkflowRun& run, Occasion occasion) {
  if (run.calls.empty() || (!run.publishes && occasion == Occasion::check)) return 0;
  const bool is_at_tag = occasion >= Occasion::any_push;
  const bool is_readable = !std::ranges::all_of(
      run.calls, [](const BuildCall& each) { return each.tool == BuildCall::Tool::hidden; });
  if (run.publishes && is_at_tag) return is_readable ? 9 : 8;
  if (occasion == Occasion::tag) return is_readable ? 7 : 6;
  if (run.publishes) return occasion == Occasion::by_hand ? 5 : 4;
  return contains(run.calls, true, &BuildCall::is_uploaded) ? 2 + (occasion == Occasion::branch ? 0 : 1) : 1;
}

std::pair<WorkflowRun, int> likeliest_run(const Repository& repository, const std::string& file,
                                          const std::vector<Trigger>& triggers) {
  WorkflowRun likeliest;
  int rank = 0;
  for (const Trigger& trigger : triggers) {
    if (likeliest.publishes && trigger.occasion != Occasion::tag) break;
    WorkflowRun run = run_workflow(repository, file, trigger.github, trigger.inputs);
    if (likeliest.publishes) {
      // Making a release pushes its tag too, so both events come.
      std::erase_if(run.calls, [&](const BuildCall& each) {
        return contains(likeliest.calls, each.job, &BuildCall::job);
      });
      if (run.publishes) append(likeliest.calls, run.calls);
    } else if (const int own_rank = rank_of(run, trigger.occasion); own_rank > rank) {
      for (BuildCall& call : run.calls) call.has_default_inputs = trigger.has_default_inputs;
      likeliest = std::move(run);
      rank = own_rank;
    }
  }
  return {std::move(likeliest), rank};
}

}  // namespace

std::vector<BuildCall> find_release_calls(const Repository& repository, Notes& notes) {
  std::vector<BuildCall> calls;
  int best_rank = 1;
  for (const std::string& file : repository.workflows) {
    if (!file.ends_with(".yml") && !file.ends_with(".yaml")) continue;
    const std::string text = to_lower(repository.read(file).value_or(""));
    const bool names_tool = contains_any(text, {"cibuildwheel", "maturin-action"});
    if (!names_tool && !contains_any(text, {"cibw_", "wheel", "./.github/", "/.github/workflows/"})) continue;
    const std::optional<yaml::Document> document = read_workflow(repository, file);
    if (!document) {
      if (names_tool)
        notes.guard("ignored-setting",
                    file + " builds wheels, but is not valid YAML, so its settings are unknown",
                    "correct it, or give `--config-file` to do without the workflows");
      continue;
    }
    const auto [likeliest, rank] = likeliest_run(repository, file, triggers_of(document->root(), text));
    if (rank > best_rank) calls.clear();
    if (rank >= best_rank) append(calls, likeliest.calls);
    best_rank = std::max(best_rank, rank);
  }
  // A job that keeps no wheel, beside one that does, only tests.
  const bool has_upload = contains(calls, true, &BuildCall::is_uploaded);
  for (const BuildCall& call : calls) {
    if (has_upload && !call.is_uploaded)
      notes.add(
          fmt::format("{} ({}) uploads no wheel, so it is no part of the release", call.file, call.job));
    if (call.has_default_inputs)
      notes.add(fmt::format("{} is started by hand, and its inputs have their defaults here", call.file));
  }
  if (has_upload) std::erase_if(calls, [](const BuildCall& each) { return !each.is_uploaded; });
  return calls;
}

}  // namespace ww::cibuildwheel
