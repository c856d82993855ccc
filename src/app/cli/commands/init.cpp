// `wheelworks init`: writes down the recipe that `build` would make for a project.
#include <fmt/core.h>

#include "app/cibuildwheel/generated_recipe.h"
#include "app/cli/options.h"
#include "app/cli/request.h"
#include "app/run/aside.h"
#include "app/run/members.h"
#include "app/run/recipes.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::cli {
namespace {

// Editors that use yaml-language-server read the second line.
constexpr const char* schema_lines =
    "\n# For completion and checks in your editor, run `wheelworks schema > wheelworks.schema.json`.\n"
    "# yaml-language-server: $schema=wheelworks.schema.json\n";

constexpr const char* test_example =
    "\n# Without `test`, each wheel is only installed. To run the project's tests too:\n"
    "# test:\n#   requires: [pytest]\n#   run: pytest $SOURCE/tests\n";

constexpr const char* collection_example =
    "\n# Without `python`, it is built for every Python of the image. To serve it as an index:\n"
    "# python: [3.12]\n# publish: {dir: index, keep: 7}\n";

cibuildwheel::GeneratedRecipe draft_of_project(const Arguments& arguments, const fs::path& project,
                                               const fs::path& folder) {
  const std::shared_ptr<const catalog::Catalog> catalog = package_catalog(arguments);
  const std::optional<std::string> release = run::release_named_by(project);
  std::optional<TempFolder> scratch;
  cibuildwheel::GeneratedRecipe draft = cibuildwheel::generate_recipe(
      {.project = release ? run::fetch_release(request_from(arguments), scratch.emplace().path()) : project,
       .recipe_folder = folder,
       .host = host_environment(),
       .catalog = *catalog,
       .config_file = arguments.value("--config-file").value_or(""),
       .requirement = release.value_or(""),
       .to_keep = lock::load_lock(
           recipe::lock_path_for(release ? run::path_of_release(*release) : run::recipe_path_for(project))),
       .architectures = chosen_architectures(arguments),
       .all_platforms = arguments.has("--all-platforms")});
  if (!contains(draft.text, "test:\n")) draft.text += test_example;
  return draft;
}

cibuildwheel::GeneratedRecipe draft_of_collection(const Arguments& arguments) {
  if (!arguments.operands.empty())
    throw Error(Fault::input, "a recipe is for a project or for a collection",
                "leave out either the project or -r");
  return {.text = run::recipe_of_requirements(request_from(arguments), true).text + collection_example};
}

int run_init(const Arguments& arguments) {
  const fs::path project = arguments.operands.empty() ? "." : arguments.operands.front();
  const fs::path folder = fs::is_directory(project) ? project : ".";
  const fs::path target = (folder / run::default_recipe_name).lexically_normal();
  const bool only_print = arguments.has("--print");
  if (!only_print && !arguments.has("--force") && fs::exists(fs::symlink_status(target))) {
    throw Error(Fault::input, target.string() + " exists already",
                "--print shows a new one, from which you can take what you need");
  }
  const cibuildwheel::GeneratedRecipe draft = arguments.has("--requirements")
                                                  ? draft_of_collection(arguments)
                                                  : draft_of_project(arguments, project, folder);
  if (only_print) {
    for (const std::string& warning : draft.warnings) print_error(fmt::format("warning: {}\n", warning));
    print(draft.text + schema_lines);
    return 0;
  }
  write_file_atomically(target, draft.text + schema_lines);
  for (const std::string& note : draft.notes) print_error(fmt::format("note: {}\n", note));
  print(fmt::format("Wrote {}. Next: wheelworks build {}\n", target.string(), shell_quote(target.string())));
  return 0;
}

const Registration init_command(
    {.name = "init",
     .summary = "Write a first recipe for a project, from its cibuildwheel settings if it has any",
     .example = "--print",
     .operands = {.name = "PROJECT",
                  .help = "A project's folder (default: the current one), an sdist or pypi:NAME",
                  .most = 1},
     .options = joined({{{.name = "--print", .help = "Print the recipe instead of writing wheelworks.yaml"},
                         {.name = "--force", .help = "Replace an existing wheelworks.yaml"}},
                        project_options(),
                        collection_options(),
                        fetch_options(),
                        {cache_dir_option}}),
     .run = run_init});

}  // namespace
}  // namespace ww::cli
