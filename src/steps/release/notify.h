// The recipe's `notify`: a script that runs after a run in which the recipe broke or was fixed.
#pragma once

#include <optional>
#include <string>

#include "steps/requirements/install_target.h"

namespace ww::release {

struct Notification {
  std::string change;  // "broke", "changed" or "fixed"
  std::string summary;
  std::string report_json;
};

inline const std::string notify_step = "notify";

// Without a notification it plans only the script's requirements, so that they are locked and fetched.
void plan_notifying(const builder::Builder& builder, requirements::WheelSupply& supply,
                    const std::optional<Notification>& notification);

}  // namespace ww::release
