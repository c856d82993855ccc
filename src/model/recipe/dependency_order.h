// Puts steps or libraries in the order of their `needs`.
#pragma once

#include "model/recipe/recipe.h"

namespace ww::recipe {

struct Dependent {
  std::string name;
  std::vector<Located> needs;
};

// Indices into `items`: each after those it needs, and otherwise in the given order. Reports unknown names
// and cycles. `noun` and `plural` say what the items are; `also_known` are offered for a misspelling too.
std::vector<std::size_t> dependency_order(const std::vector<Dependent>& items, std::string_view noun,
                                          std::string_view plural, const std::vector<std::string>& also_known,
                                          Diagnostics& diagnostics);

}  // namespace ww::recipe
