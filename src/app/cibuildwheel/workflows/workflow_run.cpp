#include "app/cibuildwheel/workflows/workflow_run.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <set>

#include "app/cibuildwheel/workflows/job_matrix.h"
#include "app/cibuildwheel/workflows/job_steps.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::cibuildwheel {
namespace {

std::vector<std::string> needs_of(const yaml::Node& job) {
  const yaml::Node& needs = child(job, "needs");
  if (needs.kind == yaml::Node::Kind::scalar) return {needs.text};
  return transformed(needs.items, [](const yaml::Node* each) { return each->text; });
}

class WorkflowRunner {
 public:
  WorkflowRunner(const Repository& repository, std::string file, const yaml::Node& root, Json contexts,
                 recipe::ExpansionBudget& budget, int depth)
      : repository_(repository),
        file_(std::move(file)),
        root_(root),
        contexts_(std::move(contexts)),
        budget_(budget),
        depth_(depth) {
    add_variables(child(root, "env"), file_, contexts_, budget_);
  }

  WorkflowRun run() {
    std::set<std::string> published;
    for (const auto& [name, job] : child(root_, "jobs").entries) {
      const JobRun& done = run_job(name->text);
      if (done.publishes) published.insert(done.closure.begin(), done.closure.end());
    }
    WorkflowRun all;
    WorkflowRun release{.publishes = !published.empty()};
    for (const auto& [name, job] : child(root_, "jobs").entries) {
      append(all.calls, jobs_.at(name->text).calls);
      if (published.contains(name->text)) append(release.calls, jobs_.at(name->text).calls);
    }
    // What a called workflow makes, its caller may publish.
    if (depth_ > 0) return {.calls = all.calls, .publishes = release.publishes};
    return release.calls.empty() && !all.calls.empty() ? all : release;
  }

 private:
  struct JobRun : WorkflowRun {
    bool is_skipped = false;
    Json outputs = partly_known();
    std::set<std::string> closure;  // the job, and all that it needs
  };

  const JobRun& run_job(const std::string& name) {
    constexpr std::size_t most_jobs = 1000;
    const auto [place, is_new] = jobs_.try_emplace(name);
    JobRun& done = place->second;
    if (!is_new) return done;
    if (jobs_.size() > most_jobs)
      throw Error(Fault::input, fmt::format("{} has more than {} jobs", file_, most_jobs));
    const yaml::Node& job = child(child(root_, "jobs"), name);
    done.closure = {name};
    Json contexts = contexts_;
    contexts["needs"] = Json::object();
    const bool ignores_needs = RE2::PartialMatch(child(job, "if").text, R"((always|cancelled|failure)\()");
    for (const std::string& need : needs_of(job)) {
      const JobRun& other = run_job(need);
      done.closure.insert(other.closure.begin(), other.closure.end());
      done.is_skipped = done.is_skipped || (other.is_skipped && !ignores_needs);
      contexts["needs"][need] = {{"result", other.is_skipped ? "skipped" : "success"},
                                 {"outputs", other.outputs}};
    }
    const Evaluator evaluator(contexts, budget_);
    // A condition that is unknown, as on the repository's name, is there to let a release through.
    const std::optional<bool> runs = evaluator.condition(child(job, "if"));
    done.is_skipped = done.is_skipped || runs == false;
    if (done.is_skipped) return done;
    const yaml::Node& strategy = child(job, "strategy");
    Json matrix =
        evaluator.value(strategy.kind == yaml::Node::Kind::scalar ? strategy : child(strategy, "matrix"));
    if (strategy.kind == yaml::Node::Kind::scalar && matrix.is_object())
      matrix = matrix.value("matrix", Json());
    std::vector<std::string> doubts;
    if (!runs && !contains_any(child(job, "if").text, {"github.repository", "needs."}))
      doubts.push_back(doubt_about(child(job, "if").text));
    if (matrix.is_object() &&
        is_unknown(matrix.value("exclude", Json()).dump(-1, ' ', false, Json::error_handler_t::replace)))
      doubts.emplace_back("may exclude some builds from its matrix, and here they are due");
    for (Json& combination :
         with_context(fmt::format("{}: {}", file_, name), [&] { return combinations_of(matrix); })) {
      constexpr std::size_t cost_of_a_job = 4096;
      budget_.spend(cost_of_a_job);
      contexts["matrix"] = std::move(combination);
      const WorkflowRun one =
          child(job, "uses").text.empty()
              ? run_steps({repository_, file_, name, root_, job}, contexts, done.outputs, budget_)
              : run_reused(name, job, evaluator);
      append(done.calls, one.calls);
      done.publishes = done.publishes || one.publishes;
    }
    for (BuildCall& call : done.calls) append(call.doubts, doubts);
    return done;
  }

