#include "model/recipe/expansion_limits.h"

#include "core/base/error.h"
#include "core/base/units.h"
#include "formats/yaml/document.h"

namespace ww::recipe {

void check_value_size(std::size_t bytes) {
  constexpr std::size_t longest_value = std::size_t{8} << 20U;
  if (bytes <= longest_value) return;
  throw Error(Fault::input,
              "with its variables filled in, this passes the limit of " + format_size(longest_value),
              "look for variables that repeat each other");
}

void ExpansionBudget::spend(std::size_t bytes) {
  // Each value has a fixed cost, so that very many empty ones meet the limit too.
  constexpr std::size_t cost_of_a_piece = 32;
  spent_ += bytes + cost_of_a_piece;
  if (!is_spent()) return;
  throw Error(Fault::input,
              "with its variables and matrix written out, the recipe passes the limit of " +
                  format_size(yaml::limits::expanded_text),
              "look for variables that repeat each other");
}

void ExpansionBudget::spend_on_value(std::size_t used, std::size_t bytes) {
  check_value_size(used + bytes);
  spend(bytes);
}

bool ExpansionBudget::is_spent() const {
  return spent_ > yaml::limits::expanded_text;
}

}  // namespace ww::recipe
