// A Handler answers the proxy's requests. The proxy itself never connects to anything.
#pragma once

#include "net/http/client.h"
#include "net/http/url.h"

namespace ww::proxy {

// A GET, which a HEAD is passed on as, or a POST.
struct IncomingRequest {
  bool is_post = false;
  http::Url url;  // its path has no "." or ".." part in any spelling
  http::Headers headers;
  std::string body;
};

struct Reply {
  int status = 200;
  std::string content_type = "text/plain";  // none if empty
  http::Headers headers;
  std::optional<std::uint64_t> size;          // if it is known beforehand
  std::function<void(const ByteSink&)> body;  // the sink throws once the client has gone
  std::function<void()> abandoned;            // is told if the client did not wait for the reply
  std::string failure;                        // see failed()

  static Reply text(int status, std::string text, std::string content_type = "text/plain");
  // The status, with `reason` as its phrase, and then a cut transfer. So even a client that heeds no status,
  // such as curl without --fail, fails and saves nothing.
  static Reply failed(int status, const std::string& reason);
};

// Called from several threads, and may take long.
using Handler = std::function<Reply(const IncomingRequest&)>;

// Serves a file as a web server does: whole, in the ranges that a request names, or not at all if the client
// has it already.

// `head` has the status and the headers of the whole file. `asked` are the request's headers.
Reply reply_with_file(Reply head, const std::shared_ptr<File>& file, const http::Headers& asked);

}  // namespace ww::proxy
