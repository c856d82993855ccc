// A Layout gives the path of each part of the cache folder. A new layout gets a new top folder, so an old
// cache only misses.
#pragma once

#include "core/base/file.h"

namespace ww::store {

class Layout {
 public:
  explicit Layout(const fs::path& cache_dir) : root_(fs::absolute(cache_dir) / "v1") {}

  const fs::path& root() const { return root_; }
  fs::path blobs() const { return root_ / "blobs"; }
  fs::path results() const { return root_ / "results"; }
  fs::path checkouts() const { return root_ / "checkouts"; }
  // Each checkout is a folder, with the tree under this name.
  static constexpr const char* checkout_files = "files";
  fs::path areas() const { return root_ / "areas"; }
  fs::path locks() const { return root_ / "locks"; }
  fs::path scratch() const { return root_ / "scratch"; }
  // Runs hold it shared, trimming holds it exclusively.
  fs::path in_use_lock() const { return root_ / "in-use"; }
  // Numbers of bytes, one a line: the size as it was last measured, and what each run has added since.
  fs::path growth() const { return root_ / "growth"; }
  // Tells backup programs, and our own snapshots, to leave the cache out.
  fs::path tag() const { return root_ / "CACHEDIR.TAG"; }

  // Throws Fault::input if root() holds anything and is not a cache. Those two files mark one.
  void require_cache() const;

  fs::path blob(const Digest& digest) const { return sharded("/blobs/", digest); }
  fs::path result(const Digest& key) const { return sharded("/results/", key); }

  // The digests that have a file in blobs() or results().
  static std::vector<Digest> list(const fs::path& folder);
  // Renames `draft` to a blob() or result() path.
  static void place(const fs::path& draft, const fs::path& target);

 private:
  fs::path sharded(const char* folder, const Digest& digest) const;

  fs::path root_;
};

}  // namespace ww::store
