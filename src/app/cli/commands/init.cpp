// `wheelworks init`: writes down the recipe that `build` would make for a project.
#include <fmt/core.h>

#include "app/cibuildwheel/generated_recipe.h"
#include "app/cli/options.h"
#include "app/cli/request.h"
#include "app/run/recipes.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::cli {
namespace {

constexpr const char* test_example =
    "\n# Without `test`, each wheel is only installed. To run the project's tests too:\n"
    "# test:\n#   requires: [pytest]\n#   run: pytest $SOURCE/tests\n";

int run_init(const Arguments& arguments) {
  const fs::path project = arguments.operands.empty() ? "." : arguments.operands.front();
  const fs::path folder = fs::is_directory(project) ? project : ".";
  const fs::path target = (folder / run::default_recipe_name).lexically_normal();
  const bool only_print = arguments.has("--print");
  if (!only_print && !arguments.has("--force") && fs::exists(fs::symlink_status(target))) {
    throw Error(Fault::input, target.string() + " exists already",
                "--print shows a new one, from which you can take what you need");
  }
  const std::shared_ptr<const catalog::Catalog> catalog = package_catalog(arguments);
  cibuildwheel::GeneratedRecipe draft = cibuildwheel::generate_recipe(
      {.project = project,
       .recipe_folder = folder,
       .host = host_environment(),
       .catalog = *catalog,
       .config_file = arguments.value("--config-file").value_or(""),
       .to_keep = lock::load_lock(recipe::lock_path_for(run::recipe_path_for(project))),
       .architectures = chosen_architectures(arguments),
       .all_platforms = arguments.has("--all-platforms")});
  if (!contains(draft.text, "test:\n")) draft.text += test_example;
  if (only_print) {
    for (const std::string& warning : draft.warnings) print_error(fmt::format("warning: {}\n", warning));
    print(draft.text);
    return 0;
  }
  write_file_atomically(target, draft.text);
  for (const std::string& note : draft.notes) print_error(fmt::format("note: {}\n", note));
  print(fmt::format("Wrote {}. Next: wheelworks build {}\n", target.string(), shell_quote(target.string())));
  return 0;
}

const Registration init_command(
    {.name = "init",
     .summary = "Write a first recipe for a project, from its cibuildwheel settings if it has any",
     .operands = {.name = "PROJECT",
                  .help = "A project's folder (default: the current one) or an sdist",
                  .most = 1},
     .options = joined({{{.name = "--print", .help = "Print the recipe instead of writing wheelworks.yaml"},
                         {.name = "--force", .help = "Replace an existing wheelworks.yaml"}},
                        project_options()}),
     .run = run_init});

}  // namespace
}  // namespace ww::cli
