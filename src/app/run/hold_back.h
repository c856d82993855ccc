// --upgrade --hold-back: finds, by trial runs, the part of an upgrade that passes.
#pragma once

#include "app/run/request.h"

namespace ww::run {

struct PartialUpgrade {
  // By recipe: the pins that the last good trial used. Nothing if no part of the upgrade is to blame.
  std::optional<std::map<std::string, lock::Lock>> locks;
  engine::Findings warnings;  // what is held back, and why
};

// The trials write only the cache, from which the run itself then takes its results.
PartialUpgrade find_passing_upgrade(const Request& request, const std::vector<recipe::Recipe>& recipes,
                                    Cancellation& cancel);

}  // namespace ww::run
