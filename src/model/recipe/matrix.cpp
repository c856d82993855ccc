// `vars` and `matrix`: where a recipe's variables are declared.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "model/recipe/sections.h"

namespace ww::recipe {
namespace {

// A label comes from the text as written, so --set never renames a record's steps or lock entries.
std::vector<std::string> label_words(const std::vector<yaml::Field>& fields) {
  std::vector<std::string> words;
  for (const auto& [name, value] : fields) {
    std::vector<std::string> parts;
    for (const yaml::Value& item : value.list()) {
      if (item.is_scalar()) parts.push_back(item.text().value_or(""));
    }
    if (name == "label") return {join(parts, "-")};
    words.push_back(join(parts, "-"));
  }
  return words;
}

std::string make_label(std::vector<std::string> words, std::size_t count) {
  words.resize(std::min(count, words.size()));
  std::string label = join(words, "-").substr(0, limits::name_length);
  std::ranges::replace_if(label, [](char letter) { return !contains(name_letters, {&letter, 1}); }, '_');
  if (label.find_first_of(".+-") == 0) label[0] = '_';
  return label;
}

// Uses as few of the leading values as tell all the records apart.
void assign_labels(std::vector<Record>& records, const std::vector<std::vector<std::string>>& words,
                   Diagnostics& diagnostics) {
  constexpr std::size_t most_words = 8;
  std::vector<const Record*> unclear;
  for (std::size_t count = 1; count <= most_words; ++count) {
    std::set<std::string> taken{""};
    unclear.clear();
    for (std::size_t i = 0; i < records.size(); ++i) {
      records[i].label = make_label(words[i], count);
      if (!taken.insert(records[i].label).second) unclear.push_back(&records[i]);
    }
    if (unclear.empty()) return;
  }
  for (const Record* record : unclear) {
    diagnostics.add(record->where,
                    record->label.empty()
                        ? "this matrix record has no value to be named after"
                        : fmt::format("two matrix records would be called `{}`", record->label),
                    "give it a `label` of its own");
  }
}

Record read_record(const yaml::Value& item) {
  Record record{.where = item.where()};
  for (const yaml::Field& field : item.fields()) {
    if (contains(keys_of_record(), field.name)) {
      // With `null`, a record does without the recipe's own section.
      const yaml::Value& value = field.value;
      const bool is_null = !value.is_scalar() && !value.is_list() && !value.is_mapping();
      record.sections.emplace(field.name, is_null ? value.as_absent() : value);
    } else {
      record.variables.push_back(field);
    }
  }
  record.variables = declared_variables(std::move(record.variables));
  return record;
}

}  // namespace

std::vector<yaml::Field> declared_variables(std::vector<yaml::Field> fields) {
  std::erase_if(fields, [&](const yaml::Field& field) {
    if (is_built_in_variable(field.name)) {
      field.value.fail_key(fmt::format("`{}` is a built-in variable", field.name), "choose another name");
    } else if (!is_variable_name(field.name)) {
      field.value.fail_key(fmt::format("`{}` cannot be the name of a variable", field.name),
                           "use letters, digits and _, with no digit first");
    } else {
      return false;
    }
    return true;
  });
  return fields;
}

std::vector<Record> read_matrix(const yaml::Value& matrix, Diagnostics& diagnostics) {
  if (!matrix) return {Record{}};
  const std::vector<yaml::Value> items = matrix.list();
  if (!matrix.is_list() || items.empty()) {
    matrix.fail(matrix.subject() + " takes a list of records",
                "write one line for each, such as `- {version: 2.1, python: [3.12]}`");
  } else if (items.size() > limits::matrix_records) {
    matrix.fail(fmt::format("{} has {} records; the limit is {}", matrix.subject(), items.size(),
                            limits::matrix_records));
    diagnostics.throw_if_any();
  }
  std::vector<Record> records;
  std::vector<std::vector<std::string>> words;
  for (const yaml::Value& item : items) {
    if (item.is_scalar() || item.is_list()) {
      item.fail("a matrix record is a mapping of variables", "write it as `{name: value}`");
      continue;
    }
    records.push_back(read_record(item));
    words.push_back(label_words(item.fields()));
  }
  assign_labels(records, words, diagnostics);
  if (records.empty()) records.emplace_back();
  return records;
}

std::vector<Record> read_all_platforms(const yaml::Value& list, Diagnostics& diagnostics) {
  if (!list) return {};
  std::vector<Record> records = read_matrix(list, diagnostics);
  for (Record& record : records) {
    const auto extra = std::ranges::find(record.variables, "extra", &yaml::Field::name);
    if (extra == record.variables.end()) continue;
    record.is_extra = extra->value.boolean().value_or(false);
    record.variables.erase(extra);
  }
  return records;
}

}  // namespace ww::recipe
