// Writes and reads report.json, which holds a whole run but its locks, so it is also what the history saves.
#include <re2/re2.h>

#include <array>
#include <cmath>

#include "core/base/text.h"
#include "core/base/units.h"
#include "reporting/report/folder.h"
#include "reporting/report/formats.h"
#include "reporting/report/json_text.h"
#include "reporting/report/summary.h"

namespace ww::report {
namespace {

constexpr int format_version = 1;

// The names of each enum's values, in their order. An empty one is written as null.
constexpr auto names_for(Fault /*type*/) {
  return std::array{"step", "input", "surroundings", "unreachable", "damaged-cache", "cancelled"};
}

constexpr auto names_for(engine::HostUse /*type*/) {
  return std::array{"", "reads", "writes"};
}

constexpr auto names_for(engine::Status /*type*/) {
  return status_names;
}

constexpr auto names_for(Trend::State /*type*/) {
  return trend_state_names;
}

constexpr auto names_for(ReleaseRow::Tests /*type*/) {
  return test_result_names;
}

template <class Value, class Type>
concept Is = std::same_as<std::remove_const_t<Value>, Type>;
template <class Value>
concept Optional = Is<Value, std::optional<typename Value::value_type>>;
template <class Value>
concept List = Is<Value, std::vector<typename Value::value_type>>;

// Each record has one list_fields(), which calls a JsonWriter or a JsonReader with each of its fields.
class JsonWriter {
 public:
  template <class Value>
  static Json write(const Value& value) {
    if constexpr (Is<Value, double>) {
      return std::round(value * 1e6) / 1e6;
    } else if constexpr (Is<Value, Digest>) {
      return value.hex();
    } else if constexpr (std::is_enum_v<Value>) {
      return text_or_null(names_for(value)[static_cast<std::size_t>(value)]);
    } else if constexpr (Optional<Value>) {
      return value ? write(*value) : Json();
    } else if constexpr (List<Value>) {
      Json list = Json::array();
      for (const auto& item : value) list.push_back(write(item));
      return list;
    } else if constexpr (std::is_aggregate_v<Value>) {
      JsonWriter writer;
      // An object copies its members when it grows, and a run may have many thousands of steps.
      writer.members_.reserve(32);
      list_fields(writer, value);
      return std::move(writer.members_);
    } else {
      return value;
    }
  }

  void operator()(const char* key, const auto& value) { derived(key, write(value)); }
  // An empty text is written as null. The field may be missing, as in the reports of earlier releases.
  void or_null(const char* key, const std::string& text) { derived(key, text_or_null(text)); }
  // The field follows from others, so it is written but not read.
  void derived(const char* key, Json value) { members_.emplace_back(key, std::move(value)); }

 private:
  static Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

  Json::object_t members_;
};

struct JsonReader {
  template <class Value>
  static void read(const Json& json, Value& value) {
    if constexpr (Is<Value, Digest>) {
      value = Digest::parse(json.get<std::string>()).value_or(Digest{});
    } else if constexpr (std::is_enum_v<Value>) {
      const auto names = names_for(value);
      const auto name = std::ranges::find_if(names, [&](const char* each) { return json == each; });
      if (name != names.end()) value = static_cast<Value>(name - names.begin());
    } else if constexpr (Optional<Value>) {
      if (!json.is_null()) read(json, value.emplace());
    } else if constexpr (List<Value>) {
      for (const Json& item : json) read(item, value.emplace_back());
    } else if constexpr (std::is_aggregate_v<Value>) {
      JsonReader reader{json};
      list_fields(reader, value);
    } else {
      json.get_to(value);
    }
  }

  void operator()(const char* key, auto& value) const { read(object.at(key), value); }
  void or_null(const char* key, std::string& text) const {
    if (object.contains(key) && !object.at(key).is_null()) read(object.at(key), text);
  }
  void derived(const char* /*key*/, const Json& /*value*/) const {}

