// The libraries and tools that builds expect of a system, and the conda-forge packages that stand in for
// them. packages/system-packages.yaml is the built-in list.
#pragma once

#include <mutex>
#include "formats/wheel/compiled_paths.h"
#include "model/recipe/recipe.h"

namespace ww::catalog {

// What a recipe gains: one entry of `libraries`, or some of `tools`.
struct Package {
  std::string name;
  bool is_tool = false;
  std::vector<std::string> specs;
  std::vector<std::string> without;

  // The conda-forge package of this name.
  static Package named(const std::string& name, bool is_tool) {
    return {.name = name, .is_tool = is_tool, .specs = {name}};
  }

  bool is_in(const recipe::Variant& variant) const;
  void add_to(recipe::Variant& variant) const;
  // "{package: libpq}".
  std::string library_text() const;
  // "libraries: {libpq: {package: libpq}}", "tools: [cmake]".
  std::string recipe_line() const;

  bool operator==(const Package&) const = default;
};

// One entry of the list: what a system would have, and the package that stands in for it.
struct SystemPackage {
  Package package;
  bool is_standard = false;         // the official images have it
  std::vector<std::string> system;  // its names in distributions and in PEP 725
  std::vector<std::string> commands;
  std::vector<std::string> signs;  // what a build may say that it misses: headers, modules and commands
  std::vector<std::string> standard_files;  // of a library that the official images have, below /usr
};

// What holds for ready-built libraries once a wheel bundles them, by the name of their package.
struct Bundling {
  std::map<std::string, wheel::PathRules> path_rules;
  std::map<std::string, std::string> licence_packages;  // for one whose licence lies in another
};

class Catalog {
 public:
  // A user's files come before the built-in list, which is read on first use. Throws Fault::input.
  explicit Catalog(const std::vector<fs::path>& users_files = {});
  static std::shared_ptr<Catalog> of_texts(const std::vector<std::string>& texts);
  const std::vector<std::string>& users_texts() const { return users_texts_; }

  // Each gives null for what it does not know.
  const SystemPackage* by_name(const std::string& name) const;
  const SystemPackage* by_system_name(const std::string& name) const;
  const SystemPackage* by_sign(const std::string& word) const;
  const SystemPackage* by_standard_file(const std::string& file_name) const;
  // Whether a distribution's package needs nothing to stand in for it.
  bool is_present(const std::string& system_name) const;
  std::vector<const SystemPackage*> all() const;
  // Every name that distributions use, with null for those that are present.
  const std::map<std::string, const SystemPackage*>& system_names() const;

  Bundling bundling() const;

 private:
  struct List {
    std::vector<std::string> present;
    std::vector<SystemPackage> packages;
    Bundling bundling;
  };

  static void read(const std::string& text, const std::string& name, List& list);
  static const List& built_in();

  std::vector<std::string> users_texts_;
  List users_;
  mutable std::once_flag indexed_;
  mutable std::map<std::string, const SystemPackage*> system_names_;
};

}  // namespace ww::catalog
