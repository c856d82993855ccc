#include "app/cibuildwheel/workflows/job_matrix.h"

#include <algorithm>

#include "core/base/error.h"

namespace ww::cibuildwheel {
namespace {

// GitHub runs at most 256, but `exclude` comes first.
constexpr std::size_t most_combinations = 4096;

void check_combinations(std::size_t count) {
  if (count > most_combinations) throw Error(Fault::input, "its matrix has more jobs than GitHub would run");
}

// Whether `value` has all that `part` has, at any depth.
bool has_part(const Json& value, const Json& part) {
  if (!value.is_object() || !part.is_object())
    return value.is_structured() ? value == part : as_variable(value) == as_variable(part);
  const auto items = part.items();
  return std::all_of(items.begin(), items.end(), [&](const auto& item) {
    return value.contains(item.key()) && has_part(value[item.key()], item.value());
  });
}

std::vector<Json> product_of(const Json& axes) {
  std::vector<Json> combinations(axes.empty() ? 0 : 1, Json::object());
  for (const auto& [name, axis] : axes.items()) {
    const Json values = axis.is_array() ? axis : Json::array({axis});
    check_combinations(combinations.size() * values.size());
    std::vector<Json> longer;
    for (const Json& each : combinations) {
      for (const Json& value : values) longer.emplace_back(each)[name] = value;
    }
    combinations = std::move(longer);
  }
  return combinations;
}

}  // namespace

std::vector<Json> combinations_of(const Json& matrix) {
  if (matrix.is_null()) return {Json::object()};
  if (is_unknown_value(matrix)) return {partly_known()};
  // A list of builds may stand for the whole matrix, too.
  Json axes = matrix.is_object() ? matrix : Json{{"include", matrix}};
  const Json include = axes.value("include", Json::array());
  const Json exclude = axes.value("exclude", Json::array());
  axes.erase("include");
  axes.erase("exclude");

  std::vector<Json> combinations = product_of(axes);
  for (const Json& part : exclude)
    std::erase_if(combinations, [&](const Json& each) { return part.is_object() && has_part(each, part); });
  // An item joins each of those whose own values it leaves alone, or else is one more.
  const std::size_t originals = combinations.size();
  check_combinations(include.size());
  for (const Json& item : include) {
    if (!item.is_object()) {
      combinations.push_back(partly_known());
      continue;
    }
    Json own_values = Json::object();
    for (const auto& [name, value] : item.items()) {
      if (axes.contains(name)) own_values[name] = value;
    }
    bool has_joined = false;
    for (std::size_t index = 0; index < originals; ++index) {
      if (!has_part(combinations[index], own_values)) continue;
      for (const auto& [name, value] : item.items()) {
        if (!axes.contains(name)) combinations[index][name] = value;
      }
      has_joined = true;
    }
    if (!has_joined) combinations.push_back(item);
  }
  return combinations;
}

}  // namespace ww::cibuildwheel
