// Finding and downloading Python packages. pip does both, on the host, so that the user's own index, proxy
// and credentials apply. It is only ever asked for files: no package's code runs outside the sandbox.
#pragma once

#include <set>

#include "core/base/process.h"
#include "core/engine/operation.h"
#include "exec/downloads/world.h"
#include "exec/planner/services.h"
#include "formats/packaging/metadata.h"
#include "formats/packaging/platform.h"
#include "formats/packaging/version.h"
#include "model/lock/lock.h"
#include "steps/requirements/install_target.h"

namespace ww::requirements {

// The input of each operation that runs a program of helpers/ with pip: a Python with pip that runs on the
// host.
inline const std::string host_python_input = downloads::pip_input;

// Runs such a program. It gets `work` as its first argument, and `variables` over the host's. Returns the
// rows of the listing that it leaves there, and throws the failure that it describes.
std::vector<std::vector<std::string>> run_pip_helper(const std::string& name,
                                                     const engine::StepContext& context,
                                                     const TempFolder& work,
                                                     const std::vector<std::string>& arguments,
                                                     Environment variables = {});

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
  // If there are any, a release counts if it has an sdist. They are options of helpers/index_client.py.
  std::vector<std::string> closure;
  std::optional<Seconds> min_age;  // of a file that is newly pinned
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

// Whether a requirement's marker holds for a target, as pip judges it.
//
// This is for requirements that must be acted on before pip resolves: a place to build, or the project's
// extras.
// It is true for a requirement without a marker. Throws planner::Unanswered until pip has judged it.
bool marker_holds(const InstallTarget& target, const std::string& requirement);

}  // namespace ww::requirements
