// Finding and downloading Python packages. pip does both, on the host, so that the user's own index, proxy
// and credentials apply. It is only ever asked for files: no package's code runs outside the sandbox.
#pragma once

#include <set>
#include "core/engine/operation.h"
#include "exec/downloads/world.h"
#include "exec/planner/services.h"
#include "formats/packaging/metadata.h"
#include "formats/packaging/platform.h"
#include "formats/packaging/version.h"
#include "model/lock/lock.h"
#include "steps/requirements/pip_helper.h"

namespace ww::requirements {

struct WheelQuery {
  packaging::Interpreter python;
  packaging::Platform platform;
  std::vector<std::string> requirements;
  std::vector<std::string> constraints;  // lines of constraints files
  bool prereleases = false;
  std::string release;                      // "3.12.11", if the Python that runs pip may be another
  std::vector<lock::PinnedFile> preferred;  // earlier pins, kept where they still fit
  std::vector<packaging::Metadata> own;     // of wheels that the run has built, which come before any index's
  std::set<std::string> siblings;           // projects that other recipes could build
};

// These two answer with a lock entry, and leave its files in the store. If `compare_on` names an
// architecture, the entry also lists the compiled modules of the published wheel for it.
engine::OperationPtr resolve_wheels_operation(const planner::Services& services, const WheelQuery& query);
engine::OperationPtr find_sdist_operation(const planner::Services& services, const std::string& requirement,
                                          const std::string& compare_on);

// Its output holds the files by name. They come from the cache, the user's mirrors, or else pip.
engine::OperationPtr fetch_packages_operation(const planner::Services& services,
                                              std::vector<lock::PinnedFile> files);

// For pip and uv in a step with `network: pinned`.
downloads::PackageIndex users_index(const planner::Services& services);

}  // namespace ww::requirements
