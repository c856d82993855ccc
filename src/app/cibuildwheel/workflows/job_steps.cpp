#include "app/cibuildwheel/workflows/job_steps.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "app/cibuildwheel/shell.h"
#include "app/cibuildwheel/workflows/own_action.h"
#include "app/cibuildwheel/workflows/run_step.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::cibuildwheel {
namespace {

using yaml::Node;

struct Runner {
  std::string system = "Linux";
  std::string architecture = "x86_64";
};

// A runner that is unknown may be a Linux one, which is the only case that matters.
Runner runner_of(const Json& runs_on) {
  const std::string labels =
      replace_all(to_lower(runs_on.dump(-1, ' ', false, Json::error_handler_t::replace)), "_", "-");
  if (is_unknown(labels)) return {.architecture = unknown};
  Runner runner;
  if (RE2::PartialMatch(labels, R"(macos|\b(mac|osx|darwin)\b)")) runner.system = "macOS";
  if (RE2::PartialMatch(labels, R"(windows|\bwin\d*\b)")) runner.system = "Windows";
  if (RE2::PartialMatch(labels, R"(\barm(64)?\b|aarch64|graviton)")) runner.architecture = "aarch64";
  if (contains(labels, "riscv")) runner.architecture = "riscv64";
  RE2::PartialMatch(labels, "(ppc64le|s390x)", &runner.architecture);
  return runner;
}

Environment as_environment(const Json& object) {
  Environment variables;
  if (!object.is_object()) return variables;
  for (const auto& [name, value] : object.items()) variables[name] = as_variable(value);
  return variables;
}

bool has_setting(const Node& env) {
  return std::ranges::any_of(env.entries,
                             [](const Node::KeyValue& each) { return each.key->text.starts_with("CIBW_"); });
}

// Of `pypa/cibuildwheel@v3.2`, or of a commit with such a comment. "v3" is the newest release of 3.
std::string version_of_action(const Node& uses) {
  const std::vector<std::string> lines = split_lines(uses.where.source->content);
  const auto index = static_cast<std::size_t>(std::max(uses.where.line, 1) - 1);
  const std::string written = uses.text + ' ' + (index < lines.size() ? lines[index] : "");
  std::string version;
  if (RE2::PartialMatch(written, R"((?:@v|#\s*v?|#.*[\s=@]v)(\d+(?:\.\d+)?)(?:\.\d+\.?\w*)?(?:[\s"',}]|$))",
                        &version))
    return "==" + version + ".*";
  return RE2::PartialMatch(uses.text, "@[0-9a-f]{7,}$") ? "${{ " + uses.text + " }}" : "";
}

// Applies a pipeline such as `grep cp | jq -nRc '{"only": inputs, "os": "ubuntu-latest"}'`, by which projects
// make a matrix of their builds. Nothing if it may do more than that.
std::optional<Json> as_matrix(std::vector<std::string> builds, const ShellCall& call) {
  std::string key;
  for (const std::vector<std::string>& filter : call.filters) {
    const std::string options = join({filter.begin(), filter.end() - 1}, " ");
    if (RE2::FullMatch(options, "grep( -[vE]+)*") && key.empty()) {
      const RE2 pattern(contains(options, "E") ? filter.back() : replace_all(filter.back(), "\\|", "|"),
                        RE2::Quiet);
      if (!pattern.ok()) return std::nullopt;
      std::erase_if(builds, [&](const auto& each) {
        return RE2::PartialMatch(each, pattern) == contains(options, "v");
      });
    } else if (filter.front() == "jq" && !contains(filter.back(), "select")) {
      RE2::PartialMatch(filter.back(), R"re((\w+)"?\s*:\s*inputs\b)re", &key);
    } else if (key.empty() || filter.front() != "sed" || !contains(filter.back(), "ubuntu")) {
      return std::nullopt;
    }
  }
  if (key.empty()) return std::nullopt;
  return transformed(builds, [&](const std::string& each) { return partly_known({{key, each}}); });
}

class StepRunner {
 public:
  StepRunner(const JobPlace& place, Json contexts, recipe::ExpansionBudget& budget)
      : place_(place), contexts_(std::move(contexts)), budget_(budget), evaluator_(contexts_, budget) {
    runner_ = runner_of(evaluator_.value(child(place.job, "runs-on")));
    const std::map<std::string, std::string> names{{"x86_64", "X64"}, {"aarch64", "ARM64"}};
    contexts_["runner"] =
        partly_known({{"os", runner_.system}, {"arch", value_or(names, runner_.architecture, unknown)}});
    contexts_["steps"] = partly_known();
    add_variables(child(place.job, "env"), place.file, contexts_, budget);
  }

