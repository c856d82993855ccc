// The content-addressed cache: blobs, and the trees made of them. Safe to share between threads and
// processes.
//
// Entries appear by rename and are checked against their digest whenever they are read. A read that finds
// damage drops the entry and throws Fault::damaged_cache, on which the engine makes it again.
#pragma once

#include <atomic>
#include <mutex>

#include "core/base/file_lock.h"
#include "core/base/folder.h"
#include "core/store/layout.h"
#include "core/store/tree.h"

namespace ww::store {

class Store;

// Streams one blob into the store. Without a commit it discards itself.
class BlobWriter {
 public:
  explicit BlobWriter(const Store& store);
  ~BlobWriter();

  void write(std::string_view data);
  std::uint64_t size() const { return size_; }
  // The file that holds what has been written, until the commit.
  const fs::path& draft() const { return draft_; }
  // Ends the writing, so that the caller can check the digest before it commits.
  const Blob& finish();
  Blob commit();

 private:
  const Store& store_;
  fs::path draft_;
  File file_;
  Hasher hasher_;
  std::uint64_t size_ = 0;
  std::optional<Blob> finished_;
};

class Store {
 public:
  // Creates the cache if needed, and keeps trimming away for as long as this object lives.
  // `cancel` ends its waits and long copies, and must outlive it.
  explicit Store(const fs::path& cache_dir, const Cancellation& cancel = Cancellation::never());
  ~Store();

  Blob put_bytes(std::string_view bytes) const;
  // Stores the bytes, and gives them as a file for a tree.
  TreeEntry put_entry(std::string_view bytes, bool executable = false) const {
    return TreeEntry::file(put_bytes(bytes), executable);
  }
  // Copies the file in.
  Blob put_file(const fs::path& path) const;
  Blob put_file(File& source) const;
  // Moves in a file from a temp_folder(), whose digest the caller has just computed.
  void adopt_file(const fs::path& path, const Digest& digest) const;

  // The blob's size, if it is there. Does not read it.
  std::optional<std::uint64_t> blob_size(const Digest& digest) const;
  std::string read_blob(const Digest& digest) const;
  // The content of what Tree::find_file() gave. It is empty for null.
  std::string text_of(const TreeEntry* file) const {
    return file == nullptr ? "" : read_blob(file->blob.digest);
  }
  // `sink` has seen the bytes by the time that damage is reported, so discard them then.
  void read_blob(const Digest& digest, const ByteSink& sink) const;
  // Whether the blob is there and has its digest. A damaged one is dropped.
  bool has_sound_blob(const Digest& digest) const;
  // Checks the blob, then gives its file, which must only be read.
  fs::path verified_path(const Digest& digest) const;

  // A tree is stored as a blob; its digest is that blob's.
  Digest put_tree(const Tree& tree, const std::vector<std::string>& warnings = {}) const {
    return put_bytes(tree.serialize(warnings)).digest;
  }
  Tree read_tree(const Digest& digest) const { return Tree::parse(read_blob(digest)); }
  // The warnings that were put with a tree. Little is read of a tree that has none, and nothing is thrown for
  // damage.
  std::vector<std::string> read_warnings(const Digest& tree) const;
  // Whether the tree and all its files are there, judged by their sizes.
  bool has_whole_tree(const Digest& digest) const;
  // Looks only for the tree's own blob until this process has met damage, and then for all its files.
  // Looking for each file of an image would take longer than all the rest of a cached run.
  bool has_tree(const Digest& digest) const;
  // Makes has_tree() look for all files from now on.
  void check_trees_fully() const { met_damage_ = true; }

  // Moves the contents of a folder inside a temp_folder() into the store. Sockets and the like are left out.
  Tree ingest_folder(const fs::path& folder) const;
  // Writes a private copy into `folder`, with modes 0644 and 0755 and times that follow from generations
  // alone.
  void copy_tree(const Tree& tree, const fs::path& folder) const;
  // A copy that is made once and shared. Mount it read-only.
  fs::path checkout(const Digest& tree) const;
  // The same, but it lasts only as long as this object.
  fs::path checkout_for_run(const Digest& tree) const;

  // On the store's file system. What a killed run leaves is removed by a later one.
  TempFolder temp_folder() const { return TempFolder(scratch_->path()); }
  // A temporary folder that all users of this object share.
  fs::path run_folder(const std::string& name) const {
    return make_folders(scratch_->path() / "shared" / name);
  }
  // A free name there, for a file that is then renamed into place.
  fs::path draft_path() const { return scratch_->path() / unique_name(); }
  // Makes or replaces a small file of the cache by a rename, without syncing it.
  void write_entry(const fs::path& path, std::string_view content, mode_t mode = 0666) const;
  // A folder that lasts between runs, for what is not content-addressed, such as "git". Trimming may
  // remove any entry directly inside it, judging its age by its modification time.
  fs::path area(const std::string& name) const { return make_folders(layout_.areas() / name); }
  // Excludes other threads and processes that lock the same `key`.
  FileLock lock(const Digest& key, const Cancellation& cancel) const;
  std::optional<FileLock> try_lock(const Digest& key) const;

  const fs::path& root() const { return layout_.root(); }
  const Layout& layout() const { return layout_; }

 private:
  friend class BlobWriter;

  void claim_scratch(const Cancellation& cancel);
  void publish(const fs::path& draft, const Blob& blob) const;
  void make_checkout(const Tree& tree, const fs::path& home) const;
  [[noreturn]] void drop_damaged(const Digest& digest) const;

  const Cancellation& cancel_;
  Layout layout_;
  FileLock in_use_;
  std::optional<FileLock> scratch_lock_;
  std::optional<TempFolder> scratch_;
  mutable std::atomic<bool> met_damage_ = false;
  mutable std::atomic<std::uint64_t> bytes_added_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<Digest, fs::path> sound_checkouts_;
};

// The time of checked-out files of generation 0, and the default SOURCE_DATE_EPOCH: 2 January 1980, which zip
// can hold in any time zone.
constexpr std::int64_t fixed_time = 315619200;

}  // namespace ww::store
