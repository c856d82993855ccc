// Lists the places where a file may be, in the order in which to look.
#pragma once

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

}  // namespace ww::fetch
