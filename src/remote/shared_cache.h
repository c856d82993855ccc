// Results and blobs in a backend that is trusted to be honest, but not to be up, quick or whole.
//
// Files go up before their tree, and the tree before its result, so a reader never finds half an output.
#pragma once

#include <condition_variable>
#include <deque>
#include <set>
#include <thread>

#include "engine/remote_cache.h"
#include "remote/backend.h"
#include "store/store.h"

namespace ww::remote {

struct Address {
  std::string url_or_folder;  // a folder is absolute
  bool writable = false;
  http::Settings http;

  bool is_folder() const { return url_or_folder.starts_with('/'); }
};

class SharedCache : public engine::RemoteCache {
 public:
  // Called at most once a run, with what went wrong.
  using Warn = std::function<void(const std::string&)>;

  // What shows that an upload can be left out.
  enum class Trust : std::uint8_t {
    listing,  // the tree's own blob is there
    sizes,    // a file of the right size is there
    nothing,
  };

  SharedCache(const store::Store& store, const Address& address, const Warn& warn,
              const Cancellation& cancel);
  SharedCache(const SharedCache&) = delete;
  SharedCache& operator=(const SharedCache&) = delete;
  ~SharedCache() override;

  std::optional<Digest> find(const Digest& key) override;
  void complete(const Digest& tree) override;
  bool met_gap() const override { return met_gap_; }
  void offer(const Digest& key, const Digest& output, bool is_new) override;
  void flush() override;

  // A cluster cannot go on without the cache, so these two throw its faults.
  void upload(const Digest& tree, Trust trust);
  // Whether the whole tree is now in the store.
  bool download(const Digest& tree);

 private:
  struct Offer {
    Digest key;
    Digest output;
    bool is_new = false;
  };

  bool bring_tree(const Digest& tree);
  bool bring_files(const store::Tree& tree);
  bool bring_blob(const Digest& digest, std::uint64_t most_bytes);
  std::optional<Digest> read_result(const Digest& key);
  void upload_offers();
  void upload_result(const Offer& offer);
  void upload_tree(const Digest& tree, Trust trust);
  void upload_blob(const store::Blob& blob, Trust trust);
  // Turns a fault of `action` into the warning, and switches `usable` off.
  void guard(std::atomic<bool>& usable, const char* consequence, const std::function<void()>& action);
  void warn(const std::string& text);

  const store::Store& store_;
  std::unique_ptr<Backend> backend_;
  Warn warn_;
  const Cancellation& cancel_;
  std::atomic<bool> readable_ = true;
  std::atomic<bool> writable_;
  std::atomic<bool> warned_ = false;
  std::atomic<bool> met_gap_ = false;  // a result's files could not all be had

  std::mutex mutex_;
  std::set<Digest> shared_keys_;
  std::set<Digest> shared_blobs_;
  std::set<Digest> damaged_blobs_;
  std::set<Digest> whole_trees_;
  std::deque<Offer> offers_;
  bool uploading_ = false;
  std::condition_variable idle_;
  std::jthread uploader_;
};

}  // namespace ww::remote
