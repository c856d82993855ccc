#include "app/cibuildwheel/workflows/expression.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <cmath>

#include "core/base/text.h"

namespace ww::cibuildwheel {
namespace {

constexpr std::string_view opening = "${{";

std::optional<bool> truth_of(const Json& value) {
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    return text.starts_with(opening) ? std::nullopt : std::optional(!text.empty());
  }
  if (value.is_boolean()) return value.get<bool>();
  return value.is_number() ? value.get<double>() != 0 : !value.is_null();
}

double number_of(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  const std::string text(trim(as_variable(value)));
  double number = 0;
  return text.empty() || RE2::FullMatch(text, R"((-?[\d.]+))", &number) ? number : NAN;
}

// The part of a text before anything unknown, for comparing as GitHub does, without regard to case.
std::string known_start(const Json& value) {
  const std::string text = to_lower(as_variable(value));
  return text.substr(0, text.find(opening));
}

Json starts_with(const Json& whole, const Json& start) {
  const std::string known = known_start(whole);
  const std::string wanted = known_start(start);
  if (is_unknown_value(start)) return unknown;
  if (known.starts_with(wanted)) return true;
  return is_unknown_value(whole) && wanted.starts_with(known) ? Json(unknown) : Json(false);
}

Json are_equal(const Json& left, const Json& right) {
  if (is_unknown_value(left) || is_unknown_value(right)) {
    const bool differs = is_unknown_value(left) ? starts_with(right, known_start(left)) == false
                                                : starts_with(left, known_start(right)) == false;
    return differs && !(is_unknown_value(left) && is_unknown_value(right)) ? Json(false) : Json(unknown);
  }
  if (left.is_string() && right.is_string()) return known_start(left) == known_start(right);
  return number_of(left) == number_of(right);
}

Json negated(const Json& value) {
  const std::optional<bool> truth = truth_of(value);
  return truth ? Json(!*truth) : Json(unknown);
}

Json holds_item(const Json& whole, const Json& part) {
  if (whole.is_array()) {
    const std::vector<Json> results =
        transformed(whole, [&](const Json& item) { return are_equal(item, part); });
    if (contains(results, Json(true))) return true;
    return contains(results, Json(unknown)) ? Json(unknown) : Json(false);
  }
  if (!is_unknown_value(part) && contains(known_start(whole), known_start(part))) return true;
  return is_unknown_value(whole) || is_unknown_value(part) ? Json(unknown) : Json(false);
}

Json property_of(const Json& value, const Json& key) {
  if (is_unknown_value(value) || is_unknown_value(key)) return unknown;
  if (value.is_array()) {
    const auto index = parse_unsigned(as_variable(key));
    if (key == "*") return unknown;
    return index && *index < value.size() ? value[*index] : Json();
  }
  if (!value.is_object()) return {};
  const std::string name = known_start(key);
  for (const auto& [each, item] : value.items()) {
    if (to_lower(each) == name) return item;
  }
  return value.contains(unknown) || key == "*" ? Json(unknown) : Json();
}

std::string formatted(const std::vector<Json>& arguments) {
  static const RE2 piece(R"((?s)(\{\{|\}\}|\{(\d+)\}|[^{}]+|.))");
  const std::string form = as_variable(arguments.front());
  re2::StringPiece rest(form);
  std::string text;
  for (std::string whole, number; RE2::Consume(&rest, piece, &whole, &number);) {
    const std::uint64_t place = parse_unsigned(number).value_or(arguments.size()) + 1;
    if (whole == "{{" || whole == "}}") whole.pop_back();
    text += place < arguments.size() ? as_variable(arguments[place]) : whole;
    recipe::check_value_size(text.size());
  }
  return text;
}

Json call_function(const std::string& name, const std::vector<Json>& arguments) {
  // A release is a run in which nothing fails.
  if (name == "success" || name == "always") return true;
  if (name == "failure" || name == "cancelled") return false;
  if (arguments.empty()) return unknown;
  const Json& first = arguments.front();
  const Json& last = arguments.back();
  if (name == "contains") return holds_item(first, last);
  if (name == "startswith") return starts_with(first, last);
  if (is_unknown_value(first)) return unknown;
  if (name == "format") return formatted(arguments);
  if (name == "tojson") return first.dump(2, ' ', false, Json::error_handler_t::replace);
  if (name == "fromjson") {
    // An output that lists builds is data already.
    if (first.is_structured()) return first;
    const auto limit_depth = [](int depth, Json::parse_event_t, Json&) { return depth < 64; };
    const Json parsed = Json::parse(as_variable(first), limit_depth, false);
    return parsed.is_discarded() ? Json(unknown) : parsed;
  }
  if (name == "endswith" && !is_unknown_value(last)) return known_start(first).ends_with(known_start(last));
  if (name == "join") {
    if (!first.is_array()) return first;
    return join(transformed(first, as_variable), arguments.size() > 1 ? as_variable(last) : ",");
  }
  if (name != "case") return unknown;
  for (std::size_t index = 0; index + 1 < arguments.size(); index += 2) {
    const std::optional<bool> truth = truth_of(arguments[index]);
    if (truth != false) return truth ? arguments[index + 1] : Json(unknown);
  }
  return last;
}

// Evaluates as it reads, since no expression has an effect.
class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, const Json& contexts)
      : rest_(text.data(), text.size()), contexts_(contexts) {}

  // What it cannot read is unknown.
  Json evaluate() {
    const Json value = either();
    return is_sound_ && trim({rest_.data(), rest_.size()}).empty() ? value : Json(unknown);
  }

 private:
  bool take(std::string_view token) {
    std::string_view rest(rest_.data(), rest_.size());
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\r\n")));
    if (!take_prefix(rest, token)) return false;
    rest_ = {rest.data(), rest.size()};
    return true;
  }

  void expect(std::string_view token) { is_sound_ = take(token) && is_sound_; }

  Json either() {
    Json left = both();
    while (take("||")) {
      Json right = both();
      const std::optional<bool> truth = truth_of(left);
      if (truth != true) left = truth ? std::move(right) : Json(unknown);
    }
    return left;
  }

  Json both() {
    Json left = comparison();
    while (take("&&")) {
      Json right = comparison();
      const std::optional<bool> truth = truth_of(left);
      if (truth != false) left = truth || truth_of(right) == false ? std::move(right) : Json(unknown);
    }
    return left;
  }

  Json comparison() {
    static const RE2 sign(R"(\s*([=!]=|[<>]=?))");
    Json left = unary();
    for (std::string taken; RE2::Consume(&rest_, sign, &taken);) {
      const Json right = unary();
      if (taken == "==" || taken == "!=") {
        left = taken == "==" ? are_equal(left, right) : negated(are_equal(left, right));
      } else if (is_unknown_value(left) || is_unknown_value(right)) {
        left = unknown;
      } else {
        const std::partial_ordering order = left.is_string() && right.is_string()
                                                ? known_start(left) <=> known_start(right)
                                                : number_of(left) <=> number_of(right);
        left = (taken[0] == '<' ? std::is_lt(order) : std::is_gt(order)) ||
               (taken.size() == 2 && std::is_eq(order));
      }
    }
    return left;
  }

  Json unary() {
    static const RE2 property(R"(\s*\.\s*([\w-]+|\*))");
    constexpr int deepest = 50;
    if (++depth_ > deepest) is_sound_ = false;
    if (!is_sound_) return {};
    Json value = take("!") ? negated(unary()) : primary();
    for (std::string name; is_sound_;) {
      if (RE2::Consume(&rest_, property, &name)) {
        value = property_of(value, name);
      } else if (take("[")) {
        value = property_of(value, either());
        expect("]");
      } else {
        break;
      }
    }
    --depth_;
    return value;
  }

  Json primary() {
    static const RE2 quoted(R"(\s*'((?:[^']|'')*)')");
    static const RE2 number(R"(\s*(-?\d[\d.]*))");
    static const RE2 word(R"(\s*([\w-]+))");
    std::string text;
    if (RE2::Consume(&rest_, quoted, &text)) return replace_all(text, "''", "'");
    if (double value = 0; RE2::Consume(&rest_, number, &value)) return value;
    if (take("(")) {
      Json value = either();
      expect(")");
      return value;
    }
    is_sound_ = RE2::Consume(&rest_, word, &text) && is_sound_;
    if (text == "true" || text == "false") return text == "true";
    if (text == "null") return {};
    if (!take("(")) return property_of(contexts_, text);
    std::vector<Json> arguments;
    while (is_sound_ && !take(")")) {
      if (!arguments.empty()) expect(",");
      arguments.push_back(either());
    }
    return call_function(to_lower(text), arguments);
  }

  re2::StringPiece rest_;
  const Json& contexts_;
  int depth_ = 0;
  bool is_sound_ = true;
};

}  // namespace

