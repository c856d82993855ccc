#include "remote/shared_cache.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/parallel.h"
#include "http/url.h"

namespace ww::remote {
namespace {

constexpr unsigned transfers_at_once = 8;
constexpr std::uint64_t largest_listing = std::uint64_t{512} << 20;
constexpr std::size_t largest_result = 1024;
// Answers to queries are read outside any step, so small outputs come down whole at once.
constexpr std::uint64_t small_output = std::uint64_t{256} << 10;
constexpr const char* own_name = "the remote cache";
constexpr const char* without_it = "this run goes on without it";

struct TooLong : std::exception {};

std::string blob_name(const Digest& digest) {
  return "cas/" + digest.hex();
}

std::string result_name(const Digest& key) {
  return "ac/" + key.hex();
}

// It names its key, so a record that a cache files wrongly cannot pass.
std::string result_text(const Digest& key, const Digest& output) {
  return fmt::format("wheelworks result 1\nkey {}\noutput {}\n", key.hex(), output.hex());
}

std::vector<store::Blob> blobs_of(const store::Tree& tree) {
  std::set<Digest> seen;
  std::vector<store::Blob> blobs;
  for (const auto& [path, entry] : tree.entries()) {
    if (entry.is_file() && seen.insert(entry.blob.digest).second) blobs.push_back(entry.blob);
  }
  return blobs;
}

bool is_small(const store::Tree& tree) {
  std::uint64_t size = 0;
  for (const auto& [path, entry] : tree.entries()) size += entry.blob.size;
  return size <= small_output && tree.entries().size() <= transfers_at_once;
}

std::unique_ptr<Backend> open_backend(const Address& address, const Cancellation& cancel) {
  if (!address.is_folder()) return http_backend(address.url_or_folder, address.http, cancel);
  // Only the last part, so that a share that is not mounted is noticed.
  std::error_code ignored;
  if (address.writable) fs::create_directory(address.url_or_folder, ignored);
  return folder_backend(address.url_or_folder, cancel);
}

}  // namespace

SharedCache::SharedCache(const store::Store& store, const Address& address, const Warn& warn,
                         const Cancellation& cancel)
    : store_(store),
      backend_(open_backend(address, cancel)),
      warn_([warn, shown = http::redact(address.url_or_folder)](const std::string& text) {
        warn(fmt::format("remote cache {}: {}", shown, text));
      }),
      cancel_(cancel),
      writable_(address.writable) {}

SharedCache::~SharedCache() {
  writable_ = false;
}

std::optional<Digest> SharedCache::find(const Digest& key) {
  std::optional<Digest> found;
  guard(readable_, without_it, [&] {
    const std::optional<Digest> output = read_result(key);
    if (!output || (!store_.blob_size(*output) && !bring_blob(*output, largest_listing))) return;
    // Parsing checks every path.
    const store::Tree tree = store_.read_tree(*output);
    // After a gap the engine makes again what was missing, and must not be promised it a second time.
    if ((met_gap_ || is_small(tree)) && !bring_files(tree)) return;
    const std::scoped_lock lock(mutex_);
    shared_keys_.insert(key);
    found = output;
  });
  cancel_.check();
  return found;
}

void SharedCache::complete(const Digest& tree) {
  guard(readable_, without_it, [&] {
    std::unique_lock lock(mutex_);
    if (whole_trees_.contains(tree)) return;
    lock.unlock();
    if (!bring_tree(tree)) return;
    lock.lock();
    whole_trees_.insert(tree);
  });
  cancel_.check();
}

bool SharedCache::download(const Digest& tree) {
  return with_context(own_name, [&] {
    return (store_.blob_size(tree) || bring_blob(tree, largest_listing)) && bring_tree(tree);
  });
}

void SharedCache::upload(const Digest& tree, Trust trust) {
  with_context(own_name, [&] { upload_tree(tree, trust); });
}

bool SharedCache::bring_tree(const Digest& tree) {
  // Steps that start together share most inputs.
  const FileLock turn = store_.lock(Digest::of("complete " + tree.hex()), cancel_);
  return bring_files(store_.read_tree(tree));
}

bool SharedCache::bring_files(const store::Tree& tree) {
  std::vector<store::Blob> missing = blobs_of(tree);
  std::erase_if(missing, [&](const store::Blob& blob) { return store_.blob_size(blob.digest) == blob.size; });
  std::atomic<bool> whole = true;
  parallel_for(missing.size(), transfers_at_once, [&](std::size_t index) {
    if (whole && !bring_blob(missing[index].digest, missing[index].size)) whole = false;
  });
  if (!whole) met_gap_ = true;
  return whole;
}

bool SharedCache::bring_blob(const Digest& digest, std::uint64_t most_bytes) {
  // Wrong bytes are stored under their own digest, where nothing asks for them.
  store::BlobWriter writer(store_);
  const auto take = [&](std::string_view piece) {
    if (piece.size() > most_bytes) throw TooLong();
    most_bytes -= piece.size();
    writer.write(piece);
  };
  bool is_there = true;
  try {
    is_there = backend_->get(blob_name(digest), take);
    if (is_there && writer.commit().digest == digest) return true;
  } catch (const TooLong&) {
    is_there = true;
  }
  warn(fmt::format("{} is {}; it is made again", blob_name(digest), is_there ? "damaged" : "missing"));
  const std::scoped_lock lock(mutex_);
  damaged_blobs_.insert(digest);
  return false;
}

std::optional<Digest> SharedCache::read_result(const Digest& key) {
  std::string text;
  const auto take = [&](std::string_view piece) {
    text += piece;
    if (text.size() > largest_result) throw TooLong();
  };
  try {
    if (!backend_->get(result_name(key), take)) return std::nullopt;
  } catch (const TooLong&) {
    text.clear();
  }
  const std::optional<Digest> output = Digest::parse(text.substr(text.rfind(' ') + 1, 64));
  if (output && text == result_text(key, *output)) return output;
  warn(fmt::format("{} is damaged; it is made again", result_name(key)));
  return std::nullopt;
}

void SharedCache::offer(const Digest& key, const Digest& output, bool is_new) {
  const std::scoped_lock lock(mutex_);
  if (!writable_ || (!shared_keys_.insert(key).second && !is_new)) return;
  offers_.push_back({.key = key, .output = output, .is_new = is_new});
  if (!std::exchange(uploading_, true)) uploader_ = std::jthread([this] { upload_offers(); });
}

void SharedCache::flush() {
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [&] { return !uploading_; });
}

