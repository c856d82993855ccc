// `libraries` and `steps`: named scripts that may need each other.
#include <fmt/core.h>

#include <unordered_set>

#include "model/recipe/sections.h"

namespace ww::recipe {
namespace {

constexpr const char* all_wheels = "wheels";

std::vector<Located> read_needs(ValueReader& reader, const yaml::Value& value) {
  std::vector<Located> needs = reader.located_lines(value);
  std::unordered_set<std::string> seen;
  std::erase_if(needs, [&](const Located& need) { return !seen.insert(need.text).second; });
  return needs;
}

template <class Item>
std::vector<Item> arrange(std::vector<Item> items, const std::vector<Dependent>& links,
                          const std::vector<std::size_t>& order) {
  std::vector<Item> result;
  result.reserve(items.size());
  for (const std::size_t index : order) {
    Item& item = result.emplace_back(std::move(items[index]));
    for (const Located& need : links[index].needs) item.needs.push_back(need.text);
  }
  return result;
}

void refuse_build_keys(const yaml::Mapping& section) {
  for (const std::string_view key : keys_of_built_library()) {
    if (!section[key]) continue;
    section[key].fail_key(fmt::format("`{}` has no effect on a ready-built `package`", key),
                          "remove it, or build the library with `source` and `run`");
  }
}

std::vector<std::string> read_license_files(ValueReader& reader, const yaml::Value& value) {
  std::vector<std::string> files;
  for (const yaml::Value& item : value.list()) {
    const auto written = reader.line(item);
    if (!written) continue;
    const fs::path path = fs::path(*written).lexically_normal();
    if (path.is_absolute() || *path.begin() == "..") {
      item.fail("a licence file must be inside the library's source", "give its path from the source's top");
    }
    files.push_back(path);
  }
  return files;
}

Library read_library(ValueReader& reader, const yaml::Field& field, const yaml::Mapping& section,
                     AllowedNames scope) {
  Library library{.name = field.name, .where = field.value.key_place()};
  reader.check_name(library.name, library.where, "library");
  if (section.one_of({"run", "package"}) == "package") refuse_build_keys(section);
  library.packages = reader.lines(section["package"]);
  if (section["package"] && section["package"].list().empty())
    section["package"].fail("`package` names no package", "give a conda-forge package, such as `libffi=3.4`");
  require_partner(section, {"without"}, "package");
  library.without = reader.lines(section["without"]);
  library.source = read_source(reader, section["source"], scope);
  scope = with_commit_of(library.source, scope);
  library.run = reader.script(section["run"], scope);
  library.version = reader.line(section["version"]).value_or("");
  library.license_files = read_license_files(reader, section["license_files"]);
  library.options = read_options(reader, section, scope);
  return library;
}

void refuse_python_keys(const yaml::Mapping& section) {
  for (const char* key : {"python", "requires", "constraints"}) {
    if (!section[key]) continue;
    section[key].fail_key(fmt::format("`{}` needs a step that has a Python", key), "add `each: python`");
  }
}

Step read_step(ValueReader& reader, const yaml::Field& field, const yaml::Mapping& section,
               AllowedNames scope) {
  Step step{.name = field.name, .where = field.value.key_place()};
  reader.check_name(step.name, step.where, "step");
  if (step.name == all_wheels) {
    reader.diagnostics().add(step.where, "a step cannot be called `wheels`",
                             "in `needs`, that name means all tested wheels");
  }
  step.source = read_source(reader, section["source"], scope);
  step.each_python = section["each"].present();
  reader.filled(section["each"]).choice({"python"});
  if (!step.each_python) refuse_python_keys(section);
  scope = with_commit_of(step.source, scope);
  scope.python = step.each_python;
  step.run = reader.script(section.required("run"), scope);
  step.exported = reader.filled(section["export"]).boolean().value_or(false);
  step.pythons = reader.pythons(section["python"]);
  step.image = reader.located(section["image"]);
  step.options = read_options(reader, section, scope);
  step.requirements = reader.requirements(section, scope, step.options);
  return step;
}

// Takes `wheels` out of `needs`, and returns whether it was there.
bool take_wheels(std::vector<Located>& needs, bool has_wheels, Diagnostics& diagnostics) {
  return std::erase_if(needs, [&](const Located& need) {
           if (need.text == all_wheels && !has_wheels) {
             diagnostics.add(need.where, "this recipe builds no wheels", "give it a top-level `source`");
           }
           return need.text == all_wheels;
         }) > 0;
}

}  // namespace

std::vector<Library> read_libraries(ValueReader& reader, const yaml::Value& value, AllowedNames scope) {
  const Keys keys = keys_of("library");
  std::vector<Library> libraries;
  std::vector<Dependent> links;
  for (const yaml::Field& field : value.fields()) {
    const yaml::Mapping section = field.value.mapping(keys);
    libraries.push_back(read_library(reader, field, section, scope));
    links.push_back({field.name, read_needs(reader, section["needs"])});
  }
  return arrange(std::move(libraries), links,
                 dependency_order(links, "library", "libraries", {}, reader.diagnostics()));
}

std::vector<Step> read_steps(ValueReader& reader, const yaml::Value& value, AllowedNames scope,
                             bool has_wheels) {
  const Keys keys = keys_of("step");
  const std::vector<yaml::Field> fields = value.fields();
  std::vector<Step> steps;
  steps.reserve(fields.size());
  std::vector<Dependent> links;
  for (const yaml::Field& field : fields) {
    const yaml::Mapping section = field.value.mapping(keys);
    steps.push_back(read_step(reader, field, section, scope));
    links.push_back({field.name, read_needs(reader, section["needs"])});
    steps.back().needs_wheels = take_wheels(links.back().needs, has_wheels, reader.diagnostics());
  }
  const auto also_known = has_wheels ? std::vector<std::string>{all_wheels} : std::vector<std::string>();
  return arrange(std::move(steps), links,
                 dependency_order(links, "step", "steps", also_known, reader.diagnostics()));
}

}  // namespace ww::recipe
