// Asks a URL's server, or a mirror in its place, and makes a pin of the answer. It follows no redirect that
// the script could have seen, so each hop has a pin of its own.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "exec/downloads/file_request.h"
#include "exec/downloads/world.h"

namespace ww::downloads {

// The part of an answer that the lock cannot hold. A Location's query is often a signature.
struct Page {
  std::string location;  // for a file, its Link header; empty if the lock has it
  std::string body;
};

struct Learned {
  lock::PinnedResponse response;
  fetch::Fetched fetched;
};

// Files and pages are left in the store. A Shortfall is a fault, since "not found" is an answer.
std::variant<Learned, fetch::Shortfall> ask_upstream(const World& world, const Trail& trail,
                                                     const SecretMask& mask, std::uint64_t max_size,
                                                     const fetch::Observer& observer,
                                                     const Cancellation& cancel);

// Gets a pinned page from the cache, a mirror, or a server that still says the same. Nothing if it is lost.
// A server that still gives the pinned file may give other links with it, and then those are returned.
std::optional<Page> find_page(const World& world, const Trail& trail, const lock::PinnedResponse& pinned,
                              const SecretMask& mask, const Cancellation& cancel);
// The name under which mirrors keep a page.
std::string page_file_name(const Digest& page);

// Brings a pinned file into the store. Without `wanted.urls`, only the mirrors can have it.
fetch::Fetched fetch_pinned_file(const World& world, const lock::Key& name, const fetch::Wanted& wanted,
                                 const fetch::Observer& observer, const Cancellation& cancel);

// The Location that a script gets for a redirect that `from.place` gave when asked for `url`. Nothing if that
// is a mirror's own affair, such as the way to its storage.
std::optional<std::string> location_for_script(const fetch::Mirrors& mirrors, const std::string& url,
                                               const fetch::PlaceResponse& from);

// The Set-Cookie lines that a script may get of an answer to `request`. Those of a mirror, or of a session
// that the user's login opened, are not its own.
std::string cookies_in(const World& world, const FileRequest& request, const fetch::PlaceResponse& from);

// Guesses from its bytes the type of a file that came with no headers. pip reads a page only if it is called
// one.
std::string guess_content_type(const fs::path& path, const std::string& file);

// Makes a Link header fit for a script and for the lock. As it comes, it may name a mirror, or repeat a
// query's token.

// Gives each link the URL that `rename` returns, or leaves it out if that is nothing. A link with a query
// stays only if it leads to another page of a list, since the lock cannot hold a query, and a replay would
// otherwise depend on a signature that nobody reads.
std::string links_for_script(const std::string& header,
                             const std::function<std::optional<std::string>(const std::string&)>& rename);

}  // namespace ww::downloads