void SharedCache::upload_offers() {
  std::unique_lock lock(mutex_);
  while (!offers_.empty()) {
    const Offer next = offers_.front();
    offers_.pop_front();
    lock.unlock();
    guard(writable_, "nothing more is uploaded in this run", [&] { upload_result(next); });
    lock.lock();
  }
  uploading_ = false;
  idle_.notify_all();
}

void SharedCache::upload_result(const Offer& offer) {
  if (!offer.is_new && (read_result(offer.key) || !store_.has_whole_tree(offer.output))) return;
  upload_tree(offer.output, Trust::sizes);
  const TempFolder scratch = store_.temp_folder();
  write_file(scratch / "result", result_text(offer.key, offer.output));
  backend_->put(result_name(offer.key), scratch / "result");
}

void SharedCache::upload_tree(const Digest& tree, Trust trust) {
  const FileLock turn = store_.lock(Digest::of("upload " + tree.hex()), cancel_);
  const store::Blob listing{.digest = tree, .size = store_.blob_size(tree).value_or(0)};
  if (trust == Trust::listing && backend_->has(blob_name(tree), listing.size)) return;
  const store::Tree contents = store_.read_tree(tree);
  // The tree may itself have come from there, without its files.
  if (trust == Trust::nothing) bring_files(contents);
  const std::vector<store::Blob> blobs = blobs_of(contents);
  parallel_for(blobs.size(), transfers_at_once, [&](std::size_t index) { upload_blob(blobs[index], trust); });
  upload_blob(listing, trust);
}

void SharedCache::upload_blob(const store::Blob& blob, Trust trust) {
  std::unique_lock lock(mutex_);
  const bool must_replace = damaged_blobs_.erase(blob.digest) > 0 || trust == Trust::nothing;
  if (!must_replace && shared_blobs_.contains(blob.digest)) return;
  lock.unlock();
  if (must_replace || !backend_->has(blob_name(blob.digest), blob.size)) {
    backend_->put(blob_name(blob.digest), store_.verified_path(blob.digest));
  }
  lock.lock();
  shared_blobs_.insert(blob.digest);
}

void SharedCache::guard(std::atomic<bool>& usable, const char* consequence,
                        const std::function<void()>& action) {
  if (!usable || cancel_.requested()) return;
  try {
    action();
  } catch (const std::exception&) {
    const Error error = current_error();
    // Damage to our own cache is the engine's to mend.
    if (error.fault() == Fault::cancelled || error.fault() == Fault::damaged_cache) return;
    usable = false;
    writable_ = false;
    warn(fmt::format("{}; {}", error.message(), consequence));
  }
}

void SharedCache::warn(const std::string& text) {
  if (!warned_.exchange(true)) warn_(text);
}

}  // namespace ww::remote
