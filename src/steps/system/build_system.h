// The system in which a matrix record builds: a builder, its native libraries, and the supply of its
// requirements.
#pragma once

#include "steps/requirements/install_target.h"
#include "steps/system/libraries.h"

namespace ww::system {

struct BuildSystem {
  builder::Builder builder;
  const Libraries& libraries;
  requirements::WheelSupply& supply;

  requirements::InstallTarget install_target(const image::Python& python) const {
    return {builder, supply, python};
  }
};

}  // namespace ww::system
