// Writes a folder that serves as a mirror, as it is or behind any web server.
#pragma once

#include "core/store/store.h"

namespace ww::fetch {

// Puts the blob at sha256/<digest>, and links it under the last part of `file`. What the folder already
// holds stays, unless it is damaged. Returns whether the blob had to be written.
bool export_file(const store::Store& store, const std::string& file, const Digest& digest,
                 const fs::path& folder);

}  // namespace ww::fetch
