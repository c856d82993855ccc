// Brings pinned downloads into the store before any script asks: for `fetch`, mirrors and cluster nodes.
#pragma once

#include "exec/downloads/world.h"

namespace ww::downloads {

enum class OnMiss : std::uint8_t {
  fail,   // once all others are fetched
  go_on,  // the script may no longer ask for it
};

// The output is a folder mirror that holds them.
engine::Result fetch_ahead(const World& world, const lock::Lock& pins, const engine::StepContext& context,
                           OnMiss on_miss);

}  // namespace ww::downloads
