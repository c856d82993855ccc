// A FileRequest is a script's request for a URL. It says what the lock calls the request, and which of its
// headers go where.
#pragma once

#include "exec/downloads/secret_mask.h"
#include "exec/proxy/handler.h"
#include "model/lock/downloads.h"
#include "net/fetch/fetcher.h"

namespace ww::downloads {

struct FileRequest {
  std::string url;  // empty if the script was given a dummy query
  lock::Key name;
  std::vector<std::string> asked;  // see lock::PinnedResponse
  http::Headers headers;           // for the URL and its mirrors
  http::Headers logins;            // for the URL alone

  // `identity` stands for the request's URL.
  static FileRequest from(const proxy::IncomingRequest& request, const std::string& identity,
                          const SecretMask& mask);
};

// A request, and then those whose redirects led to it, nearest first.
using Trail = std::vector<FileRequest>;

// What to fetch for the first request of the trail, as the script would have asked.
fetch::Wanted wanted_for(const Trail& trail);
// What to fetch for a file that is pinned, and so may come from any URL that led to it.
fetch::Wanted wanted_again(const Trail& trail, const lock::PinnedFile& file);

// The trail as far as the lock knows it: with no URL that has a query or a secret, and no login.
Trail trail_in_lock(const lock::Key& name, const lock::PinnedResponse& pinned);
// Whether that trail is enough to ask for the file again.
bool can_ask_again(const lock::Key& name, const lock::PinnedResponse& pinned);

}  // namespace ww::downloads
