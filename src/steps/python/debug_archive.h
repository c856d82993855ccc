// The debugging information that `repair.debug: split` takes out of a wheel.
#pragma once

#include "core/engine/findings.h"
#include "core/store/store.h"
#include "formats/wheel/repair.h"

namespace ww::python {

// "demo-1.0-cp312-cp312-manylinux_2_28_x86_64.debug.tgz". Not .tar.gz, which would pass for an sdist.
std::string debug_archive_name(const std::string& wheel_name);

// Holds each binary of `built`, and each that its repair bundled, unstripped as <its path>.debug, and links
// to those in .build-id, where gdb looks. Nothing if none has debugging information.
std::optional<store::Blob> make_debug_archive(const fs::path& built, const wheel::RepairResult& repaired,
                                              const store::Store& store, engine::Findings& warnings);

}  // namespace ww::python
