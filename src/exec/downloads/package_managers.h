// Knows the files of apk's, dnf's and apt's repositories by the names that their formats fix. Such a
// repository replaces its index in place and drops old packages, so its pins go stale together.
#pragma once

#include "model/lock/lock.h"

namespace ww::downloads {

// Both take a file's name.
bool is_package_index(const std::string& file);
bool is_system_package(const std::string& file);

// `pins` without the indexes and the packages of the repositories that have an index at one of `index_urls`.
lock::Lock without_repositories(lock::Lock pins, const std::set<std::string>& index_urls);

}  // namespace ww::downloads
