// Reads the locks of other tools, pylock.toml and uv.lock, as requirements with exact versions.
#pragma once

#include "steps/requirements/requirement_files.h"

namespace ww::requirements {

// By its name, as PEP 751 and uv have it.
bool is_foreign_lock(const fs::path& path);

// Adds what it asks for to `contents`. Throws Fault::input for a file that is malformed, or of a later
// format.
void read_foreign_lock(const fs::path& path, FileContents& contents);

}  // namespace ww::requirements
