#include "net/fetch/fetcher.h"

#include <fmt/core.h>

#include "net/fetch/download.h"
#include "net/fetch/locations.h"
#include "net/http/netrc.h"
#include "net/http/url.h"

namespace ww::fetch {
namespace {

http::ClientSettings with_credentials(const FetcherSettings& settings) {
  http::ClientSettings http = settings.http;
  http.credentials.insert(settings.mirrors.credentials.begin(), settings.mirrors.credentials.end());
  return http;
}

std::optional<Fetched> from_cache(const store::Store& store, const Digest& digest) {
  // The pin of a script's 204 is an empty file, which no server gives.
  if (digest == Digest::of("")) return Fetched{.blob = store.put_bytes("")};
  const std::optional<std::uint64_t> size = store.blob_size(digest);
  if (!size || !store.has_sound_blob(digest)) return std::nullopt;
  return Fetched{.blob = {.digest = digest, .size = *size}};
}

// Another thread or run that wants the same file waits, and then finds it in the cache.
std::optional<FileLock> take_turn(const store::Store& store, const Wanted& wanted,
                                  const Cancellation& cancel) {
  if (!wanted.digest) return std::nullopt;
  return store.lock(Digest::of("download " + wanted.digest->hex()), cancel);
}

// One file's way through its locations.
class Search {
 public:
  Search(const Fetcher& fetcher, const Wanted& wanted, const Observer& observer, const Cancellation& cancel)
      : settings_(fetcher.settings()),
        http_(fetcher.client().settings()),
        wanted_(wanted),
        download_(fetcher, wanted, observer, cancel),
        fallback_(wanted.file, settings_.retries, observer, cancel) {}

  std::optional<Fetched> run(const std::vector<Location>& locations) {
    for (const Location& location : locations) {
      if (location.is_local()) {
        add_local(location);
      } else {
        add_remote(location);
      }
    }
    try {
      if (!fallback_.run()) return std::nullopt;
    } catch (const Error&) {
      if (!download_.was_too_large()) throw;
      return std::nullopt;
    }
    return Fetched{.blob = download_.blob(),
                   .downloaded = true,
                   .rescued = fallback_.rescued(),
                   .by_name = last_key_ == Location::Key::name,
                   .is_file = !download_.was_answered(),
                   .source = source_};
  }

  Shortfall failure(const KnownUrls& known_urls) const {
    const std::string pin = wanted_.digest ? fmt::format(" (sha256 {})", wanted_.digest->hex()) : "";
    return {.error = {Fault::unreachable,
                      fmt::format("cannot fetch {}{}{}", wanted_.file, pin, fallback_.reasons()),
                      hint(known_urls)},
            .last = last_,
            .is_absent = http::means_not_found(last_.response.status) && in_doubt_.empty(),
            .saw_other_bytes = download_.saw_other_bytes(),
            .is_too_large = download_.was_too_large()};
  }

 private:
  void add_local(const Location& location) {
    std::error_code error;
    if (fs::is_regular_file(location.address, error)) {
      listed_folders_.insert(location.mirror);
      fallback_.add(location.address, [this, &location] {
        last_key_ = location.key;
        source_ = {};
        in_doubt_.insert(location.address);
        return download_.copy_from(location.address);
      });
    } else if (location.key != Location::Key::digest && listed_folders_.insert(location.mirror).second) {
      const bool exists = fs::exists(location.mirror, error);
      if (!exists) in_doubt_.insert(location.mirror);
      fallback_.add_ruled_out(location.mirror, exists ? "not in this folder" : "no such folder");
    }
  }

  void add_remote(const Location& location) {
    const std::string shown = http::redact(location.address);
    if (std::string reason = why_ruled_out(location, settings_); !reason.empty()) {
      fallback_.add_ruled_out(shown, std::move(reason));
      return;
    }
    fallback_.add(shown, [this, &location] {
      last_key_ = location.key;
      std::optional<Miss> miss = download_.get_from(location);
      note_response(location);
      // A package without URLs has an index behind it, so a mirror need not hold it.
      if (miss && wanted_.urls.empty() && download_.was_absent()) miss->kind = Miss::Kind::unremarkable;
      return miss;
    });
  }

