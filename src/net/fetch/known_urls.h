// The URLs that a digest is known under. Someone who changes the version in a URL and forgets the digest
// would otherwise get the old file from the cache, and ship it under the new name.
#pragma once

#include <set>

#include "net/fetch/locations.h"

namespace ww::fetch {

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
