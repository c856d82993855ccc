#include "model/recipe/schema.h"

#include <nlohmann/json.hpp>

#include "core/base/text.h"
#include "model/recipe/keys.h"

namespace ww::recipe {
namespace {

using Schema = nlohmann::ordered_json;

Schema reference(std::string_view name) {
  return {{"$ref", "#/definitions/" + std::string(name)}};
}

Schema any_of(const std::vector<Schema>& schemas) {
  return {{"anyOf", schemas}};
}

Schema text_like(const std::string& pattern) {
  return {{"type", "string"}, {"pattern", pattern}};
}

Schema or_variable(const Schema& schema) {
  return any_of({schema, text_like(R"(\$\{\{)")});
}

// A key with nothing after it is an empty list or mapping.
Schema one_or_many(const Schema& item) {
  return any_of({item, {{"type", Schema::array({"array", "null"})}, {"items", item}}});
}

Schema mapping_of(const Schema& value) {
  return {{"type", Schema::array({"object", "null"})}, {"additionalProperties", value}};
}

Schema name_rule() {
  return {{"pattern", "^[A-Za-z0-9_][A-Za-z0-9_.+-]*$"}};
}

Schema with_names(Schema mapping, const Schema& rule) {
  mapping["propertyNames"] = rule;
  return mapping;
}

Schema named_as_variables(const Schema& mapping) {
  return with_names(mapping, {{"pattern", "^[A-Za-z_][A-Za-z0-9_]*$"}});
}

Schema schema_of(const Key& key) {
  switch (key.shape) {
    case Shape::text:
      return reference("text");
    case Shape::texts:
      return one_or_many(reference("text"));
    case Shape::name:
      return or_variable({{"allOf", Schema::array({reference("text"), name_rule()})}});
    case Shape::boolean:
      return reference("boolean");
    case Shape::number:
      return or_variable(
          any_of({{{"type", "integer"}, {"minimum", key.range.least}, {"maximum", key.range.most}},
                  text_like("^[0-9]+$")}));
    case Shape::duration:
      return or_variable(text_like(R"(^\s*[0-9.].*[A-Za-z]\s*$)"));
    case Shape::size:
      return or_variable(any_of({{{"type", "number"}, {"minimum", 0}}, text_like(R"(^\s*[0-9.])")}));
    case Shape::choice:
      return or_variable({{"enum", key.choices}});
    case Shape::choices:
      return one_or_many(or_variable({{"enum", key.choices}}));
    case Shape::network:
      return any_of({{{"enum", Schema::array({"pinned", "packages"})}}, reference("boolean")});
    case Shape::variables:
      return named_as_variables(mapping_of(reference("text")));
    case Shape::settings:
      return mapping_of(one_or_many(reference("text")));
    case Shape::section:
      return reference(key.section);
    case Shape::script_or_section:
      return any_of({{{"type", Schema::array({"string", "number", "boolean"})}}, reference(key.section)});
    case Shape::sections:
      return one_or_many(reference(key.section));
    case Shape::named_sections:
      return with_names(mapping_of(reference(key.section)), name_rule());
    case Shape::records:
      return {{"type", "array"}, {"minItems", 1}, {"items", reference("record")}};
  }
  return {};
}

// Beside a `$ref`, editors would not see the description.
Schema described(const Key& key) {
  return {{"description", key.help}, {"allOf", Schema::array({schema_of(key)})}};
}

Schema schema_of(const Section& section) {
  const bool may_be_empty =
      section.required.empty() && section.exactly_one.empty() && section.at_least_one.empty();
  Schema schema{{"type", may_be_empty ? Schema::array({"object", "null"}) : Schema("object")},
                {"additionalProperties", false}};
  for (const Key& key : section.keys) schema["properties"][std::string(key.name)] = described(key);
  const auto requiring = [](std::string_view name) { return Schema{{"required", Schema::array({name})}}; };
  for (const auto& [partner, keys] : section.only_with) {
    for (const std::string_view key : keys) schema["dependencies"][std::string(key)] = requiring(partner);
  }
  for (const auto& [key, others] : section.never_with)
    schema["dependencies"][std::string(key)] = {{"not", any_of(transformed(others, requiring))}};
  if (!section.required.empty()) schema["required"] = section.required;
  if (!section.exactly_one.empty()) schema["oneOf"] = transformed(section.exactly_one, requiring);
  if (!section.at_least_one.empty()) schema["anyOf"] = transformed(section.at_least_one, requiring);
  return schema;
}

// Its other keys are variables.
Schema schema_of_record(const Section& recipe) {
  Schema schema = named_as_variables(mapping_of(reference("text")));
  for (const Key& key : recipe.keys) {
    if (contains(keys_of_record(), key.name))
      schema["properties"][std::string(key.name)] = any_of({described(key), {{"type", "null"}}});
  }
  return schema;
}

}  // namespace

std::string json_schema() {
  const Section& recipe = all_sections().front();
  Schema schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "A wheelworks recipe"}};
  schema.update(schema_of(recipe));
  schema["patternProperties"]["^x-"] = {{"description", "Anything: a place for YAML anchors"}};
  Schema& definitions = schema["definitions"];
  // To wheelworks every scalar is text, but an editor takes 3.13 for a number, and ~ for null.
  definitions["text"] = {{"type", Schema::array({"string", "number", "boolean", "null"})}};
  definitions["boolean"] = or_variable(any_of(
      {{{"type", "boolean"}},
       {{"enum", Schema::array({0, 1})}},
       text_like(
           "^([01]|[Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]|[Yy][Ee][Ss]|[Nn][Oo]|[Oo][Nn]|[Oo][Ff][Ff])$")}));
  definitions["record"] = schema_of_record(recipe);
  for (const Section& section : all_sections()) {
    if (&section != &recipe) definitions[std::string(section.name)] = schema_of(section);
  }
  return schema.dump(1) + '\n';
}

}  // namespace ww::recipe
