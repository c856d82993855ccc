// Serves a file as a web server does: whole, in the ranges that a request names, or not at all if the client
// has it already.
#pragma once

#include "exec/proxy/handler.h"

namespace ww::proxy {

// `head` has the status and the headers of the whole file. `asked` are the request's headers.
Reply reply_with_file(Reply head, const std::shared_ptr<File>& file, const http::Headers& asked);

}  // namespace ww::proxy
