#include "app/cli/wheel_guards.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "model/recipe/recipe.h"

namespace ww::cli {

Option allow_in_wheels_option() {
  return {.name = "--allow",
          .value_name = "GUARDS",
          .help = "Accept what these guards would stop",
          .repeatable = true};
}

std::set<std::string> allowed_in_wheels(const Arguments& arguments) {
  std::set<std::string> allowed;
  for (const std::string& name : split(join(arguments.values("--allow"), ","), ',')) {
    if (std::ranges::count(recipe::guard_names(), name) == 0) {
      throw Error(Fault::input, fmt::format("--allow {}: there is no such guard", name),
                  "choose among " + join(recipe::guard_names(), ", "));
    }
    allowed.insert(name);
  }
  if (arguments.has("--allow-isa-extensions")) allowed.insert("native-cpu");
  return allowed;
}

}  // namespace ww::cli
