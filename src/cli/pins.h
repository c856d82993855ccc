#pragma once

#include "engine/events.h"
#include "recipe/lock.h"
#include "recipe/recipe.h"
#include "source/snapshot.h"

namespace ww::cli {

// What a recipe was built from, in the form in which the history compares two runs.
engine::InputsPinned describe_pins(const recipe::Recipe& recipe, const recipe::Lock& used,
                                   const source::CheckoutState& checkout);

}  // namespace ww::cli
