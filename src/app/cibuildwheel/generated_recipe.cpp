#include "app/cibuildwheel/generated_recipe.h"

#include <fmt/core.h>

#include "app/cibuildwheel/sections.h"
#include "app/cibuildwheel/workflow.h"
#include "app/cibuildwheel/writer.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/archive/reader.h"
#include "formats/packaging/requirement.h"
#include "net/git/checkout.h"

namespace ww::cibuildwheel {
namespace {

// Pythons that are treated alike.
struct Group {
  std::vector<std::string> sections;
  std::vector<std::string> pythons;
  std::string label;
};

// Returns the place of its group.
std::size_t add_to_groups(std::vector<Group>& groups, const std::vector<std::string>& sections,
                          const std::string& python) {
  auto group = std::ranges::find(groups, sections, &Group::sections);
  if (group == groups.end()) group = groups.insert(group, {sections, {}});
  group->pythons.push_back(python);
  return static_cast<std::size_t>(group - groups.begin());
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
    records.push_back(
        write_text("label", group.label.empty() ? fmt::format("set{}", records.size() + 1) : group.label) +
        write_list("python", group.pythons));
  }
  for (std::size_t part = 0; part < first.sections.size(); ++part) {
    const auto is_as_in_first = [&](const Group& each) {
      return each.sections[part] == first.sections[part];
    };
    if (std::ranges::all_of(groups, is_as_in_first)) {
      shared += first.sections[part];
      continue;
    }
    for (std::size_t i = 0; i < groups.size(); ++i) records[i] += groups[i].sections[part];
  }
  std::string matrix;
  for (const std::string& record : records) matrix += as_item(record);
  return groups.size() == 1 ? shared : shared + write_section("matrix", matrix);
}

// `tests` gets them unless they are to stand in the groups.
std::vector<Group> group_targets(const Context& context, const std::vector<Target>& targets,
                                 std::vector<Group>* tests) {
  std::vector<Group> groups;
  std::vector<std::vector<Group>> own_tests;
  for (const Target& target : targets) {
    const Sections sections = write_sections(context, target);
    const std::size_t index = add_to_groups(groups, sections.for_building, target.python);
    own_tests.resize(groups.size());
    add_to_groups(tests != nullptr ? *tests : own_tests[index], {sections.test}, target.python);
  }
  for (std::size_t index = 0; tests == nullptr && index < groups.size(); ++index)
    groups[index].sections.push_back(write_tests(own_tests[index]));
  return groups;
}

// Each platform has matrix records of its own, named as in cibuildwheel's identifiers.
std::string write_builds(const Context& context, const std::vector<Target>& targets,
                         const std::string& source) {
  std::vector<std::pair<std::string, std::vector<Target>>> by_platform;
  for (const Target& target : targets) {
    if (by_platform.empty() || by_platform.back().first != target.platform)
      by_platform.push_back({target.platform, {}});
    by_platform.back().second.push_back(target);
  }
  std::vector<Group> tests;
  std::vector<Group> groups;
  for (const auto& [platform, its_targets] : by_platform) {
    int number = 0;
    for (Group& group : group_targets(context, its_targets, by_platform.size() == 1 ? &tests : nullptr)) {
      if (by_platform.size() > 1)
        group.label = ++number == 1 ? platform : fmt::format("{}.{}", platform, number);
      // The recipe then follows the image's Pythons.
      if (!context.settings.any() && !context.request.all_platforms) group.pythons.clear();
      groups.push_back(std::move(group));
    }
  }
  return write_groups(groups, source) + (tests.empty() ? "" : write_tests(tests));
}

std::string write_path(const std::string& key, const fs::path& path) {
  return write_text(key, path.native().starts_with('-') ? "." / path : path);
}

std::string write_comments(const std::vector<std::string>& notes) {
  return notes.empty() ? ""
                       : "# Where this differs from the project's cibuildwheel settings:\n# - " +
                             join(notes, "\n# - ") + "\n";
}

// Running a workflow's settings unasked would surprise, since they are often for one job of many.
void heed_workflow(const Files& files, RecipeRequest& request, Notes& notes,
                   recipe::ExpansionBudget& budget) {
  std::optional<Workflow> workflow = find_workflow(files, notes, budget);
  if (!workflow) return;
  std::erase_if(workflow->settings, [&](const std::string& name) { return request.host.contains(name); });
  if (!workflow->config_file.empty() && request.config_file.empty())
    workflow->settings.emplace_back("config-file");
  if (!workflow->settings.empty()) {
    notes.add(fmt::format(request.to_keep ? fmt::runtime("taken from {}: {}")
                                          : fmt::runtime("{} sets {}, which only `wheelworks init` reads"),
                          workflow->file, join(workflow->settings, ", ")));
  }
  if (!workflow->unresolved.empty()) {
    notes.add(fmt::format("{} sets {} to what only a run of it knows, so that is left out", workflow->file,
                          join(workflow->unresolved, ", ")));
  }
  if (!request.to_keep) return;
  request.host.merge(workflow->variables);
  if (request.config_file.empty() && !workflow->config_file.empty())
    request.config_file = files.is_folder() && !workflow->config_file.starts_with('{')
                              ? files.source() / workflow->config_file
                              : fs::path(workflow->config_file);
}

GeneratedRecipe nothing_to_build(const std::string& name, const Notes& notes, const RecipeRequest& request) {
  const std::string problem = "the project's settings select no build that can be made here";
  if (!request.allows_empty) {
    throw Error(Fault::input, join_names({problem, join(notes.all(), "\n  ")}, "\n  "),
                "check `build`, `skip` and `archs`, their CIBW_ variables, and requires-python; or give "
                "--allow-empty");
  }
  return {.name = name,
          .text = write_text("name", name) + "steps: {build: {when: false, run: exit}}\n",
          .notes = {problem}};
}

std::string write_release(const std::string& requirement) {
  return write_section("source", write_text("pypi", requirement) + "like_published: true\n");
}

}  // namespace

