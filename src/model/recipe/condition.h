// The language of `when`: comparisons of variables and literals, joined by and, or and not.
#pragma once

#include <memory>

#include "model/recipe/template.h"

namespace ww::recipe {

class Condition {
 public:
  struct Expression;

  // Always holds.
  Condition() = default;
  // Throws Fault::input for bad syntax, and for a comparison that could never be made.
  static Condition parse(std::string_view text, const Template::Lookup& lookup);

  bool is_always() const { return !expression_; }
  bool holds(const Variables& variables) const;

 private:
  std::shared_ptr<const Expression> expression_;
};

}  // namespace ww::recipe
