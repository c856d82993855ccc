#include "reporting/diagnose/rules.h"

#include "core/base/lists.h"
#include "formats/yaml/reader.h"
#include "reporting/diagnose/matcher.h"

namespace ww::diagnose {
namespace {

Rule read_rule(const yaml::Value& value) {
  const yaml::Mapping fields = value.mapping({"pattern", "kind", "hint", "ignore"});
  Rule rule{.rank = rank::user, .hint = fields["hint"].text().value_or("")};
  const yaml::Value pattern = fields.required("pattern");
  rule.pattern = pattern.text().value_or("-");
  const RE2 compiled(rule.pattern, pattern_options());
  if (!compiled.ok()) {
    pattern.fail("bad pattern: " + compiled.error(),
                 "patterns are RE2's, without look-around or back-references");
  } else if (rule.pattern.empty()) {
    pattern.fail("an empty pattern would match every line");
  }
  if (fields["ignore"].boolean().value_or(false)) {
    rule.role = Role::harmless;
    return rule;
  }
  const yaml::Value kind = fields.required("kind");
  rule.kind = kind.text().value_or("unknown");
  if (!RE2::FullMatch(rule.kind, "[a-z][a-z0-9-]*")) {
    kind.fail("a kind is one word of small letters, digits and hyphens",
              "such as `network` or `licence-server`");
  }
  return rule;
}

}  // namespace

Rules load_rules(const fs::path& path) {
  Diagnostics diagnostics;
  const auto document = yaml::Document::load(path, diagnostics);
  const yaml::Mapping top = yaml::Value(document, diagnostics).mapping({"rules"});
  Rules rules = transformed(top.required("rules").list(), read_rule);
  diagnostics.throw_if_any();
  return rules;
}

}  // namespace ww::diagnose