bool is_project(const fs::path& path) {
  if (fs::is_directory(path)) return fs::exists(path / "pyproject.toml") || fs::exists(path / "setup.py");
  return fs::is_regular_file(path) && archive::is_archive(path);
}

std::string recipe_before_sdist(const std::string& requirement) {
  return write_text("name", packaging::Requirement(requirement).project) + "cibuildwheel: true\n" +
         write_release(requirement);
}

GeneratedRecipe generate_recipe(RecipeRequest request) {
  const fs::path& project = request.project;
  const Environment& host = request.host;
  const Files files(project, host);
  if (!files.read("pyproject.toml") && !files.read("setup.py")) {
    throw Error(Fault::input, fmt::format("{} holds no pyproject.toml or setup.py", project.string()),
                "name a recipe, a Python project's folder or an sdist");
  }
  const Metadata metadata = read_metadata(files);
  const bool is_release = !request.requirement.empty();
  const std::string name = is_release ? packaging::Requirement(request.requirement).project : metadata.name;
  // A recipe that is kept says in a comment what it leaves out, and is then its author's own.
  if (request.to_keep) request.allowed.insert(recipe::guard_names().begin(), recipe::guard_names().end());
  Notes notes(request.allowed, is_release);
  recipe::ExpansionBudget budget;
  heed_workflow(files, request, notes, budget);
  const ProjectSettings settings(files, metadata.pyproject, request.config_file, host, notes);
  const auto forced = host.find("CIBW_PROJECT_REQUIRES_PYTHON");
  const bool is_forced = forced != host.end() && !forced->second.empty();
  // If nothing was asked for, nothing is missed.
  Notes unasked;
  const std::vector<Target> targets =
      select_targets(settings, is_forced ? forced->second : metadata.requires_python, request,
                     settings.any() ? notes : unasked);
  if (targets.empty()) return nothing_to_build(name, notes, request);

  const fs::path path =
      fs::proximate(fs::absolute(files.source()), fs::absolute(request.recipe_folder / "."));
  const Context context{.files = files,
                        .metadata = metadata,
                        .settings = settings,
                        .request = request,
                        .targets = targets,
                        .notes = notes,
                        .budget = budget};
  // cibuildwheel copies the whole folder, with what git ignores.
  std::vector<std::string> include;
  if (files.is_folder() && git::top_of_checkout(project)) include.emplace_back("*");
  const std::string source =
      is_release ? write_release(request.requirement)
                 : write_section("source", write_path("path", path) + write_path("subdir", files.subdir()) +
                                               write_list("include", include));
  const std::string builds = write_builds(context, targets, source);
  return {.name = name,
          .text = write_comments(notes.all()) + write_text("name", name) + "cibuildwheel: true\n" + builds,
          .notes = notes.all(),
          .warnings = notes.warnings()};
}

}  // namespace ww::cibuildwheel
