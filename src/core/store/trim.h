// Measuring, checking and trimming the cache.
//
// Trimming runs alone, under the exclusive lock. It removes results before the blobs that they name and
// writes nothing, so it works on a full disk, and if it is killed the cache is still sound: each entry of an
// area, such as a lasting cache, is whole or absent.
#pragma once

#include "core/store/store.h"

namespace ww::store {

struct Usage {
  std::uint64_t results = 0;
  std::map<std::string, std::uint64_t> bytes;  // by part: "blobs", "checkouts", and each area

  std::uint64_t total_bytes() const;
};

Usage measure(const Layout& layout);

struct TrimLimits {
  std::optional<std::uint64_t> max_size;
  std::optional<Seconds> max_age;  // since the last use
  Seconds spared_age{};            // what was used this recently stays, whatever its size
};

// Keeps the most recently used results and area entries that fit. `exclusive` is on Layout::in_use_lock().
void trim(const Layout& layout, const TrimLimits& limits, const FileLock& exclusive);

// Trims if the cache has outgrown `limit`, unless a run is using it: the last one to end does it. It measures
// only when enough may have been added. Returns the size, if what must be spared is more than the limit.
std::optional<std::uint64_t> keep_within(const Layout& layout, std::uint64_t limit, Seconds spared_age);

struct Verification {
  std::uint64_t blobs_checked = 0;
  std::vector<std::string> dropped;  // "blob 4f2a...", "result 91c0..."
};

// Reads every blob, and drops those that are damaged.
Verification verify_blobs(const Store& store, const Cancellation& cancel);
// Also drops the results that have lost a file, and damaged checkouts.
Verification verify_all(const Store& store, const Cancellation& cancel);

}  // namespace ww::store
