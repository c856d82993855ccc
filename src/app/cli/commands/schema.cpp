// `wheelworks schema`: the JSON Schema of recipes.
#include "model/recipe/schema.h"

#include "app/cli/command.h"

namespace ww::cli {
namespace {

int run_schema(const Arguments& /*arguments*/) {
  print(recipe::json_schema());
  return 0;
}

const Registration schema_command({.name = "schema",
                                   .summary = "Print the JSON Schema of recipes, for your editor",
                                   .example = "> wheelworks.schema.json",
                                   .run = run_schema});

}  // namespace
}  // namespace ww::cli
