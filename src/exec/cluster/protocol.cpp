#include "exec/cluster/protocol.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/base/lines.h"
#include "core/base/text.h"
#include "core/base/version.h"

// Text that is not UTF-8 must arrive unchanged, so messages are CBOR, with their line ends escaped.
template <>
struct nlohmann::adl_serializer<ww::Digest> {
  static void to_json(json& value, const ww::Digest& digest) { value = digest.hex(); }
  static void from_json(const json& value, ww::Digest& digest) {
    digest = ww::Digest::parse(value.get<std::string>()).value_or(ww::Digest{});
  }
};

template <>
struct nlohmann::adl_serializer<ww::Seconds> {
  static void to_json(json& value, ww::Seconds seconds) { value = seconds.count(); }
  static void from_json(const json& value, ww::Seconds& seconds) {
    seconds = ww::Seconds(value.get<double>());
  }
};

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& value, const std::optional<Value>& maybe) {
    value = maybe ? json(*maybe) : json();
  }
  static void from_json(const json& value, std::optional<Value>& maybe) {
    maybe = value.is_null() ? std::nullopt : std::optional(value.get<Value>());
  }
};

template <>
struct nlohmann::adl_serializer<ww::downloads::StepPins> {
  static void to_json(json& value, const ww::downloads::StepPins& pins) {
    value = ww::lock::format_lock(pins.offered);
  }
  static void from_json(const json& value, ww::downloads::StepPins& pins) {
    pins = {.offered = ww::lock::parse_lock(value.get<std::string>(), "the job's pins"),
            .of_recipe = std::make_shared<ww::lock::DownloadPins>()};
  }
};

namespace ww::script {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputMount, input, target, writable)

void to_json(nlohmann::json& json, const ScriptSpec& spec) {
  for_each_member(spec,
                  [&](const char* label, const auto& member, bool /*is_in_key*/) { json[label] = member; });
}

void from_json(const nlohmann::json& json, ScriptSpec& spec) {
  for_each_member(
      spec, [&](const char* label, auto& member, bool /*is_in_key*/) { json.at(label).get_to(member); });
}
}  // namespace ww::script

namespace ww::engine {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, kind, subject, text)
// A failure's `needs` do not travel: the run's own side finds them, from the result's findings and the log.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, fault, message, hint, exit_code, signal, timed_out, topic, guard,
                                   guard_line, output)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result, output, failure, changed, rescued, warnings, findings, reusable,
                                   cpu_seconds, peak_memory, unused)
}  // namespace ww::engine

namespace ww::cluster {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, step, recipe, spec, inputs, key, cpus, last_attempt, is_test)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Arrived, node, job_id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LogPiece, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MissingInputs, trees)

namespace {

using Json = nlohmann::json;

constexpr std::string_view line_mark = "wheelworks ";

std::string to_line(const Json& message) {
  std::string bytes;
  Json::to_cbor(message, bytes);
  return std::string(line_mark) + replace_all(replace_all(bytes, "%", "%p"), "\n", "%n") + "\n";
}

Json from_line(std::string_view line) {
  line.remove_prefix(std::min(line.size(), line_mark.size()));
  return Json::from_cbor(replace_all(replace_all(line, "%n", "\n"), "%p", "%"));
}

std::optional<Reply> parse_reply(std::string_view line) {
  if (!line.starts_with(line_mark)) return std::nullopt;
  try {
    const Json message = from_line(line);
    const Json& body = message.at(1);
    const auto kind = message.at(0).get<std::size_t>();
    if (kind == Reply(Arrived{}).index()) return body.get<Arrived>();
    if (kind == Reply(LogPiece{}).index()) return body.get<LogPiece>();
    if (kind == Reply(MissingInputs{}).index()) return body.get<MissingInputs>();
    return body.get<engine::Result>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string format_job(const Job& job) {
  return to_line(Json::array({code_version(), job}));
}

Job parse_job(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  try {
    const Json message = from_line(line);
    const auto version = message.at(0).get<std::string>();
    if (version == code_version()) return message.at(1).get<Job>();
    throw Error(Fault::surroundings,
                fmt::format("the node has wheelworks {}, and the run has {}", code_version(), version),
                "install one version on both, or name the node's with --cluster-program");
  } catch (const Json::exception&) {
    throw Error(Fault::surroundings, "standard input held no job",
                "this command is for `wheelworks build --cluster` to start");
  }
}

std::string format_reply(const Reply& reply) {
  return std::visit([&](const auto& body) { return to_line(Json::array({reply.index(), body})); }, reply);
}

ByteSink reply_reader(const std::function<void(Reply)>& on_reply, const ByteSink& on_other) {
  return [=, lines = LineSplitter()](std::string_view piece) mutable {
    lines.feed(piece, [&](const std::string& line) {
      if (std::optional<Reply> reply = parse_reply(line)) {
        on_reply(std::move(*reply));
      } else {
        on_other(line + "\n");
      }
    });
  };
}

}  // namespace ww::cluster
