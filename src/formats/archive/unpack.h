// Turns a whole archive into a tree of the store.
#pragma once

#include "formats/archive/reader.h"

namespace ww::archive {

// Hard links become copies, and a later entry replaces an earlier one of its name. Beside what Reader
// refuses, throws Fault::step for an absolute path, a path through a symlink, and a device or pipe.
store::Tree unpack(const fs::path& file, const store::Store& store, const Limits& limits,
                   const Cancellation& cancel);

// What is inside the only top entry, if that is a folder; otherwise `tree` itself.
store::Tree strip_top_folder(store::Tree tree);

}  // namespace ww::archive
