// A recipe's variables, and the filling in of `${{ name }}` in its values.
#pragma once

#include <optional>

#include "formats/yaml/reader.h"
#include "model/recipe/condition.h"
#include "model/recipe/expansion_limits.h"

namespace ww::recipe {

// Which of the planner's variables a value may use.
struct AllowedNames {
  bool python = false;  // and python_tag
  bool image = false;   // and arch
  bool commit = false;  // and commit_date
};

// `name`, `date` and the planner's.
bool is_built_in_variable(std::string_view name);

class Substitution {
 public:
  // `budget` is shared by all matrix records of the recipe.
  Substitution(Diagnostics& diagnostics, ExpansionBudget& budget, std::string record_label = {})
      : diagnostics_(diagnostics), budget_(budget), record_label_(std::move(record_label)) {}

  // Each replaces an earlier definition. A `value` may use other variables; `text` is taken as it is.
  void define(const std::string& name, const yaml::Value& value);
  void set(const std::string& name, std::string text);
  // Reports faults in variables that nothing uses.
  void check_definitions();

  // Both give nullopt for an absent value, and after reporting a fault.
  std::optional<Template> fill(const yaml::Value& value, AllowedNames scope);
  std::optional<Condition> condition(const yaml::Value& value, AllowedNames scope);

 private:
  struct Definition {
    std::optional<yaml::Value> unread;
    std::optional<std::string> text;  // absent while it is being read, and if that failed
  };

  template <class Result>
  std::optional<Result> parse(const yaml::Value& value, AllowedNames scope);
  std::optional<Template> look_up(const std::string& name, const yaml::Value& user, AllowedNames scope);
  void resolve(const std::string& name, Definition& definition);
  bool refuse_recursion(const std::string& name, const yaml::Value& user);
  void report_unknown(const std::string& name, const yaml::Value& user, AllowedNames scope);
  void spend(std::size_t bytes, const yaml::Value& user);

  Diagnostics& diagnostics_;
  ExpansionBudget& budget_;
  std::string record_label_;
  std::map<std::string, Definition> definitions_;
  std::vector<std::string> being_read_;
};

}  // namespace ww::recipe