  WorkflowRun run_reused(const std::string& name, const yaml::Node& job, const Evaluator& evaluator) {
    constexpr int deepest = 10;
    const std::string& uses = child(job, "uses").text;
    // A workflow may name its own repository.
    std::string path;
    RE2::FullMatch(uses, R"((?:\./|[^/]+/[^/]+/)(\.github/[^@]*).*)", &path);
    const std::optional<yaml::Document> document =
        depth_ < deepest && path != file_ ? read_workflow(repository_, path) : std::nullopt;
    if (!document ||
        (!uses.starts_with("./") && !contains(repository_.read(path).value_or(""), "workflow_call"))) {
      const auto has_input = [&](const char* part) {
        return std::ranges::any_of(child(job, "with").entries, [&](const auto& each) {
          return contains(to_lower(each.key->text), part);
        });
      };
      const bool builds = RE2::PartialMatch(uses, "(?i)wheel|maturin|openastronomy/.*/publish\\.") ||
                          has_input("cibw") || has_input("targets");
      if (!builds) return {.publishes = RE2::PartialMatch(uses, "(?i)publish|pypi")};
      return {.calls = {{.tool = BuildCall::Tool::hidden,
                         .file = file_,
                         .job = name,
                         .arguments = {uses},
                         .is_uploaded = true}}};
    }
    const yaml::Node& declared = child(child(child(document->root(), "on"), "workflow_call"), "inputs");
    Json contexts = partly_known({{"github", contexts_["github"]}, {"env", Json::object()}});
    contexts["inputs"] = inputs_with_defaults(declared, evaluator.value(child(job, "with")), evaluator);
    return WorkflowRunner(repository_, path, document->root(), std::move(contexts), budget_, depth_ + 1)
        .run();
  }

  const Repository& repository_;
  std::string file_;
  const yaml::Node& root_;
  Json contexts_;
  recipe::ExpansionBudget& budget_;
  int depth_;  // among workflows that call others
  std::map<std::string, JobRun> jobs_;
};

}  // namespace

std::optional<yaml::Document> read_workflow(const Repository& repository, const std::string& file) try {
  std::optional<std::string> text = repository.read(file);
  Diagnostics unheeded;
  return text ? std::optional(yaml::Document::parse(std::move(*text), file, unheeded)) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

WorkflowRun run_workflow(const Repository& repository, const std::string& file, const Json& github,
                         const Json& inputs) {
  const std::optional<yaml::Document> document = read_workflow(repository, file);
  if (!document) return {};
  recipe::ExpansionBudget budget;
  Json contexts = partly_known({{"github", github}, {"inputs", inputs}, {"env", Json::object()}});
  return WorkflowRunner(repository, file, document->root(), std::move(contexts), budget, 0).run();
}

Json inputs_with_defaults(const yaml::Node& declared, Json given, const Evaluator& evaluator) {
  if (!given.is_object()) given = Json::object();
  for (const auto& [name, input] : declared.entries) {
    const yaml::Node& fallback = child(*input, "default");
    const std::string& type = child(*input, "type").text;
    const std::vector<const yaml::Node*>& choices = child(*input, "options").items;
    Json value = type == "boolean"  ? Json(false)
                 : type == "number" ? Json(0)
                                    : Json(choices.empty() ? "" : choices.front()->text);
    if (child(*input, "required").text == "true") value = "${{ inputs." + name->text + " }}";
    if (fallback.kind != yaml::Node::Kind::null)
      value =
          type == "string" || type == "choice" ? Json(evaluator.text(fallback)) : evaluator.value(fallback);
    given.emplace(name->text, std::move(value));
  }
  return given;
}

}  // namespace ww::cibuildwheel
