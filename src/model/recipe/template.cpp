#include "model/recipe/template.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "model/recipe/expansion_limits.h"

namespace ww::recipe {

Template Template::hole(std::string name) {
  Template result;
  result.holes_.push_back({0, std::move(name)});
  return result;
}

Template Template::parse(std::string_view text, const Lookup& lookup) {
  Template result;
  while (const auto parts = split_once(text, "${{")) {
    const auto [before, after] = *parts;
    result.text_ += before;
    if (before.ends_with('$')) {
      result.text_ += "{{";
      text = after;
      continue;
    }
    const auto inside = split_once(after, "}}");
    if (!inside || !is_variable_name(trim(inside->first))) {
      throw Error(Fault::input,
                  inside ? "only a variable's name may stand in ${{ }}" : "a ${{ is never closed",
                  "write ${{ name }} for a variable, or $${{ for the characters themselves");
    }
    result.append(lookup(std::string(trim(inside->first))));
    text = inside->second;
  }
  result.text_ += text;
  return result;
}

void Template::append(const Template& other) {
  check_value_size(text_.size() + other.text_.size());
  for (const Hole& each : other.holes_) holes_.push_back({text_.size() + each.offset, each.name});
  text_ += other.text_;
}

std::string Template::expand(const Variables& variables) const {
  std::string result;
  std::size_t copied = 0;
  for (const Hole& each : holes_) {
    const auto found = variables.find(each.name);
    if (found == variables.end()) {
      throw Error(Fault::input, fmt::format("the variable `{}` has no value here", each.name));
    }
    result.append(text_, copied, each.offset - copied).append(found->second);
    copied = each.offset;
  }
  return result.append(text_, copied);
}

bool is_variable_name(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  return !text.empty() && !contains(digits, text.substr(0, 1)) &&
         text.find_first_not_of(allowed) == std::string_view::npos;
}

std::vector<std::string> expand(const std::vector<Template>& templates, const Variables& variables) {
  return transformed(templates, [&](const Template& each) { return each.expand(variables); });
}

std::map<std::string, std::string> expand(const std::map<std::string, Template>& templates,
                                          const Variables& variables) {
  std::map<std::string, std::string> result;
  for (const auto& [name, each] : templates) result.emplace(name, each.expand(variables));
  return result;
}

}  // namespace ww::recipe
