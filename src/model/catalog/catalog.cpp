#include "model/catalog/catalog.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/base/lists.h"
#include "core/base/text.h"
#include "formats/yaml/reader.h"
#include "model/catalog/embedded.h"

namespace ww::catalog {
namespace {

std::string flow_list(const std::vector<std::string>& items) {
  return '[' + join(transformed(items, yaml::quote), ", ") + ']';
}

// Names of packages and commands must be plain, because files and steps are named after them.
void check_plain(const std::string& name, const Location& where, Diagnostics& diagnostics) {
  static const RE2 plain(R"(\w[\w.+-]{0,99})");
  if (!RE2::FullMatch(name, plain))
    diagnostics.add(where, fmt::format("`{}` is not a name", name), "use letters, digits and _ . + -");
}

SystemPackage read_system_package(const yaml::Field& field, bool is_tool, Diagnostics& diagnostics) {
  std::vector<std::string_view> names{"package", "standard", "system", "headers", "modules", "commands"};
  if (!is_tool) names.emplace_back("without");
  const yaml::Mapping keys = field.value.mapping(names);
  check_plain(field.name, field.value.key_place(), diagnostics);
  SystemPackage listed{.package = {.name = field.name, .is_tool = is_tool, .specs = keys["package"].texts()},
                       .system = keys["system"].texts(),
                       .commands = keys["commands"].texts()};
  if (listed.package.specs.empty()) listed.package.specs = {field.name};
  listed.is_standard = keys["standard"].boolean().value_or(false);
  if (!is_tool) listed.package.without = keys["without"].texts();
  for (const std::string& command : listed.commands)
    check_plain(command, keys["commands"].where(), diagnostics);
  listed.signs = listed.commands;
  for (const char* key : {"headers", "modules"}) append(listed.signs, keys[key].texts());
  if (is_tool || !listed.is_standard) return listed;
  for (const std::string& header : keys["headers"].texts())
    listed.standard_files.push_back("include/" + header);
  for (const std::string& module : keys["modules"].texts()) {
    listed.standard_files.push_back("lib64/pkgconfig/" + module + ".pc");
    listed.standard_files.push_back("lib64/lib" + module + ".so");
  }
  return listed;
}

// What `bundling` already holds stays, because a user's files are read before the built-in list.
void read_bundling(const yaml::Field& field, Bundling& bundling) {
  const yaml::Mapping keys = field.value.mapping({"paths", "license_in"});
  if (const auto other = keys["license_in"].text()) bundling.licence_packages.try_emplace(field.name, *other);
  for (const yaml::Field& rule : keys["paths"].fields()) {
    const std::string to = rule.value.text().value_or(rule.name);
    if (rule.name.starts_with('/') ? !to.starts_with('/') : rule.name.size() != to.size() || to.empty()) {
      rule.value.fail(
          fmt::format("`{}` cannot become `{}`", rule.name, to),
          "give a path below the prefix and an absolute one, as in `/share/fonts: /usr/share/fonts`, or "
          "two texts of one length");
    }
    bundling.path_rules[field.name].try_emplace(rule.name, to);
  }
}

template <class Fits>
const SystemPackage* first_that(const Catalog& catalog, Fits fits) {
  const std::vector<const SystemPackage*> all = catalog.all();
  const auto found = std::ranges::find_if(all, [&](const SystemPackage* each) { return fits(*each); });
  return found == all.end() ? nullptr : *found;
}

}  // namespace

bool Package::is_in(const recipe::Variant& variant) const {
  const auto is_among = [&](const std::vector<std::string>& others) {
    return std::ranges::all_of(specs, [&](const std::string& spec) {
      return recipe::names_package(others, recipe::package_of(spec));
    });
  };
  if (is_tool) return is_among(variant.tools);
  return std::ranges::any_of(variant.libraries, [&](const recipe::Library& library) {
    return library.name == name || is_among(library.packages);
  });
}

void Package::add_to(recipe::Variant& variant) const {
  if (is_in(variant)) return;
  if (!is_tool) {
    variant.libraries.push_back({.name = name, .packages = specs, .without = without, .is_added = true});
    return;
  }
  for (const std::string& spec : specs) {
    if (recipe::names_package(variant.tools, recipe::package_of(spec))) continue;
    variant.tools.push_back(spec);
    variant.added_tools.insert(spec);
  }
}

std::string Package::library_text() const {
  return fmt::format("{{package: {}{}}}", specs.size() == 1 ? yaml::quote(specs.front()) : flow_list(specs),
                     without.empty() ? "" : ", without: " + flow_list(without));
}

std::string Package::recipe_line() const {
  return is_tool ? "tools: " + flow_list(specs) : fmt::format("libraries: {{{}: {}}}", name, library_text());
}

Catalog::Catalog(const std::vector<fs::path>& users_files) {
  for (const fs::path& file : users_files)
    read(users_texts_.emplace_back(yaml::read_text(file)), file, users_);
}

std::shared_ptr<Catalog> Catalog::of_texts(const std::vector<std::string>& texts) {
  auto catalog = std::make_shared<Catalog>();
  for (const std::string& text : texts)
    read(catalog->users_texts_.emplace_back(text), "the system packages", catalog->users_);
  return catalog;
}

void Catalog::read(const std::string& text, const std::string& name, List& list) {
  Diagnostics diagnostics;
  const auto document = yaml::Document::parse(text, name, diagnostics);
  const yaml::Mapping top =
      yaml::Value(document, diagnostics).mapping({"present", "tools", "libraries", "bundled"});
  for (const yaml::Field& field : top["bundled"].fields()) read_bundling(field, list.bundling);
  append(list.present, top["present"].texts());
  for (const bool is_tool : {true, false}) {
    for (const yaml::Field& field : top[is_tool ? "tools" : "libraries"].fields())
      list.packages.push_back(read_system_package(field, is_tool, diagnostics));
  }
  diagnostics.throw_if_any();
}

const Catalog::List& Catalog::built_in() {
  static const List list = [] {
    const std::string name = "system-packages.yaml";
    List parsed;
    read(std::string(embedded_files().at(name)), name, parsed);
    return parsed;
  }();
  return list;
}

std::vector<const SystemPackage*> Catalog::all() const {
  std::vector<const SystemPackage*> packages;
  for (const List* list : {&users_, &built_in()}) {
    for (const SystemPackage& listed : list->packages) packages.push_back(&listed);
  }
  return packages;
}

const SystemPackage* Catalog::by_name(const std::string& name) const {
  return first_that(*this, [&](const SystemPackage& each) { return each.package.name == name; });
}

const std::map<std::string, const SystemPackage*>& Catalog::system_names() const {
  std::call_once(indexed_, [this] {
    for (const List* list : {&users_, &built_in()}) {
      // "bzip2" is a program that every image has, and "bzip2-devel" a library.
      for (const std::string& name : list->present) system_names_.try_emplace(name);
      for (const char* flavour : {"", "-dev", "-devel", "-static"}) {
        for (const SystemPackage& listed : list->packages) {
          for (const std::string& name : listed.system) system_names_.try_emplace(name + flavour, &listed);
        }
        for (const std::string& name : list->present) system_names_.try_emplace(name + flavour);
      }
    }
  });
  return system_names_;
}

const SystemPackage* Catalog::by_system_name(const std::string& name) const {
  return value_or(system_names(), name);
}

const SystemPackage* Catalog::by_sign(const std::string& word) const {
  return first_that(*this, [&](const SystemPackage& each) { return contains(each.signs, word); });
}

const SystemPackage* Catalog::by_standard_file(const std::string& file_name) const {
  return first_that(*this, [&](const SystemPackage& each) {
    return std::ranges::any_of(each.standard_files,
                               [&](const std::string& file) { return file.ends_with('/' + file_name); });
  });
}

Bundling Catalog::bundling() const {
  Bundling all = users_.bundling;
  Bundling more = built_in().bundling;
  all.licence_packages.merge(more.licence_packages);
  for (auto& [package, rules] : more.path_rules) all.path_rules[package].merge(rules);
  return all;
}

bool Catalog::is_present(const std::string& system_name) const {
  return system_names().contains(system_name) && by_system_name(system_name) == nullptr;
}

}  // namespace ww::catalog
