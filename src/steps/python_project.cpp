#include "steps/python_project.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>

#include "base/text.h"
#include "steps/trees.h"
#include "wheel/metadata.h"
#include "wheel/name.h"

namespace ww::steps {
namespace {

std::optional<std::string> text_of(const store::Tree& source, const std::string& path,
                                   const store::Store& store) {
  const store::TreeEntry* entry = source.find(source.resolve(path).value_or(""));
  if (entry == nullptr || !entry->is_file()) return std::nullopt;
  return store.read_blob(entry->blob.digest);
}

toml::table parse_pyproject(const std::string& text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw Error(Fault::step, fmt::format("pyproject.toml:{}:{}: {}", error.source().begin.line,
                                         error.source().begin.column, error.description()));
  }
}

std::vector<std::string> strings_at(const toml::table& table, std::string_view path) {
  std::vector<std::string> strings;
  const auto node = table.at_path(path);
  if (!node) return strings;
  const toml::array* array = node.as_array();
  if (array == nullptr || (!array->empty() && !array->is_homogeneous(toml::node_type::string))) {
    throw Error(Fault::step, fmt::format("pyproject.toml:{}: {} must be a list of strings",
                                         node.node()->source().begin.line, path));
  }
  for (const toml::node& item : *array)
    strings.emplace_back(trim(replace_all(item.value_or(std::string()), "\n", " ")));
  return strings;
}

void read_pyproject(const toml::table& table, PythonProject& project) {
  project.backend = table.at_path("build-system.build-backend").value_or(project.backend);
  project.backend_path = strings_at(table, "build-system.backend-path");
  if (table.at_path("build-system.requires"))
    project.build_requirements = strings_at(table, "build-system.requires");
  if (!table.contains("project")) return;
  project.name = table.at_path("project.name").value_or(project.name);
  project.requires_python = table.at_path("project.requires-python").value_or(project.requires_python);
  const std::vector<std::string> dynamic = strings_at(table, "project.dynamic");
  if (std::find(dynamic.begin(), dynamic.end(), "dependencies") == dynamic.end()) {
    project.dependencies = strings_at(table, "project.dependencies");
  }
}

bool has_compiled_source(const store::Tree& source) {
  const std::vector<std::string> endings =
      split(".c .cc .cpp .cxx .cu .pyx .rs .f .f90 .go .zig .s .i .so .a .o .in", ' ');
  return std::any_of(source.entries().begin(), source.entries().end(), [&](const auto& each) {
    const std::string ending = to_lower(fs::path(each.first).extension().native());
    return each.first != "MANIFEST.in" && std::find(endings.begin(), endings.end(), ending) != endings.end();
  });
}

std::vector<std::uint64_t> release_of(std::string_view version) {
  std::vector<std::uint64_t> numbers;
  for (const std::string& part : split(version, '.')) {
    const std::optional<std::uint64_t> number =
        parse_unsigned(part.substr(0, part.find_first_not_of("0123456789")));
    if (!number) break;
    numbers.push_back(*number);
  }
  return numbers;
}

bool admits(std::string_view clause, std::vector<std::uint64_t> release) {
  const std::string_view relation = clause.substr(0, clause.find_first_not_of("<>=!~"));
  std::vector<std::uint64_t> bound = release_of(trim(clause.substr(relation.size())));
  const auto begins_with = [&](std::size_t count) {
    return count <= release.size() &&
           std::equal(bound.begin(), bound.begin() + static_cast<std::ptrdiff_t>(count), release.begin());
  };
  // What cannot be read is left for the backend and pip to judge.
  if (bound.empty()) return true;
  const bool equal = clause.ends_with('*') && begins_with(bound.size());
  if (relation == "==") return equal || (bound.size() > 2 && begins_with(2));
  if (relation == "!=") return !equal;
  if (relation == "~=") return release >= bound && begins_with(bound.size() - 1);
  if (relation.starts_with('>')) return release > bound;
  return !relation.starts_with('<') || release < bound;
}

}  // namespace

