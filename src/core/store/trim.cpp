#include "core/store/trim.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "core/base/host.h"
#include "core/base/parallel.h"
#include "core/base/stop_scope.h"
#include "core/base/text.h"
#include "core/store/results.h"

namespace ww::store {
namespace {

// Begins the name of a folder that is being removed. If a kill leaves one, the next trim takes it.
constexpr const char* doomed_prefix = ".wheelworks-trimmed-";

// Tolerates entries that vanish or cannot be read, since builds may be running.
std::uint64_t size_of(const fs::path& path) {
  std::error_code ignored;
  const auto own_size = [&](const fs::directory_entry& entry) -> std::uint64_t {
    if (entry.is_symlink(ignored)) return 0;
    const std::uintmax_t size = entry.file_size(ignored);
    return ignored ? 0 : size;
  };
  std::uint64_t total = own_size(fs::directory_entry(path, ignored));
  for (fs::recursive_directory_iterator each(path, fs::directory_options::skip_permission_denied, ignored),
       end;
       each != end; each.increment(ignored)) {
    total += own_size(*each);
  }
  return total;
}

// A result, or an entry of an area.
struct Item {
  fs::path path;
  std::optional<Digest> key;
  double last_used = 0;
};

std::vector<Item> items_by_recency(const Layout& layout) {
  std::vector<Item> items;
  for (const Digest& key : Layout::list(layout.results()))
    items.push_back({.path = layout.result(key), .key = key});
  for (const std::string& area : list_folder(layout.areas())) {
    for (const std::string& name : list_folder(layout.areas() / area)) {
      items.push_back({.path = layout.areas() / area / name});
    }
  }
  for (Item& item : items) {
    struct stat status{};
    ::lstat(item.path.c_str(), &status);
    item.last_used =
        static_cast<double>(status.st_mtim.tv_sec) + (static_cast<double>(status.st_mtim.tv_nsec) / 1e9);
  }
  std::ranges::sort(items, std::greater(), &Item::last_used);
  return items;
}

// What keeping one more item would add.
struct Cost {
  std::uint64_t bytes = 0;
  std::set<Digest> blobs;
};

std::optional<Cost> cost_of_result(const Layout& layout, const Digest& key, const std::set<Digest>& kept) {
  const std::optional<Digest> output = read_result(layout, key);
  const std::optional<std::string> text = output ? read_file_if_present(layout.blob(*output)) : std::nullopt;
  if (!output || !text || Digest::of(*text) != *output) return std::nullopt;
  Cost cost{.bytes = size_of(layout.result(key))};
  const auto add = [&](const Digest& digest, std::uint64_t size) {
    if (!kept.contains(digest) && cost.blobs.insert(digest).second) cost.bytes += size;
  };
  // A key is the digest of its manifest, which `why` reads.
  add(key, size_of(layout.blob(key)));
  if (const std::optional<Digest> log = read_log_of(layout, key)) add(*log, size_of(layout.blob(*log)));
  add(*output, text->size() + (kept.contains(*output) ? 0 : size_of(layout.checkouts() / output->hex())));
  const Tree tree = Tree::parse(*text);
  for (const auto& [path, entry] : tree.entries()) {
    if (entry.is_file()) add(entry.blob.digest, entry.blob.size);
  }
  return cost;
}

// Nothing checks an area's folder when it is used, so the folder loses its name before it loses a file.
// Renaming within the parent takes no room on the disk, and no right to write in the folder itself.
void remove_at_once(const fs::path& path) {
  const fs::path doomed = path.parent_path() / (doomed_prefix + unique_name());
  const bool is_folder = fs::is_directory(fs::symlink_status(path));
  if (is_folder) fs::rename(path, doomed);
  remove_tree(is_folder ? doomed : path);
}

// Removes the items that do not fit, and returns the blobs that the rest need.
std::set<Digest> trim_items(const Layout& layout, const TrimLimits& limits) {
  const double now = Seconds(std::chrono::system_clock::now().time_since_epoch()).count();
  std::set<Digest> kept;
  std::uint64_t room = limits.max_size.value_or(UINT64_MAX);
  for (const Item& item : items_by_recency(layout)) {
    std::optional<Cost> cost;
    const bool is_doomed = item.path.filename().native().starts_with(doomed_prefix);
    if (!is_doomed && (!limits.max_age || now - item.last_used <= limits.max_age->count())) {
      cost = item.key ? cost_of_result(layout, *item.key, kept) : Cost{.bytes = size_of(item.path)};
    }
    if (cost && (cost->bytes <= room || now - item.last_used < limits.spared_age.count())) {
      room -= std::min(room, cost->bytes);
      kept.merge(cost->blobs);
    } else {
      remove_at_once(item.path);
    }
  }
  return kept;
}

bool checkout_is_right(const Store& store, const Digest& digest, const fs::path& home) {
  if (!store.blob_size(digest)) return false;
  const Tree tree = store.read_tree(digest);
  return std::ranges::all_of(tree.entries(), [&](const auto& each) {
    const fs::path path = home / Layout::checkout_files / each.first;
    return !each.second.is_file() ||
           (fs::is_regular_file(path) && digest_of_file(path) == each.second.blob.digest);
  });
}

}  // namespace

std::uint64_t Usage::total_bytes() const {
  std::uint64_t total = 0;
  for (const auto& [part, size] : bytes) total += size;
  return total;
}

Usage measure(const Layout& layout) {
  Usage usage{.results = Layout::list(layout.results()).size()};
  for (const fs::path& part : {layout.blobs(), layout.checkouts(), layout.results(), layout.scratch()}) {
    usage.bytes[part.filename()] = size_of(part);
  }
  for (const std::string& area : list_folder(layout.areas()))
    usage.bytes[area] += size_of(layout.areas() / area);
  return usage;
}

void trim(const Layout& layout, const TrimLimits& limits, const FileLock& /*exclusive*/) {
  remove_tree(layout.scratch());
  remove_tree(layout.locks());
  remove_tree(layout.growth());
  const std::set<Digest> kept = trim_items(layout, limits);
  for (const std::string& name : list_folder(layout.checkouts())) {
    const std::optional<Digest> tree = Digest::parse(name);
    if (!tree || !kept.contains(*tree)) remove_tree(layout.checkouts() / name);
  }
  for (const Digest& blob : Layout::list(layout.blobs())) {
    if (!kept.contains(blob)) remove_tree(layout.blob(blob));
  }
}

std::optional<std::uint64_t> keep_within(const Layout& layout, std::uint64_t limit, Seconds spared_age) {
  // Tools write in their own caches uncounted.
  constexpr std::size_t most_runs_unmeasured = 10;
  const auto started = std::chrono::steady_clock::now();
  const std::vector<std::string> lines = split_lines(read_file_if_present(layout.growth()).value_or(""));
  std::uint64_t size = 0;
  for (const std::string& line : lines) size += parse_unsigned(line).value_or(0);
  if (!lines.empty() && lines.size() <= most_runs_unmeasured && size <= limit) return std::nullopt;
  const std::optional<FileLock> alone =
      FileLock::try_acquire(layout.in_use_lock(), FileLock::Mode::exclusive);
  if (!alone) return std::nullopt;
  size = measure(layout).total_bytes();
  if (size > limit) {
    // To less, or every later run would have to do it again.
    trim(layout,
         {.max_size = limit / 5 * 4, .spared_age = spared_age + (std::chrono::steady_clock::now() - started)},
         *alone);
    size = measure(layout).total_bytes();
  }
  write_file(layout.growth(), std::to_string(size) + '\n');
  return size > limit ? std::optional(size) : std::nullopt;
}

Verification verify_blobs(const Store& store, const Cancellation& cancel) {
  const std::vector<Digest> blobs = Layout::list(store.layout().blobs());
  Verification verified{.blobs_checked = blobs.size()};
  std::mutex mutex;
  const StopScope scope(cancel);
  parallel_for(blobs.size(), usable_cores(), [&](std::size_t index) {
    if (store.has_sound_blob(blobs[index])) return;
    const std::scoped_lock guard(mutex);
    verified.dropped.push_back("blob " + blobs[index].hex());
  });
  std::sort(verified.dropped.begin(), verified.dropped.end());
  return verified;
}

Verification verify_all(const Store& store, const Cancellation& cancel) {
  const Layout& layout = store.layout();
  Verification verified = verify_blobs(store, cancel);
  for (const Digest& key : Layout::list(layout.results())) {
    cancel.check();
    const std::optional<Digest> output = read_result(layout, key);
    if (output && store.has_whole_tree(*output)) continue;
    remove_tree(layout.result(key));
    verified.dropped.push_back("result " + key.hex());
  }
  for (const std::string& name : list_folder(layout.checkouts())) {
    cancel.check();
    const std::optional<Digest> tree = Digest::parse(name);
    if (tree && checkout_is_right(store, *tree, layout.checkouts() / name)) continue;
    fs::rename(layout.checkouts() / name, store.temp_folder() / "damaged");
    verified.dropped.push_back("checkout " + name);
  }
  return verified;
}

}  // namespace ww::store
