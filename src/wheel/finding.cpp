#include "wheel/finding.h"

#include <fmt/core.h>

namespace ww::wheel {

std::string accept_hint(std::string_view kind, std::string_view cure) {
  return fmt::format("{}, or accept it in a recipe with `repair: {{allow: [{}]}}`", cure, kind);
}

void append(Findings& findings, Findings more) {
  for (Finding& finding : more) findings.push_back(std::move(finding));
}

}  // namespace ww::wheel
