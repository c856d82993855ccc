// `wheelworks outdated`: lists the pins that `--upgrade` would move, and changes none.
#include <fmt/core.h>

#include "app/cli/options.h"
#include "app/cli/request.h"
#include "app/run/supervise.h"
#include "core/base/text.h"
#include "model/lock/entries.h"
#include "reporting/diagnose/printable.h"

namespace ww::cli {
namespace {

// Each as "six  1.16.0 -> 1.17.0", once however many entries have it.
std::set<std::string> moved_pins(const lock::Lock& saved, const lock::Lock& newest) {
  const std::map<std::string, std::string> before = lock::summarize_pins(saved);
  std::set<std::string> lines;
  for (const auto& [name, now] : lock::summarize_pins(newest)) {
    const std::string* was = find_value(before, name);
    if (was == nullptr || *was == now || name.ends_with(": subject")) continue;
    const std::size_t colon = name.rfind(": ");
    const bool is_package =
        colon != std::string::npos && !name.ends_with(": commit") && !name.ends_with(": digest");
    lines.insert(fmt::format("{}  {} -> {}", is_package ? name.substr(colon + 2) : name, *was, now));
  }
  return lines;
}

int outdated(const Arguments& arguments) {
  run::Request request = request_from(arguments);
  request.quiet = !request.verbose;
  request.locks.start_afresh = true;
  std::string text;
  const int exit_code = run::supervise(request, [&](run::Session& session) {
    session.resolve();
    const std::vector<recipe::Recipe>& recipes = session.workload().recipes();
    for (const recipe::Recipe& recipe : recipes) {
      const fs::path path = request.locks.path.value_or(recipe::lock_path_for(recipe.path));
      if (!fs::exists(path))
        throw Error(Fault::input, "there is no lock " + path.native(), "build or lock the recipe first");
      for (const std::string& line :
           moved_pins(lock::load_lock(path), session.workload().locks().used(recipe.name)))
        text += join_names({recipes.size() > 1 ? recipe.name : "", line}, ": ") + '\n';
    }
  });
  print(diagnose::printable(text.empty() && exit_code == 0 ? "Every pin is the newest that fits.\n" : text));
  return exit_code;
}

const Registration outdated_command({.name = "outdated",
                                     .summary = "List the pins that an upgrade would move",
                                     .example = "-r requirements.txt",
                                     .operands = recipe_operands,
                                     .options = session_options(),
                                     .run = outdated});

}  // namespace
}  // namespace ww::cli
