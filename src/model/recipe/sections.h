// Readers for the parts of a recipe. Each reports its faults and returns what it could read.
#pragma once

#include "model/recipe/value_reader.h"

namespace ww::recipe {

using Keys = std::vector<std::string_view>;

// `scope` is that of the enclosing recipe.
std::optional<Source> read_source(ValueReader& reader, const yaml::Value& value, AllowedNames scope);
std::vector<std::string> read_patterns(ValueReader& reader, const yaml::Value& value);
std::vector<Download> read_files(ValueReader& reader, const yaml::Value& value);
// `scope`, with a commit if `source` has one.
AllowedNames with_commit_of(const std::optional<Source>& source, AllowedNames scope);

// Reports each of `keys` that is there without `partner`.
void require_partner(const yaml::Mapping& section, const Keys& keys, std::string_view partner);

Keys with_option_keys(Keys keys);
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

}  // namespace ww::recipe