bool is_unknown(std::string_view text) {
  return contains(text, opening);
}

bool is_unknown_value(const Json& value) {
  return value.is_string() && is_unknown(value.get_ref<const std::string&>());
}

Json partly_known(Json known) {
  known[unknown] = true;
  return known;
}

std::string as_variable(const Json& value) {
  if (value.is_string()) return value;
  if (value.is_number()) return fmt::format("{}", value.get<double>());
  if (value.is_structured()) return unknown;
  return value.is_null() ? "" : value.dump();
}

Json Evaluator::value(const yaml::Node& node) const {
  using Kind = yaml::Node::Kind;
  if (node.kind == Kind::null) return {};
  if (node.kind == Kind::list)
    return transformed(node.items, [&](const yaml::Node* item) { return value(*item); });
  if (node.kind == Kind::mapping) {
    Json object = Json::object();
    for (const auto& [key, item] : node.entries) object[key->text] = value(*item);
    return object;
  }
  if (!node.is_quoted && RE2::FullMatch(node.text, "true|True|TRUE|false|False|FALSE"))
    return to_lower(node.text) == "true";
  // So an unquoted 3.10 is 3.1, as on GitHub.
  if (double number = 0; !node.is_quoted && RE2::FullMatch(node.text, R"((-?\d{1,15}(?:\.\d+)?))", &number))
    return number;
  return interpolate(node.text);
}

