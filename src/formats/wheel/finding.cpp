#include "formats/wheel/finding.h"

#include <fmt/core.h>

namespace ww::wheel {

std::string accept_hint(std::string_view kind, std::string_view cure) {
  return fmt::format("{0}, or accept it with `--allow {1}` (in a recipe, `repair: {{allow: [{1}]}}`)", cure,
                     kind);
}

Error refusal(std::string_view guard, std::string message, std::string_view cure, Fault fault) {
  Error error(fault, std::move(message), accept_hint(guard, cure));
  error.guard = guard;
  return error;
}

Finding guard_finding(std::string_view kind, std::string file, std::string message, std::string_view cure,
                      Severity severity) {
  return {.kind = kind,
          .severity = severity,
          .file = std::move(file),
          .message = std::move(message),
          .hint = accept_hint(kind, cure)};
}

void drop_allowed(Findings& findings, const std::set<std::string>& kinds) {
  std::erase_if(findings, [&](const Finding& finding) { return kinds.contains(std::string(finding.kind)); });
}

}  // namespace ww::wheel
