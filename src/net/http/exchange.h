// One request and its response through libcurl: no redirects, no choice of credentials.
#pragma once

#include <curl/curl.h>

#include "net/http/client.h"
#include "net/http/hosts.h"

namespace ww::http {

// libcurl's handles, which keep connections open from one exchange to the next. For one thread at a time.
struct Connection {
  Connection();

  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi{nullptr, curl_multi_cleanup};
  std::unique_ptr<CURL, void (*)(CURL*)> easy{nullptr, curl_easy_cleanup};
};

// One hop of a request.
struct Hop {
  std::string url;
  Headers headers;
  std::string ca_file;  // libcurl's own when empty
  bool must_be_public = false;
  std::set<std::string> proxies;  // as proxy_endpoints() gives them; these need not be public
};

struct Answer {
  Response response;
  std::string redirect;  // the absolute URL that a 3xx names
};

// Tells `visit` whether the host answered.
Answer exchange(Connection& connection, const OutgoingRequest& request, const Hop& hop,
                const ClientSettings& settings, Hosts::Visit& visit, const Cancellation& cancel);

}  // namespace ww::http