  WorkflowRun run(Json& outputs) {
    run_all(child(place_.job, "steps"), true);
    for (const auto& [name, value] : child(place_.job, "outputs").entries)
      outputs[name->text] = evaluator_.value(*value);
    if (runner_.system != "Linux") done_.calls.clear();
    return std::move(done_);
  }

 private:
  // `is_sure` is false if they may not run.
  void run_all(const Node& steps, bool is_sure) {
    for (const Node* step : steps.items) {
      constexpr std::size_t cost_of_a_step = 256;
      budget_.spend(cost_of_a_step);
      const Json job_variables = contexts_["env"];
      add_variables(child(*step, "env"), place_.file, contexts_, budget_);
      const std::optional<bool> runs = evaluator_.condition(child(*step, "if"));
      const std::size_t calls_before = done_.calls.size();
      Environment added;
      if (runs != false)
        added = child(*step, "uses").text.empty() ? run_script(*step) : run_action(*step, is_sure && runs);
      for (std::size_t index = calls_before; index < done_.calls.size() && !runs; ++index)
        done_.calls[index].doubts.push_back(doubt_about(child(*step, "if").text));
      contexts_["env"] = job_variables;
      for (const auto& [name, value] : added)
        contexts_["env"][name] = is_sure && runs ? value : "${{ " + child(*step, "if").text + " }}";
    }
  }

  BuildCall call_of(BuildCall::Tool tool) const {
    return {.tool = tool,
            .file = place_.file,
            .job = place_.name,
            .architecture = runner_.architecture,
            .variables = shell_variables(),
            .files = files_,
            .version = version_,
            .changes = changes_};
  }

  void add_call(BuildCall call) {
    has_call_ = has_call_ || !call.is_guess;
    const auto is_foreign = [&](const std::string& path) {
      return has_own_checkout_ && std::ranges::any_of(other_checkouts_, [&](const fs::path& other) {
               return (call.folder / path / "")
                   .lexically_normal()
                   .native()
                   .starts_with((other / "").native());
             });
    };
    if (is_foreign(".") || std::ranges::any_of(call.arguments, is_foreign)) return;
    if (!own_checkout_.empty()) {
      const RE2 start(R"((^|=)(?:\./)?)" + RE2::QuoteMeta(own_checkout_) + "(/|$)");
      std::string folder = call.folder;
      if (RE2::Replace(&folder, start, "./")) {
        call.folder = folder;
      } else {
        for (std::string& argument : call.arguments) RE2::Replace(&argument, start, R"(\1./)");
      }
    }
    if (place_.repository.is_wanted(call)) done_.calls.push_back(std::move(call));
  }

  BuildCall hidden_call(std::string_view command) const {
    BuildCall call = call_of(BuildCall::Tool::hidden);
    call.arguments = {std::string(trim(command))};
    return call;
  }

  // A step that is not understood is the build if its job uploads something and has no other.
  void suspect(std::string_view command, bool names_tool) {
    const bool has_settings = has_setting(child(place_.job, "env"));
    if (contains(command, "sdist") ||
        !(names_tool || has_settings || has_setting(child(place_.workflow, "env"))))
      return;
    suspected_ = hidden_call(command);
    suspected_->is_guess = !has_settings;
  }

  void note_upload(bool publishes) {
    if (auto call = std::exchange(suspected_, std::nullopt); call && !has_call_) add_call(std::move(*call));
    for (BuildCall& call : done_.calls) call.is_uploaded = true;
    done_.publishes = done_.publishes || publishes;
  }