  void note_response(const Location& location) {
    const http::Response& response = download_.response();
    in_doubt_.insert(location.address);
    const auto is_own = [&](const std::string& place) { return contains(wanted_.urls, place); };
    // A bucket that may not be listed answers 403 for what it lacks, so such a mirror leaves the word to the
    // next place. After a login, the 403 may be about that.
    const bool has_no_say =
        response.status == 403 && !is_own(location.address) && !is_meant_for_login(location.address);
    if (http::means_not_found(response.status) || has_no_say) in_doubt_.erase(location.address);
    source_ = {};
    if (location.key != Location::Key::url) return;
    source_ = {.place = location.address, .response = response};
    if (is_own(source_.place) || !is_own(last_.place)) last_ = source_;
  }

  bool is_meant_for_login(const std::string& address) const {
    const std::optional<http::Url> url = http::Url::parse(address);
    return url &&
           (http::has_login_for(http_, *url) || settings_.mirrors.unset_variables.contains(url->origin()));
  }

  std::string hint(const KnownUrls& known_urls) const {
    if (known_urls.in_doubt()) {
      return fmt::format(
          "this sha256 belongs to {}. If the version changed, change `sha256` too, or remove it and run "
          "`wheelworks lock`. If the file only moved, keep its old URL in the list",
          known_urls.earlier_url());
    }
    if (download_.saw_other_bytes()) {
      return "the file changed since it was pinned, or the pin is wrong. Archives that a forge makes on "
             "demand "
             "can change: prefer a release file or an sdist, and change the pin only if you trust the new "
             "bytes";
    }
    if (settings_.offline)
      return "run `wheelworks fetch` with a network first, or name a folder with --mirrors";
    return "check the URL and the network, or name a place that has the file with --mirrors";
  }

  const FetcherSettings& settings_;
  const http::ClientSettings& http_;
  const Wanted& wanted_;
  Download download_;
  Fallback fallback_;
  std::set<std::string> listed_folders_;
  Location::Key last_key_ = Location::Key::url;
  PlaceResponse source_;            // of the latest try
  PlaceResponse last_;              // for the Shortfall
  std::set<std::string> in_doubt_;  // places that may have the file, although they did not give it
};

}  // namespace

Fetcher::Fetcher(const store::Store& store, FetcherSettings settings)
    : store_(store), settings_(std::move(settings)), client_(with_credentials(settings_)) {}

Fetched Fetcher::fetch(const Wanted& wanted, const Observer& observer, const Cancellation& cancel) const {
  const std::variant<Fetched, Shortfall> outcome = try_fetch(wanted, observer, cancel);
  if (const auto* shortfall = std::get_if<Shortfall>(&outcome)) throw Error(shortfall->error);
  return std::get<Fetched>(outcome);
}

std::variant<Fetched, Shortfall> Fetcher::try_fetch(const Wanted& wanted, const Observer& observer,
                                                    const Cancellation& cancel) const {
  const auto turn = take_turn(store_, wanted, cancel);
  const KnownUrls known_urls(store_, wanted);
  std::optional<Fetched> fetched;
  if (wanted.digest && !known_urls.in_doubt()) fetched = from_cache(store_, *wanted.digest);
  if (!fetched) {
    std::vector<Location> locations = locations_of(wanted, settings_.mirrors);
    if (known_urls.in_doubt()) {
      std::erase_if(locations, [&](const Location& location) { return !known_urls.can_confirm(location); });
    }
    Search search(*this, wanted, observer, cancel);
    fetched = search.run(locations);
    if (!fetched) return search.failure(known_urls);
  }
  known_urls.record(fetched->blob.digest);
  return *fetched;
}

std::optional<Fetched> Fetcher::find(const std::string& file, const Digest& digest, const Observer& observer,
                                     const Cancellation& cancel) const {
  const Wanted wanted{.file = file, .digest = digest};
  if (settings_.mirrors.list.empty()) return from_cache(store_, digest);
  const auto turn = take_turn(store_, wanted, cancel);
  if (auto cached = from_cache(store_, digest)) return cached;
  return Search(*this, wanted, observer, cancel).run(locations_of(wanted, settings_.mirrors));
}

}  // namespace ww::fetch
