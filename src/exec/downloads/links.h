// Makes a Link header fit for a script and for the lock. As it comes, it may name a mirror, or repeat a
// query's token.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace ww::downloads {

// Gives each link the URL that `rename` returns, or leaves it out if that is nothing. A link with a query
// stays only if it leads to another page of a list, since the lock cannot hold a query, and a replay would
// otherwise depend on a signature that nobody reads.
std::string links_for_script(const std::string& header,
                             const std::function<std::optional<std::string>(const std::string&)>& rename);

}  // namespace ww::downloads
