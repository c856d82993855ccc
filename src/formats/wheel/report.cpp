#include "formats/wheel/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace ww::wheel {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

std::string_view name_of(Severity severity) {
  if (severity == Severity::error) return "error";
  return severity == Severity::warning ? "warning" : "note";
}

// Names in an ELF file are any bytes.
std::string as_line(const Json& object) {
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json describe(const Finding& finding) {
  Json object{{"kind", finding.kind}, {"severity", name_of(finding.severity)}};
  const auto set = [&](const char* key, const auto& value) {
    if (!value.empty()) object[key] = value;
  };
  set("file", finding.file);
  set("origin", finding.origin);
  set("library", finding.library);
  set("version", finding.version);
  set("symbols", finding.symbols);
  set("best_tag", finding.best_tag);
  set("message", finding.message);
  set("hint", finding.hint);
  return object;
}

// Findings that share a severity and a cure.
std::string describe_group(const std::vector<const Finding*>& group) {
  const std::size_t most = group.front()->severity == Severity::note ? 2 : 5;
  std::string text;
  for (std::size_t i = 0; i < std::min(group.size(), most); ++i) {
    text += fmt::format("  {}: {}\n", name_of(group[i]->severity), group[i]->message);
  }
  if (group.size() > most) {
    text += fmt::format("  and {} more like it (--json lists all)\n", group.size() - most);
  }
  return text + fmt::format("    hint: {}\n", group.front()->hint);
}

}  // namespace

std::string to_text(const AuditReport& report) {
  std::vector<std::vector<const Finding*>> groups;
  for (const Finding& finding : report.findings) {
    auto group = std::ranges::find_if(groups, [&](const auto& each) {
      return each.front()->severity == finding.severity && each.front()->hint == finding.hint;
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(&finding);
  }
  std::string text =
      fmt::format("{}: {}{}\n", report.wheel, report.tag, report.ok() ? "" : ", but its name claims more");
  for (const auto& group : groups) text += describe_group(group);
  return text;
}

std::string to_json(const AuditReport& report) {
  return as_line({{"format", format_version},
                  {"wheel", report.wheel},
                  {"tag", report.tag},
                  {"ok", report.ok()},
                  {"findings", transformed(report.findings, describe)}});
}

std::string failed_audit_to_json(const std::string& wheel, const Error& error) {
  return as_line({{"format", format_version},
                  {"wheel", wheel},
                  {"tag", nullptr},
                  {"ok", false},
                  {"error", error.message()}});
}

std::string to_json(const Policy& policy, std::size_t level) {
  const Level& rules = policy.levels.at(level);
  return as_line({{"format", format_version},
                  {"level", rules.name},
                  {"architecture", policy.architecture},
                  {"tags", policy.spellings(level)},
                  {"libraries", rules.libraries},
                  {"versions", rules.versions},
                  {"banned_symbols", rules.banned_symbols}});
}

}  // namespace ww::wheel
