// Changing a lock's file, which other runs may be changing too.
#pragma once

#include "model/lock/lock.h"

namespace ww::lock {

// Whether the file is a lock, if perhaps a damaged one.
bool is_lock_file(const fs::path& path);

// Applies what differs between `before` and `after` to the file as it is now. What another run has pinned
// since `before` was read stays, unless `after` gives that same entry a new value.
void update_lock(const fs::path& path, const Lock& before, const Lock& after);

// Whether the entry says what a URL gave, to a recipe or to a script.
bool is_pinned_by_url(const Key& key, const Entry& entry);
// What --upgrade starts from. A URL has no newer version: other bytes there are an accident or an attack.
Lock kept_by_upgrade(const Lock& lock);
// Throws if `entry` pins a package's file that `before` has with other bytes. An index never changes one.
void refuse_replaced_packages(const Lock& before, const Entry& entry);

// Finds the entries of a lock that are for other platforms. One lock serves all, but a run seldom sees them
// all.

// The entries of `saved` that a run which used `used` knows nothing about: those for another architecture,
// and the programs for another kind of host.
Lock of_other_platforms(const Lock& saved, const Lock& used);

}  // namespace ww::lock
