// Translates "as under cibuildwheel" into ordinary settings, so that no step has to ask where its recipe came
// from.
#include "model/recipe/sections.h"

namespace ww::recipe {

void follow_cibuildwheel(Recipe& recipe) {
  recipe.may_be_narrowed_by_host = true;
  for (Variant& variant : recipe.variants) {
    variant.has_stand_ins = true;
    variant.source_is_at_project = true;
    variant.sets_build_identifier = true;
    variant.shares_wheels = true;
    variant.ties_additions_to_commands = true;
    variant.prepare.has_own_python_env = true;
    variant.prepare.edits_are_uncommitted = true;
    for (Test& test : variant.tests) {
      test.copies_source = true;
      test.may_require_itself = true;
    }
  }
}

bool runs_cibuildwheel_commands(const StepOptions& options) {
  return options.env.contains("CIBUILDWHEEL");
}

}  // namespace ww::recipe
