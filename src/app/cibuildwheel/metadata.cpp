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

}  // namespace ww::cibuildwheel