  const Json& object;
};

void list_fields(auto& field, Is<engine::Failure> auto& failure) {
  field("fault", failure.fault);
  field("message", failure.message);
  field.or_null("hint", failure.hint);
  field("exit_code", failure.exit_code);
  field("signal", failure.signal);
  field("timed_out", failure.timed_out);
  field.or_null("guard", failure.guard);
}

void list_fields(auto& field, Is<diagnose::Excerpt> auto& excerpt) {
  field("first_line", excerpt.first_line);
  field("lines", excerpt.lines);
}

void list_fields(auto& field, Is<diagnose::Cause> auto& cause) {
  field("kind", cause.kind);
  field("line", cause.line);
  field("text", cause.text);
  field.or_null("hint", cause.hint);
  field("context", cause.context);
  field("tail", cause.tail);
  field("python_stack", cause.python_stack);
  field("native_stack", cause.native_stack);
}

void list_fields(auto& field, Is<engine::Placement> auto& placement) {
  field("node", placement.node);
  field("job", placement.job);
  field("queued_seconds", placement.queued_seconds);
}

void list_fields(auto& field, Is<Trend> auto& trend) {
  field("state", trend.state);
  field("text", trend.text);
  field("last_good_run", trend.last_good_run);
  field("failing_since", trend.failing_since);
  field("changes", trend.changes);
  field("commits", trend.commits);
  field.or_null("bisection", trend.bisection);
}

void list_fields(auto& field, Is<StepRecord> auto& step) {
  field("name", step.info.name);
  field("recipe", step.info.recipe);
  field.or_null("target", step.info.target);
  field("title", step.info.title);
  field("needs", step.needs);
  field("status", step.outcome.status);
  field("changed", step.outcome.changed);
  field("rescued", step.outcome.rescued);
  field("attempts", step.outcome.attempts);
  field("planned", step.planned);
  field("started", step.started);
  field("finished", step.finished);
  field("seconds", step.outcome.seconds);
  field("cpu_seconds", step.outcome.cpu_seconds);
  field("peak_memory", step.outcome.peak_memory);
  field("cluster", step.outcome.placement);
  field("key", step.outcome.key);
  field("output", step.outcome.output);
  field.or_null("not_hermetic", step.info.not_hermetic);
  field.or_null("quarantine", step.info.quarantine);
  field("has_shell", step.info.has_shell);
  field.or_null("emulated", step.info.emulated);
  field("host", step.info.host_use);
  field.or_null("log", step.outcome.log);
  field("failure", step.outcome.failure);
  field("cause", step.cause);
  field("trend", step.trend);
}

void list_fields(auto& field, Is<RecipeRecord> auto& recipe) {
  field("name", recipe.info.name);
  field("path", recipe.info.path);
  field("sha256", recipe.info.digest);
  field.derived("lock", recipe.lock_text.empty() ? Json() : Json(saved_lock_name(recipe.info.name)));
  field("pins", recipe.pins);
  field.or_null("change", recipe.change);
}

void list_fields(auto& field, Is<engine::LocationFailed> auto& failed) {
  field("step", failed.step);
  field("file", failed.file);
  field("location", failed.location);
  field("reason", failed.reason);
}

void list_fields(auto& field, Is<engine::Notice> auto& note) {
  field.or_null("step", note.step);
  field("text", note.text);
  field.or_null("warning", note.kind);
  field.or_null("subject", note.subject);
}

void list_fields(auto& field, Is<engine::FileDelivered> auto& file) {
  field("step", file.step);
  field("path", file.path);
  field("size", file.size);
  field("sha256", file.digest);
  field("exported", file.is_export);
}

void list_fields(auto& field, Is<ReleaseRow> auto& row) {
  field("recipe", row.recipe);
  field.or_null("python", row.python);
  field("platform", row.platform);
  field.or_null("wheel", row.wheel);
  field("tests", row.tests);
  field.or_null("package", row.package);
  field.or_null("version", row.version);
  field.or_null("origin", row.origin);
}

void list_fields(auto& field, Is<wheel::Difference> auto& difference) {
  field("kind", difference.kind);
  field.derived("loss", difference.is_loss());
  field("old", difference.old_wheel);
  field.or_null("new", difference.new_wheel);
  field("text", difference.text);
}

Json recap_json(const Run& run) {
  Json::object_t hosts;
  for (const auto& [host, tally] : tally_by_host(run)) {
    Json columns;
    for (const auto& [column, count] : tally.columns()) columns[std::string(column)] = count;
    hosts.emplace_back(host, std::move(columns));
  }
  return hosts;
}

void list_fields(auto& field, Is<Run> auto& run) {
  std::vector<std::string> path;
  for (const StepRecord* step : critical_path(run)) path.push_back(step->info.name);
  field.derived("format", format_version);
  field("wheelworks", run.version);
  field("run", run.number);
  field.derived("result", run.result());
  field("exit_code", run.end.exit_code);
  field("signal", run.end.signal);
  field("failure", run.end.failure);
  field.derived("started", format_utc(run.unix_millis / 1000, "%Y-%m-%dT%H:%M:%SZ"));
  field("started_unix_millis", run.unix_millis);
  field("seconds", run.seconds);
  field("arguments", run.arguments);
  field.or_null("working_dir", run.working_dir);
  field.or_null("date", run.date);
  field("jobs", run.jobs);
  field("report_dir", run.report_dir);
  field.derived("recap", recap_json(run));
  field.derived("critical_path", path);
  field("files", run.files);
  field("release", run.release);
  field("differences", run.differences);
  field("notes", run.notes);
  field("failed_locations", run.failed_locations);
  field("recipes", run.recipes);
  field("steps", run.steps);
}

const char* host_use_by_name(const std::string& name, bool has_shell) {
  if (has_shell) return name.ends_with("/upload") ? "writes" : "";
  if (RE2::PartialMatch(name, "(deliver|export|publish)[^/]*$")) return "writes";
  return contains(name, "/snapshot-") ? "reads" : "";
}

// Adds the fields that earlier releases did not write. Some follow from the words of those releases.
void upgrade_report(Json& json) {
  json.emplace("release", Json::array());
  json.emplace("differences", nullptr);
  for (Json& step : json.at("steps")) {
    if (!step.contains("host")) step["host"] = host_use_by_name(step.at("name"), step.at("has_shell"));
    step.emplace("cluster", nullptr);
    if (!step.at("trend").is_null()) step["trend"].emplace("commits", Json::array());
  }
  for (Json& note : json.at("notes")) {
    const std::string text = note.at("text");
    if (!note.contains("warning") && text.starts_with("warning: "))
      note.update({{"warning", "unnamed"}, {"subject", text}});
  }
  for (Json& file : json.at("files")) {
    if (!file.contains("exported"))
      file["exported"] = !RE2::PartialMatch(file.at("step").get<std::string>(), "/deliver|-deliver$");
  }
}

}  // namespace

std::string format_json(const Run& run) {
  return json_text(JsonWriter::write(run), 1);
}

Run parse_json(std::string_view text) try {
  Json json = Json::parse(text);
  if (json.at("format").get<int>() > format_version)
    throw Error(Fault::input, "a later version of wheelworks saved this run", "upgrade wheelworks");
  upgrade_report(json);
  Run run;
  JsonReader::read(json, run);
  return run;
} catch (const Json::exception& error) {
  throw Error(Fault::input, std::string("the saved run is damaged: ") + error.what());
}

std::string format_json(const diagnose::Cause& cause) {
  return json_text(JsonWriter::write(cause));
}

}  // namespace ww::report
