// `vars` and `matrix`: where a recipe's variables are declared.
#pragma once

#include <map>

#include "formats/yaml/reader.h"

namespace ww::recipe {

struct Record {
  std::string label;
  std::vector<yaml::Field> variables;
  std::map<std::string, yaml::Value> sections;  // in place of the recipe's own
  Location where;
};

// Leaves out, and reports, those with a name that a variable cannot have.
std::vector<yaml::Field> declared_variables(std::vector<yaml::Field> fields);

// Without a matrix: one record, with no label and no variables.
std::vector<Record> read_matrix(const yaml::Value& matrix, Diagnostics& diagnostics);

}  // namespace ww::recipe
