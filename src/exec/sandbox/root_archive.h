// A root as the tar that container engines import and export.
#pragma once

#include "core/store/store.h"

namespace ww::sandbox {

void write_root_archive(const store::Tree& root, const store::Store& store, const fs::path& file);

// Leaves out devices and pipes.
store::Tree read_root_archive(const fs::path& file, const store::Store& store, const Cancellation& cancel);

}  // namespace ww::sandbox
