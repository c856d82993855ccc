#include "reporting/report/run.h"

#include <algorithm>
#include <csignal>

#include "core/base/lists.h"

namespace ww::report {

using engine::Status;

bool StepRecord::failed() const {
  return outcome.status == Status::failed || outcome.status == Status::unreachable ||
         outcome.status == Status::ignored;
}

const diagnose::Cause& StepRecord::cause_or_unknown() const {
  static const diagnose::Cause unknown;
  return cause ? *cause : unknown;
}

const RecipeRecord& Run::recipe(const std::string& name) const {
  static const RecipeRecord none;
  const auto found = std::ranges::find(recipes, name, [](const auto& each) { return each.info.name; });
  return found == recipes.end() ? none : *found;
}

std::vector<engine::StepInfo> Run::builds_of_other_recipes(const std::string& step) const {
  if (recipes.size() < 2) return {};
  std::map<std::string, const StepRecord*> unseen;
  for (const StepRecord& each : steps) unseen[each.info.name] = &each;
  std::vector<engine::StepInfo> found;
  for (std::vector<std::string> open{step}; !open.empty();) {
    const auto next = unseen.extract(open.back());
    open.pop_back();
    if (!next) continue;
    append(open, next.mapped()->needs);
    if (!contains(found, next.mapped()->info.recipe, &engine::StepInfo::recipe))
      found.push_back(next.mapped()->info);
  }
  if (!found.empty()) found.erase(found.begin());
  return found;
}

const StepRecord* Run::find_step(const std::string& name) const {
  const auto found = std::ranges::find(steps, name, [](const auto& each) { return each.info.name; });
  return found == steps.end() ? nullptr : &*found;
}

Steps Run::steps_where(const std::function<bool(const StepRecord&)>& is_wanted) const {
  Steps found;
  for (const StepRecord& step : steps) {
    if (is_wanted(step)) found.push_back(&step);
  }
  return found;
}

std::vector<std::string> Run::recipe_names() const {
  return transformed(recipes, [](const RecipeRecord& recipe) { return recipe.info.name; });
}

std::string_view Run::result() const {
  if (superseded()) return "superseded";
  if (end.exit_code > 128) return "cancelled";
  return end.exit_code == 0 ? "success" : "failure";
}

std::vector<std::string> Run::option_values(const std::string& name) const {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (i > 0 && arguments[i - 1] == name) values.push_back(arguments[i]);
    if (arguments[i].starts_with(name + "=")) values.push_back(arguments[i].substr(name.size() + 1));
  }
  return values;
}

std::string_view status_name(Status status) {
  return status_names.at(static_cast<std::size_t>(status));
}

int fatal_signal(const engine::Failure& failure) {
  if (failure.signal != 0) return failure.signal;
  return failure.exit_code > 128 && failure.exit_code < 128 + 32 ? failure.exit_code - 128 : 0;
}

bool was_told_to_stop(const engine::Failure& failure) {
  const int signal = fatal_signal(failure);
  return !failure.timed_out && (signal == SIGTERM || signal == SIGINT || signal == SIGHUP);
}

void RunRecorder::add(const engine::Event& event) {
  run_.seconds = std::max(run_.seconds, event.at);
  std::visit([this](const auto& body) { apply(body); }, event.body);
}

StepRecord& RunRecorder::step(const std::string& name) {
  const auto [place, added] = index_by_name_.try_emplace(name, run_.steps.size());
  if (added) run_.steps.push_back({.info = {.name = name, .recipe = name, .title = name}});
  return run_.steps[place->second];
}

void RunRecorder::apply(const engine::RunStarted& event) {
  run_.unix_millis = event.unix_millis;
  run_.version = event.version;
  run_.arguments = event.arguments;
  run_.report_dir = event.report_dir;
  run_.jobs = event.jobs;
  run_.date = event.date;
  run_.working_dir = event.working_dir;
  for (const engine::RecipeInfo& recipe : event.recipes) run_.recipes.push_back({.info = recipe});
}

void RunRecorder::apply(const engine::StepPlanned& event) {
  StepRecord& record = step(event.step.name);
  record.info = event.step;
  record.needs = event.needs;
  if (!record.finished) record.planned = run_.seconds;
}

void RunRecorder::apply(const engine::StepFinished& event) {
  StepRecord& record = step(event.step);
  // A step that ran while the lock was resolved is a cache hit in the final graph, but it did run.
  const bool repeated = record.passed() && event.outcome.status == Status::ok && !event.outcome.changed &&
                        event.outcome.key == record.outcome.key;
  if (repeated) return;
  record.outcome = event.outcome;
  record.finished = run_.seconds;
}

// `verify` runs a step twice, so the same notice may come twice.
void RunRecorder::apply(const engine::Notice& event) {
  if (noted_.emplace(event.step, event.text).second) run_.notes.push_back(event);
}

void RunRecorder::apply(const engine::InputsPinned& event) {
  for (RecipeRecord& recipe : run_.recipes) {
    if (recipe.info.name != event.recipe) continue;
    recipe.lock_text = event.lock_text;
    recipe.pins = event.pins;
  }
}

void RunRecorder::apply(const engine::RunFinished& event) {
  run_.end = event;
  const bool stopped = run_.was_stopped();
  if (stopped && event.failure && event.failure->fault == Fault::cancelled) run_.end.failure.reset();
  if (!stopped)
    std::erase_if(run_.steps, [](const StepRecord& step) { return !step.started && !step.finished; });
  index_by_name_.clear();
  for (StepRecord& record : run_.steps) {
    // Jenkins stops the children first, so a step may die of the signal before the run hears of it.
    if (stopped && record.failed() && record.outcome.failure && was_told_to_stop(*record.outcome.failure)) {
      record.outcome.status = Status::cancelled;
    }
    if (record.passed() && (record.outcome.attempts < 2 || record.outcome.rescued)) record.cause.reset();
    if (record.passed() && record.cause) {
      record.trend = {.state = Trend::State::flaky,
                      .text = "flaky: it failed, and then passed on a retry with the same inputs"};
    }
    if (record.outcome.status != Status::cancelled) continue;
    record.outcome.failure.reset();
    record.cause.reset();
  }
}

}  // namespace ww::report
