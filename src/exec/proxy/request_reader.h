// Cuts HTTP/1 requests out of a stream, with Boost.Beast.
#pragma once

#include "exec/proxy/stream.h"
#include "net/http/client.h"

namespace ww::proxy {

struct RawRequest {
  std::string fault;  // if it is malformed or too large; nothing can be read after it
  std::string method;
  std::string target;
  bool is_http_1_1 = false;
  bool keeps_alive = false;
  http::Headers headers;
  std::string body;
};

// Nothing if the stream ends first. `unread` holds what came after the last request, before and after.
std::optional<RawRequest> read_request(Stream& stream, std::string& unread);

// "Not Found" for 404.
std::string status_phrase(int status);

}  // namespace ww::proxy
