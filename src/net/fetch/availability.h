// The upkeep of mirrors. It asks every place whether it still has a pinned file, where a fetch would stop at
// the first.
#pragma once

#include "core/store/store.h"
#include "net/fetch/fallback.h"
#include "net/fetch/fetcher.h"

namespace ww::fetch {

struct Holding {
  std::string place;  // without credentials
  bool has_it = false;
  std::string reason;  // why not
};

Holding ask_place(const std::string& place, const Fallback::Try& attempt, int retries,
                  const Cancellation& cancel);

// One answer for each folder and URL that may be asked. Files are read whole, since a mirror that answers
// may still have the wrong bytes.
std::vector<Holding> check_file(const Fetcher& fetcher, const Wanted& wanted, const Cancellation& cancel);

// Writes a folder that serves as a mirror, as it is or behind any web server.

// Puts the blob at sha256/<digest>, and links it under the last part of `file`. What the folder already
// holds stays, unless it is damaged. Returns whether the blob had to be written.
bool export_file(const store::Store& store, const std::string& file, const Digest& digest,
                 const fs::path& folder);

}  // namespace ww::fetch
