#include "net/remote/shared_cache.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "net/http/url.h"

namespace ww::remote {
namespace {

constexpr unsigned transfers_at_once = 4;  // for one tree
constexpr unsigned results_at_once = 4;
constexpr std::uint64_t largest_listing = std::uint64_t{512} << 20;
constexpr std::size_t largest_result = 1024;
// Answers to queries are read outside any step, so small outputs come down whole at once.
constexpr std::uint64_t small_output = std::uint64_t{256} << 10;
constexpr const char* own_name = "the remote cache";
constexpr const char* without_it = "this run goes on without it";

struct WrongBytes : std::exception {};

std::string result_name(const Digest& key) {
  return "ac/" + key.hex();
}

// A record names its key, so a record that a cache files wrongly cannot pass.
std::string result_text(const Digest& key, const Digest& output) {
  return fmt::format("wheelworks result 1\nkey {}\noutput {}\n", key.hex(), output.hex());
}

http::Upload upload_of(const std::string& text) {
  return {.size = text.size(), .open = [&text] {
            return [rest = std::string_view(text)](char* buffer, std::size_t capacity) mutable {
              const std::size_t count = rest.copy(buffer, capacity);
              rest.remove_prefix(count);
              return count;
            };
          }};
}

http::Upload upload_of(const store::Store& store, const Pack& pack) {
  return {.size = pack.size(), .open = [&store, &pack] {
            return std::bind_front(&PackReader::read, std::make_shared<PackReader>(store, pack));
          }};
}

bool is_small(const store::Tree& tree) {
  std::uint64_t size = 0;
  for (const auto& [path, entry] : tree.entries()) size += entry.blob.size;
  return size <= small_output;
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
    const std::optional<store::Tree> tree = output ? bring_listing(*output) : std::nullopt;
    if (!output || !tree) return;
    // After a gap the engine makes again what was missing, and must not be promised it a second time.
    if ((met_gap_ || is_small(*tree)) && !bring_packs(packs_of(*tree))) return;
    // A writer makes again what has expired, or every reader that needs the files would have to.
    if (writable_ && !are_all_here(absent_among(packs_of(*tree)))) {
      warn(fmt::format("files of {} are missing; it is made again", result_name(key)));
      return;
    }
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
  return with_context(own_name,
                      [&] { return (store_.blob_size(tree) || bring_listing(tree)) && bring_tree(tree); });
}

void SharedCache::upload(const Digest& tree, Trust trust) {
  with_context(own_name, [&] {
    // Jobs that start together share most inputs.
    const FileLock turn = store_.lock(Digest::of("upload " + tree.hex()), cancel_);
    std::unique_lock lock(mutex_);
    if (trust == Trust::sizes && uploaded_trees_.contains(tree)) return;
    lock.unlock();
    const std::vector<Pack> packs = trust == Trust::sizes ? absent_among(entries_of(tree)) : entries_of(tree);
    // The tree may itself have come from there, without its files.
    bring_packs(packs);
    upload_packs(packs);
    lock.lock();
    uploaded_trees_.insert(tree);
  });
}

std::optional<store::Tree> SharedCache::bring_listing(const Digest& tree) {
  if (!store_.blob_size(tree)) {
    store::BlobWriter writer(store_);
    const auto take = [&](std::string_view piece) {
      writer.write(piece);
      return writer.size() <= largest_listing;
    };
    if (!bring("cas/" + tree.hex(), take, [&] { return writer.commit().digest == tree; }))
      return std::nullopt;
  }
  // Parsing checks every path.
  return store_.read_tree(tree);
}

bool SharedCache::bring_tree(const Digest& tree) {
  // Steps that start together share most inputs.
  const FileLock turn = store_.lock(Digest::of("complete " + tree.hex()), cancel_);
  return bring_packs(packs_of(store_.read_tree(tree)));
}

bool SharedCache::bring_packs(std::vector<Pack> packs) {
  std::erase_if(packs, [&](const Pack& pack) { return pack.is_in(store_); });
  std::atomic<bool> whole = true;
  parallel_for(packs.size(), transfers_at_once, [&](std::size_t index) {
    PackWriter writer(store_, packs[index]);
    const auto take = [&](std::string_view piece) { return writer.write(piece); };
    if (whole && !bring(packs[index].name(), take, [&] { return writer.finish(); })) whole = false;
  });
  if (!whole) met_gap_ = true;
  return whole;
}

bool SharedCache::bring(const std::string& name, const std::function<bool(std::string_view)>& take,
                        const std::function<bool()>& finish) {
  bool is_there = true;
  bool is_sound = false;
  try {
    is_there = backend_->get(name, [&](std::string_view piece) {
      if (!take(piece)) throw WrongBytes();
    });
    is_sound = is_there && finish();
  } catch (const WrongBytes&) {
    is_there = true;
  }
  if (!is_sound) warn(fmt::format("{} is {}; it is made again", name, is_there ? "damaged" : "missing"));
  const std::scoped_lock lock(mutex_);
  is_sound_[name] = is_sound;
  return is_sound;
}

std::optional<Digest> SharedCache::read_result(const Digest& key) {
  std::string text;
  const auto take = [&](std::string_view piece) {
    text += piece;
    if (text.size() > largest_result) throw WrongBytes();
  };
  try {
    if (!backend_->get(result_name(key), take)) return std::nullopt;
  } catch (const WrongBytes&) {
    text.clear();
  }
  const std::optional<Digest> output = Digest::parse(text.substr(text.rfind(' ') + 1, 64));
  if (output && text == result_text(key, *output)) return output;
  warn(fmt::format("{} is damaged; it is made again", result_name(key)));
  return std::nullopt;
}

void SharedCache::offer(const Digest& key, const Digest& output, bool is_new) {
  const std::scoped_lock lock(mutex_);
  if (!writable_ || (!offered_keys_.insert(key).second && !is_new)) return;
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
    const std::vector<Offer> batch = std::exchange(offers_, {});
    lock.unlock();
    parallel_for(batch.size(), results_at_once, [&](std::size_t index) {
      guard(writable_, "nothing more is uploaded in this run", [&] { upload_result(batch[index]); });
    });
    lock.lock();
  }
  uploading_ = false;
  idle_.notify_all();
}

void SharedCache::upload_result(const Offer& offer) {
  const std::optional<Digest> recorded = offer.is_new ? std::nullopt : read_result(offer.key);
  // Another machine's output stands for as long as it is whole.
  if (recorded && recorded != offer.output && bring_listing(*recorded) &&
      absent_among(entries_of(*recorded)).empty()) {
    return;
  }
  const FileLock turn = store_.lock(Digest::of("upload " + offer.output.hex()), cancel_);
  const std::vector<Pack> absent = absent_among(entries_of(offer.output));
  if (!are_all_here(absent)) return;
  upload_packs(absent);
  if (recorded != offer.output)
    backend_->put(result_name(offer.key), upload_of(result_text(offer.key, offer.output)));
}

std::vector<Pack> SharedCache::entries_of(const Digest& tree) const {
  const std::string listing = store_.read_blob(tree);
  std::vector<Pack> packs = packs_of(store::Tree::parse(listing));
  packs.push_back({.blobs = {{.digest = tree, .size = listing.size()}}});
  return packs;
}

std::vector<Pack> SharedCache::absent_among(std::vector<Pack> packs) {
  parallel_for(packs.size(), transfers_at_once, [&](std::size_t index) {
    const std::string name = packs[index].name();
    std::unique_lock lock(mutex_);
    if (!is_sound_.contains(name)) {
      lock.unlock();
      const bool is_there = backend_->has(name, packs[index].size());
      lock.lock();
      is_sound_.try_emplace(name, is_there);
    }
    if (is_sound_.at(name)) packs[index].blobs.clear();
  });
  std::erase_if(packs, [](const Pack& pack) { return pack.blobs.empty(); });
  return packs;
}

bool SharedCache::are_all_here(const std::vector<Pack>& packs) const {
  return std::ranges::all_of(packs, [&](const Pack& pack) { return pack.is_in(store_); });
}

void SharedCache::upload_packs(const std::vector<Pack>& packs) {
  parallel_for(packs.size(), transfers_at_once, [&](std::size_t index) {
    const std::string name = packs[index].name();
    backend_->put(name, upload_of(store_, packs[index]));
    const std::scoped_lock lock(mutex_);
    is_sound_[name] = true;
  });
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
