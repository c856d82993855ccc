// One client's connection: its requests in turn, plain or inside a CONNECT tunnel that ends here.
#pragma once

#include "exec/proxy/handler.h"
#include "exec/proxy/stream.h"

namespace ww::proxy {

// Returns when the client has gone or has sent something malformed. `refused` hears of each request that
// never reached `handler`.
void converse(Stream& stream, const Handler& handler, const std::function<void(const std::string&)>& refused);

}  // namespace ww::proxy
