// The SharedCache keeps results and blobs in a backend that is trusted to be honest, but not to be up, quick
// or whole.
//
// An output goes up before its result, so a reader never finds half of one. Any entry may expire, so a writer
// looks for all of them, and puts back what is gone.
#pragma once

#include <condition_variable>
#include <set>
#include <thread>

#include "core/engine/remote_cache.h"
#include "net/remote/backend.h"
#include "net/remote/pack.h"

namespace ww::remote {

class SharedCache : public engine::RemoteCache {
 public:
  // Called at most once a run, with what went wrong.
  using Warn = std::function<void(const std::string&)>;

  // What shows that an upload can be left out.
  enum class Trust : std::uint8_t {
    sizes,  // an entry of the right size is there
    nothing,
  };

  SharedCache(const store::Store& store, const Address& address, const Warn& warn,
              const Cancellation& cancel);
  ~SharedCache() override;

  std::optional<Digest> find(const Digest& key) override;
  void complete(const Digest& tree) override;
  bool met_gap() const override { return met_gap_ || !readable_; }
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

  // Nothing if it cannot be had.
  std::optional<store::Tree> bring_listing(const Digest& tree);
  bool bring_tree(const Digest& tree);
  bool bring_packs(std::vector<Pack> packs);
  // `take` and `finish` say whether the bytes are right.
  bool bring(const std::string& name, const std::function<bool(std::string_view)>& take,
             const std::function<bool()>& finish);
  std::optional<Digest> read_result(const Digest& key);

  // The packs of a tree in the store, its listing among them.
  std::vector<Pack> entries_of(const Digest& tree) const;
  // The packs that the shared cache lacks, or is known to hold damaged.
  std::vector<Pack> absent_among(std::vector<Pack> packs);
  bool are_all_here(const std::vector<Pack>& packs) const;
  void upload_offers();
  void upload_result(const Offer& offer);
  void upload_packs(const std::vector<Pack>& packs);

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
  std::set<Digest> offered_keys_;
  std::map<std::string, bool> is_sound_;  // by entry, as far as this run has seen
  std::set<Digest> whole_trees_;
  std::set<Digest> uploaded_trees_;
  std::vector<Offer> offers_;
  bool uploading_ = false;
  std::condition_variable idle_;
  std::jthread uploader_;
};

}  // namespace ww::remote
