// Readers for the parts of a recipe. Each reports its faults and returns what it could read.
#pragma once

#include "model/recipe/keys.h"
#include "model/recipe/value_reader.h"

namespace ww::recipe {

// `scope` is that of the enclosing recipe.
std::optional<Source> read_source(ValueReader& reader, const yaml::Value& value, AllowedNames scope);
std::vector<std::string> read_patterns(ValueReader& reader, const yaml::Value& value);
std::vector<Download> read_files(ValueReader& reader, const yaml::Value& value);
// `scope`, with a commit if `source` has one.
AllowedNames with_commit_of(const std::optional<Source>& source, AllowedNames scope);

// Reports each of `keys` that is there without `partner`.
void require_partner(const yaml::Mapping& section, const Keys& keys, std::string_view partner);

StepOptions read_options(ValueReader& reader, const yaml::Mapping& section, AllowedNames scope);

Prepare read_prepare(ValueReader& reader, const yaml::Value& value, AllowedNames scope);
Build read_build(ValueReader& reader, const yaml::Value& value, AllowedNames scope);
Repair read_repair(ValueReader& reader, const yaml::Value& value, AllowedNames scope);
std::vector<Test> read_tests(ValueReader& reader, const yaml::Value& value, AllowedNames scope);
std::optional<Publish> read_publish(ValueReader& reader, const yaml::Value& value);
std::optional<Notify> read_notify(ValueReader& reader, const yaml::Value& value);

std::vector<Library> read_libraries(ValueReader& reader, const yaml::Value& value, AllowedNames scope);
std::vector<Step> read_steps(ValueReader& reader, const yaml::Value& value, AllowedNames scope,
                             bool has_wheels);

std::optional<Collection> read_collection(ValueReader& reader, const yaml::Value& value,
                                          const LoadOptions& options);
// Reads each override at each of its levels, so that a fault shows before anything is built.
void check_overrides(const Recipe& recipe);
// Fills in `recipe`, as its options say. Paths in the file `other` start from that file's folder.
void load_document(const yaml::Document& document, Recipe& recipe, const fs::path& other,
                   Diagnostics& diagnostics);

// `vars` and `matrix`: where a recipe's variables are declared.

struct Record {
  std::string label;
  std::vector<yaml::Field> variables;
  std::map<std::string, yaml::Value> sections;  // in place of the recipe's own
  Location where;
  bool is_extra = false;  // of `all_platforms`, and not chosen by --arch alone
};

// Leaves out, and reports, those with a name that a variable cannot have.
std::vector<yaml::Field> declared_variables(std::vector<yaml::Field> fields);

// Without a matrix: one record, with no label and no variables.
std::vector<Record> read_matrix(const yaml::Value& matrix, Diagnostics& diagnostics);
// The records of `all_platforms`. There are none without that key.
std::vector<Record> read_all_platforms(const yaml::Value& list, Diagnostics& diagnostics);

// Puts steps or libraries in the order of their `needs`.

struct Dependent {
  std::string name;
  std::vector<Located> needs;
};

// Indices into `items`: each after those it needs, and otherwise in the given order. Reports unknown names
// and cycles. `noun` and `plural` say what the items are; `also_known` are offered for a misspelling too.
std::vector<std::size_t> dependency_order(const std::vector<Dependent>& items, std::string_view noun,
                                          std::string_view plural, const std::vector<std::string>& also_known,
                                          Diagnostics& diagnostics);

// Translates "as under cibuildwheel" into ordinary settings, so that no step has to ask where its recipe came
// from.

// Fills in what the key `cibuildwheel: true` stands for. docs/projects.md describes it.
void follow_cibuildwheel(Recipe& recipe);

// Whether a section runs a project's cibuildwheel commands. A generated recipe gives those CIBUILDWHEEL.
bool runs_cibuildwheel_commands(const StepOptions& options);

}  // namespace ww::recipe
