#include "formats/packaging/toml.h"

#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

namespace ww::packaging {
namespace {

using Source = std::shared_ptr<const SourceText>;

Location locate(const toml::source_region& region, const Source& source) {
  return {.source = source,
          .line = static_cast<int>(region.begin.line),
          .column = static_cast<int>(region.begin.column)};
}

std::string scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* truth = node.as_boolean()) return truth->get() ? "True" : "False";
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  std::ostringstream text;
  if (const auto* number = node.as_floating_point()) text << number->get();
  return text.str();
}

Toml convert(const toml::node& node, const Source& source) {
  Toml result{.kind = Toml::Kind::scalar, .where = locate(node.source(), source)};
  if (const toml::array* list = node.as_array()) {
    result.kind = Toml::Kind::list;
    for (const toml::node& item : *list) result.children.push_back(convert(item, source));
  } else if (const toml::table* table = node.as_table()) {
    result.kind = Toml::Kind::table;
    for (const auto& [key, value] : *table)
      result.children.emplace_back(convert(value, source)).key = key.str();
    std::ranges::stable_sort(result.children, {},
                             [](const Toml& each) { return std::pair(each.where.line, each.where.column); });
  } else {
    result.text = scalar_text(node);
  }
  return result;
}

}  // namespace

const Toml& Toml::operator[](std::string_view name) const {
  static const Toml absent;
  if (kind != Kind::table) return absent;
  const auto found = std::ranges::find(children, name, &Toml::key);
  return found == children.end() ? absent : *found;
}

std::vector<std::string> Toml::texts() const {
  if (kind == Kind::scalar) return {text};
  std::vector<std::string> result;
  for (const Toml& each : children) {
    if (each.kind == Kind::scalar) result.push_back(each.text);
  }
  return result;
}

Toml parse_toml(std::string text, std::string name) {
  const Source source = std::make_shared<const SourceText>(SourceText{std::move(name), std::move(text)});
  try {
    return convert(toml::parse(source->content), source);
  } catch (const toml::parse_error& error) {
    refuse(locate(error.source(), source), "this is not valid TOML: " + std::string(error.description()));
  }
}

namespace {

struct TomlFault : Error {
  explicit TomlFault(const std::string& text)
      : Error(Fault::input, "1 fault in the input\n\n" + text), rendered(text) {}

  std::string rendered;
};

}  // namespace

void refuse(const Location& where, std::string message, std::string suggestion) {
  throw TomlFault(render({where, std::move(message), std::move(suggestion)}));
}

Error as_fault_of_step(const Error& error) {
  const auto* in_toml = dynamic_cast<const TomlFault*>(&error);
  return {Fault::step, in_toml != nullptr ? in_toml->rendered : error.message(), error.hint()};
}

}  // namespace ww::packaging