PythonProject PythonProject::read(const store::Tree& source, const std::string& subdir,
                                  const store::Store& store) {
  require_subdir(source, subdir);
  PythonProject project{.backend = "setuptools.build_meta:__legacy__",
                        .build_requirements = {"setuptools>=40.8.0"}};
  if (const std::optional<std::string> text = text_of(source, subdir + "/PKG-INFO", store)) {
    const wheel::Metadata metadata = wheel::parse_metadata(*text);
    project.name = metadata.name;
    project.requires_python = metadata.requires_python;
  }
  project.may_serve_many_pythons = !has_compiled_source(source);
  for (const std::string name : {"pyproject.toml", "setup.py", "setup.cfg", "Cargo.toml"}) {
    const std::optional<std::string> text = text_of(source, subdir + '/' + name, store);
    if (!text) continue;
    project.has_build_files = project.has_build_files || name != "Cargo.toml";
    project.may_serve_many_pythons = project.may_serve_many_pythons || mentions_limited_api(*text);
    if (name == "pyproject.toml") read_pyproject(parse_pyproject(*text), project);
  }
  return project;
}

recipe::LockEntry PythonProject::to_entry() const {
  recipe::LockEntry entry{.facts = {{"name", name},
                                    {"requires_python", requires_python},
                                    {"backend", backend},
                                    {"backend_path", recipe::join_fact(backend_path)},
                                    {"build_requirements", recipe::join_fact(build_requirements)},
                                    {"build_files", has_build_files ? "" : "none"},
                                    {"one_wheel", may_serve_many_pythons ? "possible" : ""}}};
  std::erase_if(entry.facts, [](const auto& fact) { return fact.second.empty(); });
  if (dependencies) entry.facts["dependencies"] = recipe::join_fact(*dependencies);
  return entry;
}

PythonProject PythonProject::from_entry(const recipe::LockEntry& entry) {
  std::map<std::string, std::string> facts = entry.facts;
  PythonProject project{.name = facts["name"],
                        .requires_python = facts["requires_python"],
                        .backend = facts["backend"],
                        .backend_path = recipe::split_fact(entry, "backend_path"),
                        .build_requirements = recipe::split_fact(entry, "build_requirements"),
                        .has_build_files = !facts.contains("build_files"),
                        .may_serve_many_pythons = facts.contains("one_wheel")};
  if (facts.contains("dependencies")) project.dependencies = recipe::split_fact(entry, "dependencies");
  return project;
}

bool mentions_limited_api(std::string_view text) {
  const std::string plain = replace_all(to_lower(text), "-", "_");
  return contains(plain, "limited_api") || contains(plain, "abi3") || contains(plain, "py_api");
}

bool admits_python(std::string_view requires_python, std::string_view python) {
  constexpr std::uint64_t any_late_patch = 999;
  std::vector<std::uint64_t> release = release_of(python);
  release.push_back(any_late_patch);
  const std::vector<std::string> clauses = split(requires_python, ',');
  return std::all_of(clauses.begin(), clauses.end(),
                     [&](const std::string& clause) { return admits(trim(clause), release); });
}

std::vector<std::string> with_extras(const std::vector<std::string>& requirements,
                                     const std::vector<std::string>& extras) {
  std::vector<std::string> applying;
  for (const std::string& requirement : requirements) {
    std::string line = replace_all(replace_all(requirement, "'", "\""), "extra==", "extra == ");
    const bool is_plain = !contains(line, "extra == ");
    bool is_chosen = false;
    for (const std::string& extra : extras) {
      for (const std::string& spelling : {extra, wheel::normalize_project_name(extra)}) {
        const std::string test = fmt::format(R"(extra == "{}")", spelling);
        is_chosen = is_chosen || contains(line, test);
        line = replace_all(line, test, R"(os_name == "posix")");
      }
    }
    if (is_plain || is_chosen) applying.push_back(is_plain ? requirement : line);
  }
  return applying;
}

}  // namespace ww::steps
