// One HTTP request, with its redirects. It knows nothing of retries, mirrors or digests.
#pragma once

#include <ctime>
#include <map>
#include <memory>
#include <set>

#include "core/base/cancellation.h"
#include "core/base/file.h"
#include "core/base/lists.h"
#include "net/http/url.h"

namespace ww::http {

// Names are in lower case. The values of a repeated header are joined with ", ", but those of Set-Cookie,
// which may hold commas, with a line break.
using Headers = std::map<std::string, std::string>;

// The keys with which requests to an S3 bucket are signed.
struct BucketKeys {
  std::string origin;
  std::string region;
  std::string id;
  std::string secret;
};

struct ClientSettings {
  Seconds connect_timeout{20};
  Seconds idle_timeout{60};                 // the longest time without progress; total time has no limit
  double slowest_rate = 1;                  // in bytes a second; less is no progress
  fs::path ca_file;                         // when empty: SSL_CERT_FILE, CURL_CA_BUNDLE, then the system's
  std::map<UrlRange, Headers> credentials;  // these come before netrc
  std::optional<BucketKeys> bucket;
  // If given, all other URLs must have public addresses: see addresses.h.
  std::optional<std::set<UrlRange>> private_urls;

  bool must_be_public(const Url& url) const;
  // Those of the narrowest range that has the URL.
  Headers credentials_for(const Url& url) const;
};

// Why an exchange did not run to its end.
enum class Trouble : std::uint8_t {
  none,
  interrupted,  // not connected, reset, stalled or cut short; worth another try
  no_answer,    // the same, but the host is now given up for this run
  given_up,     // not asked, since the host did not answer earlier
  refused,      // a bad certificate, URL, redirect or proxy; another try would go the same way
  not_public,   // see ClientSettings::private_urls
};

struct Response {
  int status = 0;  // 0 if none came
  Headers headers;
  std::string url;  // the last one asked, redacted
  bool redirected = false;
  std::string body;  // unless it went to the sink; cut off at OutgoingRequest::body_limit
  Trouble trouble = Trouble::none;
  std::string reason;  // one line for a trouble or a status other than 2xx: "HTTP 404"

  bool ok() const { return trouble == Trouble::none && status / 100 == 2; }
  // Whether the same request may succeed later: an interruption, 408, 429 or 5xx.
  bool transient() const;
  // Empty when absent.
  std::string header(const std::string& name) const { return value_or(headers, name); }
  // How long the server asks us to wait; 0 if it does not say.
  Seconds retry_after() const;
};

inline bool means_not_found(int status) {
  return status == 404 || status == 410;
}

// What a PUT sends.
struct Upload {
  // Fills a buffer, and returns 0 only at the end.
  using Reader = std::function<std::size_t(char* buffer, std::size_t capacity)>;

  std::uint64_t size = 0;
  std::function<Reader()> open;  // called again for each try
};

struct OutgoingRequest {
  enum class Method : std::uint8_t { get, head, put };

  Method method = Method::get;
  std::string url;
  Headers headers;  // an "authorization" among them goes only to the origin of `url`
  Headers logins;   // more headers that go only there
  Upload upload;
  // Sees a redirect. Returning false makes that the response.
  std::function<bool(const Response&)> follows;
  // Sees a 2xx response before its body. Returning false ends the transfer there, which is no trouble.
  std::function<bool(const Response&)> accept;
  ByteSink sink;  // takes the body of a 200, 203 or 206, undecoded; any other 2xx is Trouble::refused
  std::size_t body_limit = std::size_t{8} << 20;
  bool may_leave_tls = false;  // follow a redirect from https to http: for a body that is checked anyway
};

class Hosts;

// Safe to share between threads. Creating one costs nothing: libcurl starts with the first request.
// Proxies come from the environment. Credentials are chosen anew for each hop, by its origin.
class Client {
 public:
  explicit Client(ClientSettings settings);
  ~Client();

  // A remote failure is a value. Throws only if cancelled, or what a callback throws.
  Response send(const OutgoingRequest& request, const Cancellation& cancel) const;

  const ClientSettings& settings() const { return settings_; }
  Hosts& hosts() const;

 private:
  class Pool;

  ClientSettings settings_;
  std::unique_ptr<Pool> pool_;
};

// The certificates that the user chose to trust, by setting or by variable.
std::optional<std::string> chosen_ca_file(const ClientSettings& settings);
// The time that a header such as Last-Modified gives.
std::optional<std::time_t> parse_date(const std::string& text);
// The value of an "authorization" header.
std::string basic_authorization(std::string_view user, std::string_view password);

}  // namespace ww::http
