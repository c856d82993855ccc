// The limits on text that variables make. A few lines that repeat each other could otherwise fill the memory.
#pragma once

#include <cstddef>

namespace ww::recipe {

// Throws Fault::input if one value may not be so long.
void check_value_size(std::size_t bytes);

// Sums the text that is made for one recipe: over its matrix, or over the settings that it is made from.
class ExpansionBudget {
 public:
  // Call it for each piece, before the piece is copied. Throws Fault::input once the sum passes the limit.
  void spend(std::size_t bytes);
  // The same for a piece that is appended to a value, which has `used` bytes so far.
  void spend_on_value(std::size_t used, std::size_t bytes);
  bool is_spent() const;

 private:
  std::size_t spent_ = 0;
};

}  // namespace ww::recipe