  // These two return the variables that the step adds for later ones.
  Environment run_action(const Node& step, bool is_sure) {
    const Node& uses = child(step, "uses");
    const std::string action = to_lower(uses.text);
    const Json given = evaluator_.value(child(step, "with"));
    Environment inputs = as_environment(given);
    if (contains(action, "/cibuildwheel@")) {
      BuildCall call = call_of(BuildCall::Tool::cibuildwheel);
      call.version = version_of_action(uses);
      for (const std::string name : {"config-file", "only", "package-dir"}) {
        if (!inputs[name].empty())
          call.arguments.push_back((name == "package-dir" ? "" : "--" + name + '=') + inputs[name]);
      }
      add_call(std::move(call));
    } else if (contains(action, "/wheelworks@")) {
      for (BuildCall& call : calls_of_own_action(call_of(BuildCall::Tool::cibuildwheel), inputs))
        add_call(std::move(call));
    } else if (contains(action, "/maturin-action@")) {
      BuildCall call = call_of(BuildCall::Tool::maturin_action);
      call.folder = inputs["working-directory"];
      call.inputs = inputs;
      add_call(std::move(call));
      if (inputs["command"] == "publish" || inputs["command"] == "upload") note_upload(true);
    } else if (action.starts_with("dtolnay/rust-toolchain@")) {
      // Its branches are named after the toolchains.
      std::string name = inputs["toolchain"];
      if (name.empty() && !RE2::PartialMatch(action, R"(@(stable|beta|nightly|1\.[\d.]+)$)", &name))
        name = "stable";
      contexts_["steps"][child(step, "id").text] =
          partly_known({{"outputs", partly_known({{"name", name}})}});
    } else if (action.starts_with("./")) {
      return run_composite(uses.text, given, is_sure);
    } else if (action.starts_with("actions/checkout@")) {
      const bool is_own = inputs["repository"].empty() || is_unknown(inputs["repository"]);
      has_own_checkout_ = has_own_checkout_ || is_own;
      if (is_own) own_checkout_ = (fs::path(inputs["path"]) / "").lexically_normal().parent_path();
      if (!is_own && !inputs["path"].empty())
        other_checkouts_.push_back(fs::path(inputs["path"]).lexically_normal());
    } else if (contains_any(action, {"upload", "publish", "gh-release", "release-action"})) {
      note_upload(contains_any(action, {"pypi-publish", "release"}));
    } else if (contains(inputs["command"] + inputs["run"] + inputs["action"], "cibuildwheel")) {
      suspect(uses.text, true);
    } else if (contains_any(action, {"replace", "patch", "bump"}) ||
               (contains(action, "download-artifact") && !inputs["path"].empty() &&
                !contains_any(inputs["path"], {"dist", "wheel"}))) {
      changes_.push_back(uses.text);
      files_.clear();
    }
    return {};
  }

  Environment run_composite(const fs::path& folder, const Json& given, bool is_sure) {
    constexpr int deepest = 10;
    std::optional<yaml::Document> action = read_workflow(place_.repository, folder / "action.yml");
    if (!action) action = read_workflow(place_.repository, folder / "action.yaml");
    if (!action || depth_ == deepest) return {};
    const Json outer = contexts_;
    contexts_["inputs"] =
        as_environment(inputs_with_defaults(child(action->root(), "inputs"), given, evaluator_));
    ++depth_;
    run_all(child(child(action->root(), "runs"), "steps"), is_sure);
    --depth_;
    Environment added = as_environment(contexts_["env"]);
    std::erase_if(added,
                  [&](const auto& each) { return outer["env"].value(each.first, Json()) == each.second; });
    contexts_ = outer;
    return added;
  }

  // The step's own value, or else that of `defaults.run`.
  std::string setting_of(const Node& step, std::string_view key) const {
    std::string value = evaluator_.text(child(step, key));
    for (const Node* level : {&place_.job, &place_.workflow}) {
      if (value.empty() && depth_ == 0)
        value = evaluator_.text(child(child(child(*level, "defaults"), "run"), key));
    }
    return value;
  }

  Environment shell_variables() const {
    Environment variables = as_environment(contexts_["env"]);
    variables.merge(Environment{{"RUNNER_OS", runner_.system},
                                {"RUNNER_ARCH", contexts_["runner"]["arch"]},
                                {"CI", "true"},
                                {"GITHUB_ACTIONS", "true"}});
    for (const char* name : {"ref", "ref_type", "ref_name", "sha", "event_name"})
      variables["GITHUB_" + to_upper(name)] = contexts_["github"].value(name, unknown);
    return variables;
  }

