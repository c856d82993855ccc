// Lists the places where a file may be, in the order in which to look, and the URLs that it is known under.
#pragma once

#include <set>

#include "net/fetch/fetcher.h"

namespace ww::fetch {

struct Location {
  // What the place knows the file by. The later ones say more about which file is meant.
  enum class Key : std::uint8_t { digest, name, url };

  std::string address;  // a URL, or an absolute path
  Key key = Key::url;
  bool upstream = false;
  std::string mirror;  // the folder or URL pattern of the mirror that it belongs to, fit to show

  bool is_local() const { return address.starts_with('/'); }
};

// The mirrors' places, then the file's own URLs. A folder gives one place for each name it may use.
std::vector<Location> locations_of(const Wanted& wanted, const Mirrors& mirrors);

// The settings for URLs that a script chose. Of private addresses they reach only the paths that the mirrors
// name. A login for an origin goes only to the paths that are named there, if any are.
FetcherSettings for_scripts(FetcherSettings settings);

// Why the settings forbid asking there; empty if they do not.
std::string why_ruled_out(const Location& location, const FetcherSettings& settings);

// Stands for a URL in locks and keys. It tells URLs apart by their query, yet shows no secret.
std::string url_identity(const std::string& url);

// The URLs that a digest is known under. Someone who changes the version in a URL and forgets the digest
// would otherwise get the old file from the cache, and ship it under the new name.

class KnownUrls {
 public:
  KnownUrls(const store::Store& store, const Wanted& wanted);

  // Whether the digest is known, but the wanted URLs may mean another file.
  bool in_doubt() const { return in_doubt_; }
  // Whether finding the digest there shows that the wanted URLs mean this file.
  bool can_confirm(const Location& location) const;
  // One of the URLs that it is known under, when in doubt.
  const std::string& earlier_url() const { return *known_.begin(); }

  // Notes that the wanted URLs mean `digest`.
  void record(const Digest& digest) const;

 private:
  fs::path record_path(const Digest& digest) const { return store_.area("urls") / digest.hex(); }
  std::set<std::string> read_record(const Digest& digest) const;

  const store::Store& store_;
  const Wanted& wanted_;
  std::set<std::string> known_;
  bool in_doubt_ = false;
};

// Whether `urls` mean the same file as `identities`, which come from url_identity(): they share one, and
// the others bring no new file name.
bool mean_the_same_file(const std::vector<std::string>& urls, const std::set<std::string>& identities);

}  // namespace ww::fetch
