// GitHub's `${{ }}` expressions, evaluated as far as a workflow's own text decides them.
//
// What only a run of the workflow knows, such as a secret, stays in a value as `${{ ... }}`. So one text can
// be partly known, and says what it waits for.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "formats/yaml/document.h"
#include "model/recipe/expansion_limits.h"

namespace ww::cibuildwheel {

using Json = nlohmann::ordered_json;

inline const std::string unknown = "${{ }}";

bool is_unknown(std::string_view text);
bool is_unknown_value(const Json& value);

// An object of which only `known` is known. Any other of its properties is unknown, where otherwise it is
// null.
Json partly_known(Json known = Json::object());

// As it would stand in a variable.
std::string as_variable(const Json& value);

class Evaluator {
 public:
  // `contexts` has `matrix`, `env` and their kin.
  Evaluator(const Json& contexts, recipe::ExpansionBudget& budget) : contexts_(contexts), budget_(budget) {}

  // These throw Fault::input if the text passes a limit.
  Json value(const yaml::Node& node) const;
  std::string text(const yaml::Node& node) const { return as_variable(value(node)); }
  // For an `if`, which needs no `${{ }}`, and holds if it is absent. Nothing if it is unknown.
  std::optional<bool> condition(const yaml::Node& node) const;

 private:
  Json interpolate(std::string_view text) const;

  const Json& contexts_;
  recipe::ExpansionBudget& budget_;
};

// The value of a mapping's key, or a null.
const yaml::Node& child(const yaml::Node& node, std::string_view key);

}  // namespace ww::cibuildwheel
