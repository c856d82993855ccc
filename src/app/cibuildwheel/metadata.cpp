#include "app/cibuildwheel/metadata.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "formats/packaging/requirement.h"
#include "model/recipe/recipe.h"

namespace ww::cibuildwheel {
namespace {

struct Lookup {
  const char* file;
  const char* pattern;
};

std::string first_match(const Files& files, std::initializer_list<Lookup> places) {
  for (const auto& [file, pattern] : places) {
    std::string found;
    if (RE2::PartialMatch(files.read(file).value_or(""), pattern, &found)) return std::string(trim(found));
  }
  return {};
}

std::string name_from_path(const Files& files) {
  const std::string name = fs::weakly_canonical(fs::absolute(files.project())).filename();
  return files.is_folder() ? name : name.substr(0, std::min(name.rfind('-'), name.find('.')));
}

void add_group(const packaging::Toml& groups, const std::string& name, std::set<std::string>& seen,
               std::vector<std::string>& found) {
  if (!seen.insert(packaging::normalize_project_name(name)).second) return;
  const auto group = std::ranges::find(
      groups.children, packaging::normalize_project_name(name),
      [](const packaging::Toml& each) { return packaging::normalize_project_name(each.key); });
  if (group == groups.children.end()) {
    packaging::refuse(groups.where, fmt::format("pyproject.toml has no dependency group `{}`", name),
                      "check `test-groups` and `include-group`");
  }
  for (const packaging::Toml& item : group->children) {
    if (item.kind == packaging::Toml::Kind::scalar) {
      found.push_back(item.text);
    } else {
      add_group(groups, item["include-group"].text, seen, found);
    }
  }
}

// Only a marker that plainly names another system is judged. A package too many does no harm.
bool is_for_another_system(const std::string& marker) {
  static const RE2 other(
      R"((?i)\s*(platform_system|sys_platform|os_name)\s*(==\s*['"](win|darwin|nt)|!=\s*['"](linux|posix))\w*['"]\s*)");
  return RE2::FullMatch(marker, other);
}

}  // namespace

Metadata read_metadata(const Files& files) {
  Metadata metadata{.pyproject = packaging::parse_toml(files.read("pyproject.toml").value_or(""),
                                                       files.shown_name("pyproject.toml"))};
  const packaging::Toml& project = metadata.pyproject["project"];
  std::string name = project["name"].text;
  if (name.empty()) name = metadata.pyproject["tool"]["poetry"]["name"].text;
  if (name.empty()) {
    name =
        first_match(files, {{"PKG-INFO", R"((?m)^Name:(.+)$)"},
                            {"setup.cfg", R"((?ms)^\[metadata\].*?^name\s*[=:]([^\n]+))"},
                            {"setup.py", R"((?s)\bsetup\((?:\s*|[^()]*?,\s*)name\s*=\s*['"]([^'"]+)['"])"}});
  }
  // A folder's name may hold anything.
  name = name.empty() ? name_from_path(files) : name;
  RE2::GlobalReplace(&name, RE2("[^A-Za-z0-9]+", RE2::Latin1), " ");
  metadata.name = packaging::normalize_project_name(replace_all(trim(name), " ", "-"))
                      .substr(0, recipe::limits::name_length);
  if (metadata.name.empty()) metadata.name = "project";
  metadata.requires_python =
      project["requires-python"]
          ? project["requires-python"].text
          : first_match(files, {{"setup.cfg", R"((?m)^python_requires\s*[=:](.+)$)"},
                                {"setup.py", R"(\bpython_requires\s*=\s*['"]([^'"{%]+)['"])"}});
  return metadata;
}

std::vector<std::string> dependency_group(const packaging::Toml& pyproject, const std::string& name) {
  std::set<std::string> seen;
  std::vector<std::string> found;
  add_group(pyproject["dependency-groups"], name, seen, found);
  return found;
}

std::vector<catalog::Package> declared_packages(const packaging::Toml& pyproject,
                                                const catalog::Catalog& catalog, Notes& notes) {
  // "dep:generic/libffi@>=3", "dep:virtual/compiler/c", and the earlier drafts' "pkg:" and "virtual:".
  static const RE2 form(R"(\s*(?:dep|pkg|virtual):(?:[^;@?#\s]*/)?([^/;@?#\s]+)[^;]*;?(.*))");
  std::vector<catalog::Package> packages;
  for (const char* key : {"build-requires", "host-requires"}) {
    for (const std::string& item : pyproject["external"][key].texts()) {
      std::string name;
      std::string marker;
      RE2::FullMatch(item, form, &name, &marker);
      if (is_for_another_system(marker) || catalog.is_present(name)) continue;
      const catalog::SystemPackage* listing = catalog.by_system_name(name);
      if (listing == nullptr) listing = catalog.by_name(name);
      if (listing == nullptr) {
        notes.warn(fmt::format(
            "[external]: nothing stands in for {}: name a conda-forge package under `libraries` or `tools`",
            item));
        continue;
      }
      packages.push_back(listing->package);
      notes.add(fmt::format("[external]: conda-forge's {} stands in for {}",
                            join(listing->package.specs, ", "), item));
    }
  }
  return packages;
}

}  // namespace ww::cibuildwheel
