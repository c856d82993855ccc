// Asks every place whether it still has a pinned file, where a fetch would stop at the first.
#pragma once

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

}  // namespace ww::fetch
