#include "cibuildwheel/generated_recipe.h"

#include <fmt/core.h>

#include "archive/reader.h"
#include "base/error.h"
#include "base/text.h"
#include "cibuildwheel/sections.h"
#include "cibuildwheel/writer.h"
#include "git/checkout.h"

namespace ww::cibuildwheel {
namespace {

// Pythons that are treated alike.
struct Group {
  std::vector<std::string> sections;
  std::vector<std::string> pythons;
};

void add_to_groups(std::vector<Group>& groups, const std::vector<std::string>& sections,
                   const std::string& python) {
  auto group = std::find_if(groups.begin(), groups.end(),
                            [&](const Group& each) { return each.sections == sections; });
  if (group == groups.end()) group = groups.insert(group, {sections, {}});
  group->pythons.push_back(python);
}

std::string as_item(const std::string& body) {
  return "-" + indent(body).substr(1);
}

// Tests stay out of the matrix, so that Pythons which differ only in them can share an abi3 wheel.
std::string write_tests(std::vector<Group> groups) {
  if (groups.size() == 1) return write_section("test", groups.front().sections.front());
  std::erase_if(groups, [](const Group& each) { return each.sections.front().empty(); });
  std::string body;
  for (const Group& group : groups) {
    const std::string test =
        fmt::format("when: python in [{}]\n", join(group.pythons, ", ")) + group.sections.front();
    body += groups.size() == 1 ? test : as_item(test);
  }
  return write_section("test", body);
}

// A section that differs between groups stands in each one's matrix record.
std::string write_groups(const std::vector<Group>& groups, const std::string& source) {
  const Group& first = groups.front();
  std::string shared = (groups.size() == 1 ? write_list("python", first.pythons) : "") + source;
  std::vector<std::string> records;
  for (const Group& group : groups) {
    records.push_back(fmt::format("label: set{}\n", records.size() + 1) +
                      write_list("python", group.pythons));
  }
  for (std::size_t part = 0; part < first.sections.size(); ++part) {
    const auto is_as_in_first = [&](const Group& each) {
      return each.sections[part] == first.sections[part];
    };
    if (std::all_of(groups.begin(), groups.end(), is_as_in_first)) {
      shared += first.sections[part];
      continue;
    }
    for (std::size_t i = 0; i < groups.size(); ++i) records[i] += groups[i].sections[part];
  }
  std::string matrix;
  for (const std::string& record : records) matrix += as_item(record);
  return groups.size() == 1 ? shared : shared + write_section("matrix", matrix);
}

std::string write_path(const std::string& key, const fs::path& path) {
  return write_text(key, path.native().starts_with('-') ? "." / path : path);
}

std::string write_comments(const std::vector<std::string>& notes) {
  return notes.empty() ? ""
                       : "# Where this differs from the project's cibuildwheel settings:\n# - " +
                             join(notes, "\n# - ") + "\n";
}

}  // namespace

bool is_project(const fs::path& path) {
  if (fs::is_directory(path)) return fs::exists(path / "pyproject.toml") || fs::exists(path / "setup.py");
  return fs::is_regular_file(path) && archive::is_archive(path);
}

GeneratedRecipe generate_recipe(const fs::path& project, const fs::path& recipe_folder,
                                const Environment& host) {
  const Files files(project);
  if (!files.read("pyproject.toml") && !files.read("setup.py")) {
    throw Error(Fault::input, fmt::format("{} holds no pyproject.toml or setup.py", project.string()),
                "name a recipe, a Python project's folder or an sdist");
  }
  const Metadata metadata = read_metadata(files);
  Notes notes;
  const Settings settings(files, metadata.pyproject, host, notes);
  const auto forced = host.find("CIBW_PROJECT_REQUIRES_PYTHON");
  const bool is_forced = forced != host.end() && !forced->second.empty();
  const std::vector<Target> targets =
      select_targets(settings, is_forced ? forced->second : metadata.requires_python, notes);

  const fs::path path = fs::proximate(fs::absolute(files.source()), fs::absolute(recipe_folder / "."));
  const Context context{.files = files,
                        .metadata = metadata,
                        .settings = settings,
                        .host = host,
                        .path_in_recipe = path,
                        .notes = notes};
  std::vector<Group> groups;
  std::vector<Group> tests;
  for (const Target& target : targets) {
    const Sections sections = write_sections(context, target);
    add_to_groups(groups, sections.for_building, target.python);
    add_to_groups(tests, {sections.test}, target.python);
  }
  GeneratedRecipe draft{.name = metadata.name, .notes = notes.all()};
  if (!settings.any()) {
    // Nothing was asked for, so nothing is missed, and the recipe follows the image's Pythons.
    groups.front().pythons.clear();
    draft.notes.clear();
  }
  // cibuildwheel copies the whole folder, with what git ignores.
  std::vector<std::string> include;
  if (files.is_folder() && git::top_of_checkout(project)) include.emplace_back("*");
  const std::string source =
      write_section("source", write_path("path", path) + write_path("subdir", files.subdir()) +
                                  write_list("include", include));
  draft.text = write_comments(draft.notes) + write_text("name", draft.name) + write_groups(groups, source) +
               write_tests(tests);
  return draft;
}

}  // namespace ww::cibuildwheel
