// The steps that rewrite a built wheel inside this process: the repair, and the nightly stamp.
#pragma once

#include "core/engine/operation.h"
#include "formats/wheel/nightly.h"
#include "formats/wheel/repair.h"
#include "steps/system/libraries.h"

namespace ww::python {

inline const std::string wheels_input = "wheels";
// Where a script step sees that input.
inline const std::string wheels_folder = script::paths::in + "/wheels";
// The output of the wheel's build, for the libraries that it left.
inline const std::string build_input = "build";
// The source before any script ran in it, which tells the programs that it ships from those that were built.
inline const std::string original_source_input = "original source";
// A Python of conda-forge's, which comes with libgcc and so with GCC's licence.
inline const std::string gcc_licence_input = "licence of gcc";

struct RepairSpec {
  wheel::RepairOptions options;  // all but the mounts, the source's files and the threads
  std::vector<system::LibraryInput> libraries;
  std::optional<std::uint64_t> max_size;
  std::string expected_version;  // any, when empty
  bool splits_debug = false;     // into an archive beside each wheel
};

engine::OperationPtr repair_operation(RepairSpec spec);
engine::OperationPtr stamp_operation(const std::string& date, const wheel::NightlyProjects& siblings = {});

// The debugging information that `repair.debug: split` takes out of a wheel.
// "demo-1.0-cp312-cp312-manylinux_2_28_x86_64.debug.tgz". Not .tar.gz, which would pass for an sdist.
std::string debug_archive_name(const std::string& wheel_name);

}  // namespace ww::python
