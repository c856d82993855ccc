// Text with `${{ name }}` holes for the variables that only the planner knows.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ww::recipe {

using Variables = std::map<std::string, std::string, std::less<>>;

// The planner's variables. Loading refuses each one where it does not apply.
namespace variable {
// In `build`, `repair`, `test`, and steps with `each: python`.
inline constexpr const char* python = "python";          // "3.12", "3.14t"
inline constexpr const char* python_tag = "python_tag";  // "cp312", "cp314t"
// In those, in libraries and in all steps.
inline constexpr const char* image = "image";
inline constexpr const char* arch = "arch";
// Of a step's or library's own source if that is git, or else of the recipe's source if that is.
inline constexpr const char* commit = "commit";
inline constexpr const char* commit_date = "commit_date";  // YYYYMMDD, in UTC
}  // namespace variable

class Template {
 public:
  // Gives a variable's value, or a hole for it if only the planner knows it.
  using Lookup = std::function<Template(const std::string& name)>;

  Template() = default;
  // Without holes: `text` is taken as it is.
  explicit Template(std::string text) : text_(std::move(text)) {}
  static Template hole(std::string name);
  // `$${{` stands for `${{`. Throws Fault::input for bad syntax, or if the result passes the limit.
  static Template parse(std::string_view text, const Lookup& lookup);

  // Without the holes.
  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty() && holes_.empty(); }
  // Throws if `variables` lacks one that it uses.
  std::string expand(const Variables& variables) const;

 private:
  struct Hole {
    std::size_t offset;
    std::string name;
  };

  void append(const Template& other);

  std::string text_;
  std::vector<Hole> holes_;
};

// Letters, digits and `_`, with no digit first.
bool is_variable_name(std::string_view text);

std::vector<std::string> expand(const std::vector<Template>& templates, const Variables& variables);
std::map<std::string, std::string> expand(const std::map<std::string, Template>& templates,
                                          const Variables& variables);

}  // namespace ww::recipe
