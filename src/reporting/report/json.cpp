#include "reporting/report/json.h"

#include <re2/re2.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/text.h"
#include "core/base/units.h"
#include "reporting/report/folder.h"
#include "reporting/report/summary.h"

namespace ww::report {
namespace {

using Json = nlohmann::ordered_json;
using Strings = std::vector<std::string>;
using engine::Status;

constexpr int format_version = 1;
constexpr std::array<std::string_view, 6> fault_names{"step",        "input",         "surroundings",
                                                      "unreachable", "damaged-cache", "cancelled"};

constexpr std::array<const char*, 3> host_use_names{"", "reads", "writes"};

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

double rounded(double seconds) {
  return std::round(seconds * 1e6) / 1e6;
}

Json write(double seconds) {
  return rounded(seconds);
}

Json write(std::int64_t number) {
  return number;
}

Json write(const Digest& digest) {
  return digest.hex();
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json write(const engine::Failure& failure) {
  return {{"fault", fault_names.at(static_cast<std::size_t>(failure.fault))},
          {"message", failure.message},
          {"hint", text_or_null(failure.hint)},
          {"exit_code", failure.exit_code},
          {"signal", failure.signal},
          {"timed_out", failure.timed_out},
          {"guard", text_or_null(failure.guard)}};
}

Json write(const diagnose::Excerpt& excerpt) {
  return {{"first_line", excerpt.first_line}, {"lines", excerpt.lines}};
}

Json write(const diagnose::Cause& cause) {
  return {{"kind", cause.kind},
          {"line", cause.line},
          {"text", cause.text},
          {"hint", text_or_null(cause.hint)},
          {"context", write(cause.context)},
          {"tail", write(cause.tail)},
          {"python_stack", cause.python_stack},
          {"native_stack", cause.native_stack}};
}

Json write(const engine::Placement& placement) {
  return {{"node", placement.node},
          {"job", placement.job},
          {"queued_seconds", rounded(placement.queued_seconds)}};
}

Json write(const Trend& trend);

template <class Value>
Json write(const std::optional<Value>& value) {
  return value ? write(*value) : Json();
}

Json write(const Trend& trend) {
  return {{"state", trend.state},
          {"text", trend.state + trend.detail},
          {"last_good_run", write(trend.last_good_run)},
          {"failing_since", write(trend.failing_since)},
          {"changes", trend.changes},
          {"commits", trend.commits},
          {"bisection", text_or_null(trend.bisection)}};
}

// Member by member: a braced list would copy each value, and a run may have many thousands of steps.
Json write(const StepRecord& step) {
  const engine::Outcome& outcome = step.outcome;
  Json json = Json::object();
  auto& members = json.get_ref<Json::object_t&>();
  members.reserve(27);
  members.emplace_back("name", step.info.name);
  members.emplace_back("recipe", step.info.recipe);
  members.emplace_back("target", text_or_null(step.info.target));
  members.emplace_back("title", step.info.title);
  members.emplace_back("needs", step.needs);
  members.emplace_back("status", status_name(outcome.status));
  members.emplace_back("changed", outcome.changed);
  members.emplace_back("rescued", outcome.rescued);
  members.emplace_back("attempts", outcome.attempts);
  members.emplace_back("planned", rounded(step.planned));
  members.emplace_back("started", write(step.started));
  members.emplace_back("finished", write(step.finished));
  members.emplace_back("seconds", rounded(outcome.seconds));
  members.emplace_back("cpu_seconds", rounded(outcome.cpu_seconds));
  members.emplace_back("peak_memory", outcome.peak_memory);
  members.emplace_back("cluster", write(outcome.placement));
  members.emplace_back("key", write(outcome.key));
  members.emplace_back("output", write(outcome.output));
  members.emplace_back("not_hermetic", text_or_null(step.info.not_hermetic));
  members.emplace_back("quarantine", text_or_null(step.info.quarantine));
  members.emplace_back("has_shell", step.info.has_shell);
  members.emplace_back("emulated", text_or_null(step.info.emulated));
  members.emplace_back("host", text_or_null(host_use_names.at(static_cast<std::size_t>(step.info.host_use))));
  members.emplace_back("log", text_or_null(outcome.log));
  members.emplace_back("failure", write(outcome.failure));
  members.emplace_back("cause", write(step.cause));
  members.emplace_back("trend", write(step.trend));
  return json;
}

Json write(const RecipeRecord& recipe) {
  Json pins = Json::object();
  for (const auto& [name, value] : recipe.pins) pins.get_ref<Json::object_t&>().emplace_back(name, value);
  return {{"name", recipe.info.name},
          {"path", recipe.info.path},
          {"sha256", recipe.info.digest.hex()},
          {"lock", recipe.lock_text.empty() ? Json() : Json(saved_lock_name(recipe.info.name))},
          {"pins", std::move(pins)},
          {"change", text_or_null(recipe.change)}};
}

Json write(const engine::LocationFailed& failed) {
  return {
      {"step", failed.step}, {"file", failed.file}, {"location", failed.location}, {"reason", failed.reason}};
}

Json write(const engine::Notice& note) {
  return {{"step", text_or_null(note.step)},
          {"text", note.text},
          {"warning", text_or_null(note.kind)},
          {"subject", text_or_null(note.subject)}};
}

Json write(const engine::FileDelivered& file) {
  return {{"step", file.step},
          {"path", file.path},
          {"size", file.size},
          {"sha256", file.digest.hex()},
          {"exported", file.is_export}};
}

template <class Value>
Json write_all(const std::vector<Value>& values) {
  Json list = Json::array();
  for (const Value& value : values) list.push_back(write(value));
  return list;
}

Json write_recap(const Run& run) {
  Json hosts = Json::object();
  for (const auto& [host, tally] : tally_by_host(run)) {
    Json columns;
    for (const auto& [column, count] : tally.columns()) columns[std::string(column)] = count;
    hosts.get_ref<Json::object_t&>().emplace_back(host, std::move(columns));
  }
  return hosts;
}

std::string text_at(const Json& json, const char* key) {
  return json.at(key).is_null() ? "" : json.at(key).get<std::string>();
}

// For a field that earlier releases did not write.
std::string text_if_present(const Json& json, const char* key) {
  return json.contains(key) ? text_at(json, key) : "";
}

template <class Value>
std::optional<Value> optional_at(const Json& json, const char* key) {
  return json.at(key).is_null() ? std::nullopt : std::optional(json.at(key).get<Value>());
}

std::optional<engine::Failure> read_failure(const Json& json) {
  if (json.is_null()) return std::nullopt;
  const auto* fault = std::find(fault_names.begin(), fault_names.end(), text_at(json, "fault"));
  return engine::Failure{
      fault == fault_names.end() ? Fault::step : static_cast<Fault>(fault - fault_names.begin()),
      text_at(json, "message"),
      text_at(json, "hint"),
      json.at("exit_code"),
      json.at("signal"),
      json.at("timed_out"),
      Topic::other,
      text_if_present(json, "guard")};
}

std::optional<diagnose::Cause> read_cause(const Json& json) {
  if (json.is_null()) return std::nullopt;
  const auto excerpt = [&](const char* key) {
    return diagnose::Excerpt{json.at(key).at("first_line"), json.at(key).at("lines").get<Strings>()};
  };
  return diagnose::Cause{text_at(json, "kind"),
                         json.at("line"),
                         text_at(json, "text"),
                         text_at(json, "hint"),
                         excerpt("context"),
                         excerpt("tail"),
                         json.at("python_stack").get<Strings>(),
                         json.at("native_stack").get<Strings>()};
}

std::optional<Trend> read_trend(const Json& json) {
  if (json.is_null()) return std::nullopt;
  const std::string state = text_at(json, "state");
  return Trend{state,
               text_at(json, "text").substr(state.size()),
               optional_at<std::int64_t>(json, "last_good_run"),
               optional_at<std::int64_t>(json, "failing_since"),
               json.at("changes").get<Strings>(),
               json.value("commits", Strings()),
               text_if_present(json, "bisection")};
}

std::optional<engine::Placement> read_placement(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return engine::Placement{text_at(json, "node"), text_at(json, "job"), json.at("queued_seconds")};
}

Status read_status(const std::string& name) {
  auto status = Status::ok;
  while (status != Status::cancelled && status_name(status) != name) {
    status = static_cast<Status>(static_cast<int>(status) + 1);
  }
  return status;
}

// Earlier releases had no field for what the next three functions read, so there it follows from their words.
engine::HostUse read_host_use(const Json& step) {
  using enum engine::HostUse;
  if (step.contains("host")) return step["host"].is_null() ? none : step["host"] == "reads" ? reads : writes;
  const std::string name = text_at(step, "name");
  if (step.at("has_shell")) return name.ends_with("/upload") ? writes : none;
  if (RE2::PartialMatch(name, "(deliver|export|publish)[^/]*$")) return writes;
  return contains(name, "/snapshot-") ? reads : none;
}

engine::Notice read_note(const Json& json) {
  const std::string text = text_at(json, "text");
  if (!json.contains("warning") && text.starts_with("warning: "))
    return {text_at(json, "step"), text, "unnamed", text};
  return {text_at(json, "step"), text, text_if_present(json, "warning"), text_if_present(json, "subject")};
}

bool read_is_export(const Json& file) {
  return file.value("exported", !RE2::PartialMatch(text_at(file, "step"), "/deliver|-deliver$"));
}

StepRecord read_step(const Json& json) {
  return {.info = {text_at(json, "name"), text_at(json, "recipe"), text_at(json, "target"),
                   text_at(json, "title"), text_at(json, "not_hermetic"), text_at(json, "quarantine"),
                   json.at("has_shell"), text_if_present(json, "emulated"), read_host_use(json)},
          .needs = json.at("needs").get<Strings>(),
          .planned = json.at("planned"),
          .started = optional_at<double>(json, "started"),
          .finished = optional_at<double>(json, "finished"),
          .outcome = {.status = read_status(text_at(json, "status")),
                      .changed = json.at("changed"),
                      .rescued = json.at("rescued"),
                      .attempts = json.at("attempts"),
                      .key = Digest::parse(text_at(json, "key")),
                      .output = Digest::parse(text_at(json, "output")),
                      .seconds = json.at("seconds"),
                      .cpu_seconds = json.at("cpu_seconds"),
                      .peak_memory = json.at("peak_memory"),
                      .log = text_at(json, "log"),
                      .failure = read_failure(json.at("failure")),
                      .placement = read_placement(json.value("cluster", Json()))},
          .cause = read_cause(json.at("cause")),
          .trend = read_trend(json.at("trend"))};
}

Run read_run(const Json& json) {
  Run run{.number = optional_at<std::int64_t>(json, "run"),
          .unix_millis = json.at("started_unix_millis"),
          .seconds = json.at("seconds"),
          .version = text_at(json, "wheelworks"),
          .arguments = json.at("arguments").get<Strings>(),
          .report_dir = text_at(json, "report_dir"),
          .jobs = json.at("jobs"),
          .date = text_if_present(json, "date"),
          .working_dir = text_if_present(json, "working_dir"),
          .end = {json.at("exit_code"), json.at("signal"), read_failure(json.at("failure"))}};
  const auto digest = [](const Json& it) { return Digest::parse(text_at(it, "sha256")).value_or(Digest{}); };
  for (const Json& it : json.at("recipes")) {
    run.recipes.push_back({.info = {text_at(it, "name"), text_at(it, "path"), digest(it)},
                           .pins = it.at("pins").get<std::map<std::string, std::string>>(),
                           .change = text_if_present(it, "change")});
  }
  for (const Json& it : json.at("steps")) run.steps.push_back(read_step(it));
  for (const Json& it : json.at("failed_locations")) {
    run.failed_locations.push_back(
        {text_at(it, "step"), text_at(it, "file"), text_at(it, "location"), text_at(it, "reason")});
  }
  for (const Json& it : json.at("notes")) run.notes.push_back(read_note(it));
  for (const Json& it : json.at("files")) {
    run.files.push_back(
        {text_at(it, "step"), text_at(it, "path"), it.at("size"), digest(it), read_is_export(it)});
  }
  return run;
}

}  // namespace

std::string format_json(const Run& run) {
  Strings path;
  for (const StepRecord* step : critical_path(run)) path.push_back(step->info.name);
  Json json{{"format", format_version},
            {"wheelworks", run.version},
            {"run", write(run.number)},
            {"result", run.result()},
            {"exit_code", run.end.exit_code},
            {"signal", run.end.signal},
            {"failure", write(run.end.failure)},
            {"started", format_utc(run.unix_millis / 1000, "%Y-%m-%dT%H:%M:%SZ")},
            {"started_unix_millis", run.unix_millis},
            {"seconds", rounded(run.seconds)},
            {"arguments", run.arguments},
            {"working_dir", text_or_null(run.working_dir)},
            {"date", text_or_null(run.date)},
            {"jobs", run.jobs},
            {"report_dir", run.report_dir},
            {"recap", write_recap(run)},
            {"critical_path", path},
            {"files", write_all(run.files)},
            {"notes", write_all(run.notes)},
            {"failed_locations", write_all(run.failed_locations)},
            {"recipes", write_all(run.recipes)},
            {"steps", nullptr}};
  json["steps"] = write_all(run.steps);
  return dump(json, 1) + "\n";
}

Run parse_json(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (json.at("format").get<int>() > format_version) {
      throw Error(Fault::input, "a later version of wheelworks saved this run", "upgrade wheelworks");
    }
    return read_run(json);
  } catch (const Json::exception& error) {
    throw Error(Fault::input, std::string("the saved run is damaged: ") + error.what());
  }
}

std::string format_json(const diagnose::Cause& cause) {
  return dump(write(cause), -1) + "\n";
}

}  // namespace ww::report