std::optional<bool> Evaluator::condition(const yaml::Node& node) const {
  if (node.kind != yaml::Node::Kind::scalar) return true;
  const std::string text(trim(node.text));
  if (to_lower(text) == "false") return false;
  return truth_of(interpolate(is_unknown(text) ? text : "${{ " + text + " }}"));
}

// One expression alone keeps its type.
Json Evaluator::interpolate(std::string_view text) const {
  static const RE2 next(R"((?s)(.*?)(\$\{\{((?:'[^']*'|[^'])*?)\}\}))");
  std::string filled;
  const auto add = [&](std::string_view piece) {
    budget_.spend_on_value(filled.size(), piece.size());
    filled += piece;
  };
  re2::StringPiece rest(text.data(), text.size());
  for (std::string before, whole, inside;
       is_unknown({rest.data(), rest.size()}) && RE2::Consume(&rest, next, &before, &whole, &inside);) {
    Json value = ExpressionParser(inside, contexts_).evaluate();
    if (value == unknown) value = whole;
    if (!value.is_string() && trim(text) == whole) return value;
    add(before);
    add(as_variable(value));
  }
  add({rest.data(), rest.size()});
  return filled;
}

const yaml::Node& child(const yaml::Node& node, std::string_view key) {
  static const yaml::Node absent;
  const yaml::Node* found = node.find(key);
  return found == nullptr ? absent : *found;
}

}  // namespace ww::cibuildwheel