  Environment run_script(const Node& step) {
    static const RE2 publishes(
        R"(\b(twine upload|maturin upload|gh release (upload|create)|(uv|hatch|poetry|flit|pdm) publish)\b)");
    const std::string script = evaluator_.text(child(step, "run"));
    const std::size_t calls_before = done_.calls.size();
    const bool is_shell = !contains_any(setting_of(step, "shell"), {"python", "node", "pwsh", "powershell"});
    ScriptEffects effects;
    if (is_shell)
      effects = follow_script(script, shell_variables(), files_, setting_of(step, "working-directory"),
                              place_.repository, budget_);
    if (!is_shell && contains(script, "GITHUB_ENV")) effects.variables = variables_named_in(script);
    note_version(effects);
    files_ = effects.files;

    std::optional<Json> listed;
    bool lists_all = true;
    for (const ShellCall& each : effects.calls) {
      BuildCall call = call_of(BuildCall::Tool::cibuildwheel);
      call.arguments = each.arguments;
      call.variables = each.variables;
      call.folder = each.folder;
      call.files = each.files;
      append(call.changes, effects.changes);
      if (std::erase(call.arguments, "--print-build-identifiers") == 0) {
        add_call(std::move(call));
      } else if (place_.repository.is_wanted(call)) {
        const auto builds = place_.repository.list_builds(call);
        const std::optional<Json> records = builds ? as_matrix(*builds, each) : std::nullopt;
        lists_all = lists_all && records;
        if (!listed) listed = Json::array();
        if (records) listed->insert(listed->end(), records->begin(), records->end());
      }
    }
    if (effects.calls.empty() && !contains(script, "GITHUB_") && has_setting(child(step, "env")))
      add_call(hidden_call(script));
    if (effects.calls.empty() && (!is_shell || !effects.changes.empty()))
      suspect(script,
              effects.may_build || contains(is_shell ? join(effects.changes, " ") : script, "cibuildwheel"));
    if (done_.calls.size() == calls_before) append(changes_, effects.changes);
    if (std::string edit; RE2::PartialMatch(script, R"(\b(wheel (?:tags|pack) .*|rm .*linux.*))", &edit)) {
      for (BuildCall& call : done_.calls)
        call.doubts.push_back(fmt::format("then runs `{}`, which wheelworks does not", edit));
    }
    if (RE2::PartialMatch(script, publishes)) note_upload(true);

    Json outputs = partly_known();
    for (const auto& [name, value] : effects.outputs)
      outputs[name] = is_unknown(value) && listed && lists_all ? *listed : Json(value);
    if (const std::string& id = child(step, "id").text; !id.empty())
      contexts_["steps"][id] = partly_known({{"outputs", outputs}});
    return effects.variables;
  }

  void note_version(const ScriptEffects& effects) {
    static const RE2 pin(
        R"re((?m)^cibuildwheel(?:\[.*\])? *([=<>~][^\s;\\]*)|^name = "cibuildwheel"\r?\nversion = "(.*)")re");
    for (const fs::path& file : effects.requirement_files) {
      std::string range;
      std::string exact;
      if (RE2::PartialMatch(place_.repository.read(file).value_or(""), pin, &range, &exact))
        version_ = range.empty() ? "==" + exact : range;
    }
    if (!effects.version.empty()) version_ = effects.version;
  }

  const JobPlace& place_;
  Json contexts_;
  recipe::ExpansionBudget& budget_;
  Evaluator evaluator_;
  Runner runner_;
  WorkflowRun done_;
  std::optional<BuildCall> suspected_;
  bool has_call_ = false;  // for any project or system
  bool has_own_checkout_ = false;
  std::string own_checkout_;  // its folder, unless that is the workspace itself
  std::vector<fs::path> other_checkouts_;
  std::string version_;               // of the cibuildwheel that the job has installed so far
  Environment files_;                 // as in BuildCall
  std::vector<std::string> changes_;  // as in BuildCall
  int depth_ = 0;                     // among composite actions
};

}  // namespace

WorkflowRun run_steps(const JobPlace& place, Json contexts, Json& outputs, recipe::ExpansionBudget& budget) {
  return StepRunner(place, std::move(contexts), budget).run(outputs);
}

void add_variables(const Node& env, const std::string& file, Json& contexts,
                   recipe::ExpansionBudget& budget) {
  const Evaluator evaluator(contexts, budget);
  if (env.kind == Node::Kind::scalar) {
    const Json all = evaluator.value(env);
    // Any setting may be among them, and this is the one that can do most.
    if (is_unknown_value(all)) contexts["env"]["CIBW_ENVIRONMENT"] = all;
    for (const auto& [name, value] : as_environment(all)) contexts["env"][name] = value;
  }
  // One entry does not see another of the same `env`.
  Json added = Json::object();
  for (const auto& [key, value] : env.entries) {
    const Node& node = *value;
    std::string text = with_context(fmt::format("{}:{}: {}", file, key->where.line, key->text),
                                    [&] { return evaluator.text(node); });
    added[key->text] = std::move(text);
  }
  contexts["env"].update(added);
}

}  // namespace ww::cibuildwheel
