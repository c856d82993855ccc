#include "app/cibuildwheel/generated_recipe.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/cibuildwheel/records.h"
#include "app/cibuildwheel/release_jobs.h"
#include "app/cibuildwheel/targets.h"
#include "app/cibuildwheel/writer.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/archive/reader.h"
#include "formats/packaging/requirement.h"
#include "net/git/checkout.h"

namespace ww::cibuildwheel {
namespace {

std::string write_path(const std::string& key, const fs::path& path) {
  return write_text(key, path.native().starts_with('-') ? "." / path : path);
}

std::string write_comments(const std::vector<std::string>& notes) {
  return notes.empty() ? "" : "# Notes on the project's settings:\n# - " + join(notes, "\n# - ") + "\n";
}

// A release by name is built as its sdist says. Inside a workflow, the job's own variables are all there is.
std::vector<Job> release_jobs_for(const Files& files, const Metadata& metadata, const RecipeRequest& request,
                                  Notes& notes) {
  if (!request.requirement.empty() || !request.config_file.empty() ||
      value_or(request.host, "GITHUB_ACTIONS") == "true")
    return {};
  return find_release_jobs(files, metadata, request.host, notes);
}

void note_origin(const std::vector<Target>& targets, Notes& notes) {
  std::map<std::string, std::set<std::string>> jobs;  // by file
  std::set<std::string> tools;
  for (const Target& target : targets) {
    const Job& job = *target.job;
    if (job.file.empty()) return;
    jobs[job.file].insert(job.name);
    const std::string release = fmt::format("cibuildwheel {}.{}", job.release / 100, job.release % 100);
    tools.insert(job.is_maturin_action ? "maturin-action"
                 : job.takes_any_release
                     ? release + ", since it pins none: an earlier release may have had other Pythons"
                     : release);
  }
  const auto places = transformed(jobs, [](const auto& each) {
    return fmt::format("{} ({})", each.first, join({each.second.begin(), each.second.end()}, ", "));
  });
  if (!places.empty())
    notes.add(fmt::format("the settings are those of {}, for {}", join(places, " and "),
                          join({tools.begin(), tools.end()}, " and ")));
}

// Where several jobs make one wheel alike, it is built once, with the first test that any of them has.
std::vector<Build> builds_of(const Context& context) {
  std::vector<Build> builds;
  for (const Target& target : context.targets) {
    Sections sections = write_sections(context, target);
    const auto same = std::ranges::find_if(builds, [&](const Build& each) {
      const Target& other = each.target;
      return other.identifier == target.identifier &&
             (other.image == target.image || other.job->file != target.job->file);
    });
    if (same == builds.end()) {
      builds.push_back({target, std::move(sections)});
    } else if (same->sections.for_building != sections.for_building || same->target.image != target.image) {
      context.notes.guard(
          "ignored-setting",
          fmt::format("{} and {} build {} with different settings, and either may be the release",
                      same->target.job->origin(), target.job->origin(), target.identifier),
          fmt::format("set the CIBW_ variables in which they differ yourself, or {}", without_workflows));
    } else if (same->sections.test.empty()) {
      same->sections.test = sections.test;
    }
  }
  return builds;
}

struct Translation {
  std::vector<Record> records;
  std::vector<std::string> impossible_builds;
};

Translation translate(const std::vector<Job>& jobs, const Files& files, const Metadata& metadata,
                      const RecipeRequest& request, bool marks_extras, Notes& notes) {
  const Targets targets(jobs, files, metadata, request, notes);
  if (!marks_extras) note_origin(targets.all(), notes);
  recipe::ExpansionBudget budget;
  const std::vector<Build> builds = builds_of({.files = files,
                                               .metadata = metadata,
                                               .request = request,
                                               .targets = targets.all(),
                                               .notes = notes,
                                               .budget = budget});
  const bool names_architectures = request.all_platforms || !request.architectures.empty();
  return {.records = group_builds(builds, {.names_pythons = !targets.are_defaults(),
                                           .names_architectures = names_architectures,
                                           .merges_architectures = names_architectures && request.to_keep,
                                           .marks_extras = marks_extras}),
          .impossible_builds = targets.impossible()};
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

MemberSettings settings_of_member(const RecipeRequest& request, const std::vector<std::string>& builds,
                                  bool runs_tests) {
  Notes notes(request.allowed, true);
  ConfiguredJob job{Job{.variables = request.host}, ProjectSettings(Environment{})};
  if (!runs_tests) job.variables["CIBW_TEST_COMMAND_LINUX"] = "";
  // The collection chooses the image, and so whether conda-forge serves it.
  const auto targets = [&] {
    return transformed(builds, [&](const std::string& each) {
      Target target = target_of(job, each);
      target.image.clear();
      return target;
    });
  };
  std::vector<Build> all;
  if (request.project.empty()) {
    all = transformed(targets(), [](const Target& each) { return Build{.target = each}; });
  } else {
    const Files files(request.project, request.host);
    const Metadata metadata = read_metadata(files);
    job.settings = ProjectSettings(files, metadata.pyproject, {}, job.variables, notes);
    recipe::ExpansionBudget budget;
    all = builds_of({.files = files,
                     .metadata = metadata,
                     .request = request,
                     .targets = targets(),
                     .notes = notes,
                     .budget = budget});
  }
  MemberSettings settings{.warnings = notes.warnings()};
  for (Record record : group_builds(all, {.names_architectures = true})) {
    if (!runs_tests) record.sections.erase("test");
    std::string text =
        write_release(request.requirement) + (request.project.empty() ? "" : "cibuildwheel: true\n");
    for (const auto& [key, lines] : record.sections) text += lines;
    settings.records.push_back(std::move(text));
  }
  return settings;
}

GeneratedRecipe generate_recipe(RecipeRequest request) {
  const fs::path& project = request.project;
  const Files as_named(project, request.host);
  if (!as_named.read("pyproject.toml") && !as_named.read("setup.py")) {
    throw Error(Fault::input, fmt::format("{} holds no pyproject.toml or setup.py", project.string()),
                "name a recipe, a Python project's folder or an sdist");
  }
  const Metadata metadata = read_metadata(as_named);
  const bool is_release = !request.requirement.empty();
  const std::string name = is_release ? packaging::Requirement(request.requirement).project : metadata.name;
  // A recipe that is kept says in a comment what it leaves out, and is then its author's own.
  if (request.to_keep) request.allowed.insert(recipe::guard_names().begin(), recipe::guard_names().end());
  Notes notes(request.allowed, is_release);
  const std::vector<Job> jobs = release_jobs_for(as_named, metadata, request, notes);
  // A job's commands take {project} to be its own folder.
  const Files files = jobs.empty() ? as_named : as_named.seen_from(jobs.front().folder);
  Translation usual = translate(jobs, files, metadata, request, false, notes);
  if (usual.records.empty()) return nothing_to_build(name, notes, request);

  std::vector<Record> whole;
  const bool is_release_known =
      std::ranges::all_of(jobs, [](const Job& job) { return job.unknown_builds.empty(); });
  if (request.to_keep && !request.all_platforms && request.architectures.empty() && is_release_known) {
    request.all_platforms = true;
    whole = translate(jobs, files, metadata, request, true, notes).records;
  }
  const fs::path path =
      fs::proximate(fs::absolute(files.source()), fs::absolute(request.recipe_folder / "."));
  // cibuildwheel copies the whole folder, with what git ignores.
  std::vector<std::string> include;
  if (files.is_folder() && git::top_of_checkout(project)) include.emplace_back("*");
  const std::string source =
      is_release ? write_release(request.requirement)
                 : write_section("source", write_path("path", path) + write_path("subdir", files.subdir()) +
                                               write_list("include", include));
  const std::string builds = write_records(std::move(usual.records), std::move(whole), source);
  return {.name = name,
          .text = write_comments(notes.all()) + write_text("name", name) + "cibuildwheel: true\n" + builds,
          .notes = notes.all(),
          .warnings = notes.warnings(),
          .impossible_builds = usual.impossible_builds};
}

}  // namespace ww::cibuildwheel
