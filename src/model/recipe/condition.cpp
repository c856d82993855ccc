#include "model/recipe/condition.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/packaging/version.h"
#include "formats/yaml/reader.h"

namespace ww::recipe {

struct Condition::Expression {
  enum class Kind : std::uint8_t { all, any, negation, truth, comparison, member, substring };

  Kind kind;
  std::vector<Expression> parts;
  std::vector<Template> operands;
  std::string comparator;
};

namespace {

using Expression = Condition::Expression;
using Kind = Expression::Kind;

packaging::Version version_of(const std::string& text) {
  if (const auto python = packaging::Interpreter::parse(text)) return {.release = {3, python->minor}};
  if (auto version = packaging::Version::parse(text)) return *version;
  throw Error(Fault::input, fmt::format("`{}` is not a version", text),
              "< and > compare versions, such as 3.12 or 2.0rc1; compare other text with == or `in`");
}

bool compare(const std::string& left, const std::string& comparator, const std::string& right) {
  if (comparator == "==") return left == right;
  if (comparator == "!=") return left != right;
  const std::strong_ordering order = version_of(left) <=> version_of(right);
  if (std::is_eq(order)) return comparator.ends_with('=');
  return std::is_lt(order) == comparator.starts_with('<');
}

bool is_true(const std::string& text) {
  if (const auto truth = text.empty() ? false : yaml::parse_boolean(text)) return *truth;
  throw Error(Fault::input, fmt::format("`{}` is neither true nor false", text),
              "compare it, as in name == 'text'");
}

// Never cuts short, so that one evaluation at load finds every comparison that cannot be made.
bool evaluate(const Expression& expression, const Variables& variables) {
  const std::vector<std::string> values = expand(expression.operands, variables);
  std::size_t true_parts = 0;
  for (const Expression& part : expression.parts) true_parts += evaluate(part, variables) ? 1U : 0U;
  switch (expression.kind) {
    case Kind::all:
      return true_parts == expression.parts.size();
    case Kind::any:
      return true_parts > 0;
    case Kind::negation:
      return true_parts == 0;
    case Kind::truth:
      return is_true(values[0]);
    case Kind::comparison:
      return compare(values[0], expression.comparator, values[1]);
    case Kind::member:
      return std::find(values.begin() + 1, values.end(), values[0]) != values.end();
    case Kind::substring:
      return contains(values[1], values[0]);
  }
  return false;
}

std::size_t token_length(std::string_view text) {
  constexpr std::string_view operators = "=!<>&|";
  if (text.front() == '\'' || text.front() == '"') {
    const std::size_t end = text.find(text.front(), 1);
    if (end == std::string_view::npos) throw Error(Fault::input, "a quote in the condition is never closed");
    return end + 1;
  }
  if (contains(operators, text.substr(0, 1))) return text.find_first_not_of(operators);
  return std::max<std::size_t>(text.find_first_of("=!<>&|()[],'\" \t\n${}"), 1);
}

class Parser {
 public:
  Parser(std::string_view text, const Template::Lookup& lookup) : rest_(text), lookup_(lookup) { advance(); }

  Expression whole() {
    Expression result = either();
    if (!token_.empty()) unexpected("`and`, `or` or the end");
    return result;
  }

 private:
  // A name is a variable with or without ${{ }}, so those count as blank space.
  void advance() {
    rest_ = trim(rest_);
    while (rest_.starts_with("${{") || rest_.starts_with("}}"))
      rest_ = trim(rest_.substr(rest_[0] == '$' ? 3 : 2));
    token_ = rest_.empty() ? rest_ : rest_.substr(0, token_length(rest_));
    rest_.remove_prefix(token_.size());
  }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    advance();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) unexpected(fmt::format("`{}`", token));
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    throw Error(Fault::input,
                token_.empty() ? fmt::format("the condition ends where {} should follow", wanted)
                               : fmt::format("the condition has `{}` where {} should stand", token_, wanted),
                "a condition has ==, !=, <, <=, >, >=, in, not, and, or, parentheses and 'quoted text'");
  }

  Expression either() {
    Expression result{.kind = Kind::any, .parts = {both()}};
    while (accept("or")) result.parts.push_back(both());
    return result;
  }

  Expression both() {
    Expression result{.kind = Kind::all, .parts = {factor()}};
    while (accept("and")) result.parts.push_back(factor());
    return result;
  }

  Expression factor() {
    constexpr int deepest = 32;
    if (++depth_ > deepest) {
      throw Error(Fault::input, fmt::format("the condition nests deeper than the limit of {}", deepest));
    }
    Expression result{.kind = Kind::negation};
    if (accept("not")) {
      result.parts.push_back(factor());
    } else if (accept("(")) {
      result = either();
      expect(")");
    } else {
      result = relation();
    }
    --depth_;
    return result;
  }

  Expression relation() {
    Template left = operand();
    for (const char* comparator : {"==", "!=", "<", "<=", ">", ">="}) {
      if (!accept(comparator)) continue;
      return {.kind = Kind::comparison, .operands = {left, operand()}, .comparator = comparator};
    }
    if (accept("in")) return membership(left);
    if (!accept("not")) return {.kind = Kind::truth, .operands = {left}};
    expect("in");
    return {.kind = Kind::negation, .parts = {membership(left)}};
  }

  Expression membership(const Template& left) {
    if (!accept("[")) return {.kind = Kind::substring, .operands = {left, operand()}};
    Expression result{.kind = Kind::member, .operands = {left}};
    while (!accept("]")) {
      result.operands.push_back(operand());
      if (token_ != "]") expect(",");
    }
    return result;
  }

  Template operand() {
    const std::string word(token_);
    const bool is_quoted = word.starts_with('\'') || word.starts_with('"');
    const bool is_literal = yaml::parse_boolean(word) || (!word.empty() && word[0] >= '0' && word[0] <= '9');
    const bool is_keyword = word == "and" || word == "or" || word == "not" || word == "in";
    if (!is_quoted && !is_literal && (is_keyword || !is_variable_name(word))) {
      unexpected("a variable, a version or quoted text");
    }
    advance();
    if (is_quoted) return Template::parse(word.substr(1, word.size() - 2), lookup_);
    return is_literal ? Template(word) : lookup_(word);
  }

  std::string_view token_;
  std::string_view rest_;
  const Template::Lookup& lookup_;
  int depth_ = 0;
};

}  // namespace

Condition Condition::parse(std::string_view text, const Template::Lookup& lookup) {
  static const Variables examples{{variable::python, "3.12"},         {variable::python_tag, "cp312"},
                                  {variable::image, "manylinux2014"}, {variable::arch, "x86_64"},
                                  {variable::commit, "f3a9c1e"},      {variable::commit_date, "20260101"}};
  Condition result;
  result.expression_ = std::make_shared<const Expression>(Parser(text, lookup).whole());
  evaluate(*result.expression_, examples);
  return result;
}

bool Condition::holds(const Variables& variables) const {
  return !expression_ || evaluate(*expression_, variables);
}

}  // namespace ww::recipe
