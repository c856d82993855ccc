#include "model/recipe/substitution.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/yaml/plain_text.h"

namespace ww::recipe {
namespace {

struct PlannerVariable {
  std::string_view name;
  bool AllowedNames::* allowed;
  std::string_view where;
};

constexpr std::string_view where_python =
    "it applies to scripts, env, requires, config_settings and when, in build, repair, test and steps with "
    "`each: python`";
constexpr std::string_view where_image =
    "it applies to scripts, env, requires, config_settings and when, in build, repair, test, libraries and "
    "steps";
constexpr std::string_view where_commit =
    "it needs a `git` source, and applies to scripts, env, requires, config_settings, when and the source's "
    "version";
constexpr std::array<PlannerVariable, 6> planner_variables{{
    {variable::python, &AllowedNames::python, where_python},
    {variable::python_tag, &AllowedNames::python, where_python},
    {variable::image, &AllowedNames::image, where_image},
    {variable::arch, &AllowedNames::image, where_image},
    {variable::commit, &AllowedNames::commit, where_commit},
    {variable::commit_date, &AllowedNames::commit, where_commit},
}};

const PlannerVariable* find_planner_variable(std::string_view name) {
  const auto* const found = std::ranges::find_if(
      planner_variables, [name](const PlannerVariable& each) { return each.name == name; });
  return found == planner_variables.end() ? nullptr : found;
}

// The word itself in a value that may span many lines. Escapes can hide it, and then it is the value's start.
Location place_of_use(const Location& value, const std::string& name, bool in_braces) {
  if (!value.source) return value;
  const std::string_view text = value.source->content;
  std::size_t start = 0;
  for (int line = 1; line < value.line; ++line) start = text.find('\n', start) + 1;
  start += static_cast<std::size_t>(value.column - 1);
  for (std::size_t at = text.find(name, start); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const bool is_cut = is_variable_name(text.substr(at, name.size() + 1)) && at + name.size() < text.size();
    const bool is_opened =
        in_braces ? trim(text.substr(0, at)).ends_with("${{") : !is_variable_name(text.substr(at - 1, 1));
    if (!is_cut && is_opened) return yaml::location_at(value.source, at, static_cast<int>(name.size()));
  }
  return value;
}

}  // namespace

bool is_built_in_variable(std::string_view name) {
  return name == "name" || name == "date" || find_planner_variable(name) != nullptr;
}

void Substitution::define(const std::string& name, const yaml::Value& value) {
  definitions_[name] = {.unread = value};
}

void Substitution::set(const std::string& name, std::string text) {
  definitions_[name] = {.text = std::move(text)};
}

void Substitution::check_definitions() {
  for (auto& [name, definition] : definitions_) resolve(name, definition);
}

template <class Result>
std::optional<Result> Substitution::parse(const yaml::Value& value, AllowedNames scope) {
  const auto text = value.text();
  if (!text) return std::nullopt;
  spend(text->size(), value);
  bool complete = true;
  const auto lookup = [&](const std::string& name) {
    const auto found = look_up(name, value, scope);
    complete = complete && found;
    // "0" is both a version and a truth value, so it causes no second fault.
    return found.value_or(Template("0"));
  };
  try {
    Result result = Result::parse(*text, lookup);
    if (complete) return result;
  } catch (const Error& error) {
    if (budget_.is_spent()) throw;
    value.fail(error.message(), error.hint());
  }
  return std::nullopt;
}

std::optional<Template> Substitution::fill(const yaml::Value& value, AllowedNames scope) {
  return parse<Template>(value, scope);
}

std::optional<Condition> Substitution::condition(const yaml::Value& value, AllowedNames scope) {
  return parse<Condition>(value, scope);
}

std::optional<Template> Substitution::look_up(const std::string& name, const yaml::Value& user,
                                              AllowedNames scope) {
  const auto found = definitions_.find(name);
  if (found == definitions_.end()) {
    const PlannerVariable* late = find_planner_variable(name);
    if (late != nullptr && scope.*late->allowed) return Template::hole(name);
    report_unknown(name, user, scope);
    return std::nullopt;
  }
  if (refuse_recursion(name, user)) return std::nullopt;
  resolve(name, found->second);
  const std::optional<std::string>& text = found->second.text;
  if (!text) return std::nullopt;
  spend(text->size(), user);
  return Template(*text);
}

void Substitution::resolve(const std::string& name, Definition& definition) {
  const std::optional<yaml::Value> value = std::exchange(definition.unread, std::nullopt);
  if (!value) return;
  being_read_.push_back(name);
  if (const auto filled = fill(*value, {})) definition.text = filled->expand({});
  being_read_.pop_back();
}

bool Substitution::refuse_recursion(const std::string& name, const yaml::Value& user) {
  const auto first = std::find(being_read_.begin(), being_read_.end(), name);
  if (first != being_read_.end()) {
    user.fail(
        fmt::format("variables form a cycle: {} -> {}", join({first, being_read_.end()}, " -> "), name));
    return true;
  }
  if (being_read_.size() < yaml::limits::depth) return false;
  user.fail(fmt::format("variables refer to each other deeper than the limit of {}", yaml::limits::depth));
  return true;
}

void Substitution::report_unknown(const std::string& name, const yaml::Value& user, AllowedNames scope) {
  spend(name.size(), user);
  if (yaml::has_plenty(diagnostics_)) {
    user.fail(fmt::format("unknown variable `{}`", name.substr(0, 100)));
    return;
  }
  const bool in_condition = user.subject() == "`when`";
  const Location where = place_of_use(user.where(), name, !in_condition);
  if (const PlannerVariable* late = find_planner_variable(name)) {
    diagnostics_.add(where, fmt::format("the variable `{}` has no value here", name),
                     std::string(late->where));
    return;
  }
  std::vector<std::string> known;
  for (const auto& [each, definition] : definitions_) known.push_back(each);
  for (const PlannerVariable& each : planner_variables) {
    if (scope.*each.allowed) known.emplace_back(each.name);
  }
  std::string suggestion = yaml::suggest(name, known, "variables");
  if (in_condition) suggestion += fmt::format(" (for text, write '{}')", name);
  if (!record_label_.empty())
    suggestion = fmt::format("in the matrix record `{}`: {}", record_label_, suggestion);
  diagnostics_.add(where, fmt::format("unknown variable `{}`", name), suggestion);
}

void Substitution::spend(std::size_t bytes, const yaml::Value& user) try {
  budget_.spend(bytes);
} catch (const Error& error) {
  user.fail(error.message(), error.hint());
  diagnostics_.throw_if_any();
}

}  // namespace ww::recipe
