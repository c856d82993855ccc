// Brings files into the store: from the cache, the user's mirrors, or a recipe's URLs, in that order.
// Every candidate is checked against the digest, so which of them answered never changes a build.
#pragma once

#include <variant>

#include "core/base/error.h"
#include "core/store/store.h"
#include "formats/archive/reader.h"
#include "net/fetch/mirrors.h"
#include "net/http/client.h"

namespace ww::fetch {

struct FetcherSettings {
  Mirrors mirrors;
  bool offline = false;  // only the cache and folder mirrors are read
  http::ClientSettings http;
  int retries = 4;  // further tries of a location whose failure may pass
  archive::Limits unpack_limits;
};

// Gives the headers for a request to one of Wanted::urls, or to its form under a prefix mirror.
// `refusal` is null at first; after a 401 it is that
// response, and the request is made once more.
using Authorizer = std::function<http::Headers(const std::string& url, const http::Response* refusal)>;

// The last response of a place that knows a file by its URL.
struct PlaceResponse {
  std::string place;  // the URL that was asked; empty if there was none
  http::Response response;
};

struct Wanted {
  std::string file;  // for messages; its last part is the name that mirrors know it by
  std::vector<std::string> urls;
  std::optional<Digest> digest;  // without one, the first whole answer is taken
  Authorizer authorize;
  // For a digest that a person wrote beside a URL, and may forget when the URL changes. If it is known only
  // under other URLs (to the cache, or as `earlier_urls`), the file must come from a place that is named
  // after the new ones.
  bool confirm_new_urls = false;
  std::vector<std::string> earlier_urls;  // as url_identity() gives them
  bool may_be_anything = false;  // without a digest, a web page or an empty answer is otherwise no file
  std::optional<std::uint64_t> max_size;

  // The rest is for a request that is made on a script's behalf.
  http::Headers headers;                        // for each place that knows the file by its URL
  std::map<std::string, http::Headers> logins;  // by one of `urls`: headers that no other place gets
  bool keeps_encoding = false;                  // what such a place sends is not decompressed
  // Whether a redirect or a 2xx is itself the answer. It is then neither followed nor stored.
  std::function<bool(const PlaceResponse&)> is_answer;
};

// Any may be empty. `location` never holds credentials.
struct Observer {
  std::function<void(std::uint64_t done, std::uint64_t total)> progress;  // a few times a second
  std::function<void(const std::string& file, const std::string& location, const std::string& reason)> failed;
  std::function<void(const std::string& line)> note;  // each try, for a log
};

struct Fetched {
  store::Blob blob;
  bool downloaded = false;  // the cache did not have it
  bool rescued = false;     // a location failed before one gave it
  bool by_name = false;     // it came from a place that knows only its name
  bool is_file = true;      // otherwise Wanted::is_answer took the response, and there is no blob
  PlaceResponse source;     // of the place that gave it
};

// Why no place gave a file.
struct Shortfall {
  Error error;
  PlaceResponse last;      // of the file's own URL, if that was asked
  bool is_absent = false;  // that is a 404 or 410, and no other place failed in another way
  bool saw_other_bytes = false;
  bool is_too_large = false;  // for Wanted::max_size
};

// One a run, shared by all threads.
class Fetcher {
 public:
  Fetcher(const store::Store& store, FetcherSettings settings);

  // Throws Fault::unreachable, listing every location with its reason, if none gives the file.
  Fetched fetch(const Wanted& wanted, const Observer& observer, const Cancellation& cancel) const;
  std::variant<Fetched, Shortfall> try_fetch(const Wanted& wanted, const Observer& observer,
                                             const Cancellation& cancel) const;
  // Looks only in the cache and the mirrors, for a file that some other client can get if they lack it.
  std::optional<Fetched> find(const std::string& file, const Digest& digest, const Observer& observer,
                              const Cancellation& cancel) const;

  const FetcherSettings& settings() const { return settings_; }
  const store::Store& store() const { return store_; }
  // For requests that are not downloads. The caller must heed FetcherSettings::offline.
  const http::Client& client() const { return client_; }

 private:
  const store::Store& store_;
  FetcherSettings settings_;
  http::Client client_;
};

}  // namespace ww::fetch
