#include "steps/source/snapshot.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <set>

#include "core/base/text.h"
#include "steps/source/file_times.h"
#include "steps/source/patterns.h"

namespace ww::source {
namespace {

using store::TreeEntry;

// Pairs of digests from the last snapshot: the whole listing -> the tree, the same -> the list of changed
// files, and then each stamp -> its blob. All are looked up in the store before use, so a damaged memo only
// misses.
class Memo {
 public:
  using Pair = std::pair<Digest, Digest>;
  struct Whole {
    Digest tree;
    Digest changed;
  };

  Memo(const store::Store& store, const Selection& selection)
      : store_(store),
        path_(store.layout().areas() / "snapshots" / (Digest::of(selection.folder.native()).hex() + ".2")) {}

  std::optional<Whole> recall(const Digest& listing) const {
    std::optional<File> file = File::for_reading_if_present(path_);
    std::string head(2 * pair_size, '\0');
    if (!file || file->read(head.data(), head.size()) != head.size()) return std::nullopt;
    const Whole whole{.tree = pair_at(head, 0).second, .changed = pair_at(head, pair_size).second};
    const bool fits =
        pair_at(head, 0).first == listing && store_.has_tree(whole.tree) && store_.blob_size(whole.changed);
    return fits ? std::optional(whole) : std::nullopt;
  }

  std::map<Digest, Digest> blobs() const {
    const std::string bytes = read_file_if_present(path_).value_or("");
    std::map<Digest, Digest> pairs;
    for (std::size_t at = 2 * pair_size; at + pair_size <= bytes.size(); at += pair_size)
      pairs.insert(pair_at(bytes, at));
    return pairs;
  }

  void save(const Digest& listing, const Whole& whole, std::vector<Pair> pairs) const {
    pairs.insert(pairs.begin(), {{listing, whole.tree}, {listing, whole.changed}});
    std::string bytes;
    for (const auto& [stamp, content] : pairs)
      bytes.append(stamp.bytes.begin(), stamp.bytes.end()).append(content.bytes.begin(), content.bytes.end());
    store_.write_entry(path_, bytes);
  }

 private:
  static constexpr std::size_t pair_size = 2 * sizeof(Digest);

  static Pair pair_at(const std::string& bytes, std::size_t at) {
    Pair pair;
    std::memcpy(pair.first.bytes.data(), &bytes[at], sizeof(Digest));
    std::memcpy(pair.second.bytes.data(), &bytes[at + sizeof(Digest)], sizeof(Digest));
    return pair;
  }

  const store::Store& store_;
  fs::path path_;
};

engine::Result store_snapshot(const store::Tree& tree, const store::Store& store) {
  const std::string bytes = tree.serialize();
  const bool is_new = !store.blob_size(Digest::of(bytes));
  return {.output = store.put_bytes(bytes).digest, .changed = is_new};
}

Stamp stamp_of(const File& file) {
  struct stat status{};
  if (::fstat(file.fd(), &status) != 0) throw_errno("examine", file.name());
  return Stamp::of(status);
}

Digest stamp_digest(const ListedFile& file) {
  return Digest::of(file.path + std::string(file.stamp.bytes()));
}

// The folder at one moment, as far as a listing can tell.
struct Look {
  // File times are coarse: a file changed after this could change again and keep its stamp.
  std::int64_t settled_before = 0;
  std::optional<git::Head> head;
  SourceListing listing;
};

// What was read of one listed file.
struct Reading {
  std::optional<TreeEntry> entry;  // nothing if it is gone, or of a kind that trees lack
  bool is_as_listed = true;
  bool is_torn = false;  // it changed while it was read
};

// A folder cannot be read at one instant. But if it is listed, read, and listed again, and nothing has
// changed, then it was as it was read for all of that time.
class FolderSnapshot {
 public:
  FolderSnapshot(LocalSource& source, const engine::StepContext& context)
      : source_(source),
        selection_(source.selection()),
        context_(context),
        memo_(context.store, selection_) {}

  engine::Result take() {
    look_ = look();
    if (const std::optional<Memo::Whole> known = memo_.recall(memo_key())) {
      conclude(git::split_records(context_.store.read_blob(known->changed)));
      return {.output = known->tree, .changed = false};
    }
    known_blobs_ = memo_.blobs();
    constexpr int most_attempts = 20;
    for (int attempt = 1;; ++attempt) {
      read_files();
      const std::vector<std::string> changed = changed_files();
      Look next = look();
      const std::vector<std::string> unsteady = unsteady_files(next, attempt);
      if (unsteady.empty()) return finish(changed, next.listing.digest == look_.listing.digest);
      if (attempt == most_attempts) {
        throw Error(Fault::surroundings,
                    fmt::format("{} keeps changing: {}", selection_.folder.native(), list_some(unsteady)),
                    "stop what writes there, or leave the files out with `source.exclude`");
      }
      for (const Memo::Pair& pair : settled_blobs()) known_blobs_.insert(pair);
      look_ = std::move(next);
    }
  }

 private:
  const std::vector<ListedFile>& files() const { return look_.listing.files; }

  Look look() const {
    const auto settled = std::chrono::system_clock::now().time_since_epoch() - std::chrono::seconds(2);
    Look now{.settled_before = std::chrono::nanoseconds(settled).count()};
    if (source_.top()) now.head = git::Checkout(selection_.folder, context_.cancel).head();
    now.listing = list_source(selection_, context_.cancel);
    return now;
  }

  Digest memo_key() const {
    return Digest::of(fmt::format("{} {} {} {}", look_.listing.digest.hex(),
                                  look_.head.value_or(git::Head{}).commit, selection_.script_goes_by_times,
                                  selection_.subdir));
  }

  Reading read_file_of(const ListedFile& file) const {
    const fs::path path = selection_.folder / file.path;
    if (S_ISDIR(file.stamp.mode)) return {.entry = TreeEntry::folder()};
    if (S_ISLNK(file.stamp.mode)) {
      std::error_code gone;
      const fs::path target = fs::read_symlink(path, gone);
      return gone ? Reading{.is_as_listed = false} : Reading{.entry = TreeEntry::symlink(target)};
    }
    if (!S_ISREG(file.stamp.mode)) return {};
    const bool executable = (file.stamp.mode & S_IXUSR) != 0;
    const auto size = static_cast<std::uint64_t>(file.stamp.size);
    const auto known = known_blobs_.find(stamp_digest(file));
    if (known != known_blobs_.end() && context_.store.blob_size(known->second) == size)
      return {.entry = TreeEntry::file({.digest = known->second, .size = size}, executable)};
    // The stamp of what was opened counts: a folder on the way may have been swapped, and swapped back since.
    std::optional<File> opened = File::for_reading_if_present(path);
    const Stamp before = opened ? stamp_of(*opened) : Stamp{};
    if (!opened || !S_ISREG(before.mode)) return {.is_as_listed = false};
    const store::Blob blob = context_.store.put_file(*opened);
    const bool is_torn = stamp_of(*opened) != before;
    return {.entry = TreeEntry::file(blob, executable),
            .is_as_listed = before == file.stamp && !is_torn,
            .is_torn = is_torn};
  }

  void read_files() {
    readings_.assign(files().size(), {});
    in_batches(files().size(), [&](std::size_t i) {
      context_.cancel.check();
      readings_[i] = read_file_of(files()[i]);
    });
  }

  std::vector<std::string> changed_files() const {
    std::vector<std::string> changed;
    for (const std::string& folder : look_.listing.repositories) {
      for (const std::string& path :
           git::Checkout(selection_.folder / folder, context_.cancel).changed_files())
        changed.push_back(path_in(folder, path));
    }
    for (const std::string& link : look_.head ? look_.listing.followed : std::vector<std::string>{}) {
      const fs::path target = fs::weakly_canonical(selection_.folder / link);
      const bool is_folder = fs::is_directory(target);
      for (const std::string& path :
           git::Checkout(is_folder ? target : target.parent_path(), context_.cancel).changed_files()) {
        if (is_folder || path == target.filename()) changed.push_back(is_folder ? path_in(link, path) : link);
      }
    }
    drop_excluded(selection_, changed);
    std::ranges::sort(changed);
    return changed;
  }

  // Lists the files that changed while they were read, so that the snapshot must be taken again.
  std::vector<std::string> unsteady_files(const Look& next, int attempt) {
    // An editor's temporary files, or a growing log, may never leave the folder at rest.
    const bool is_lenient = attempt > 2;
    if (next.head.value_or(git::Head{}).commit != look_.head.value_or(git::Head{}).commit) return {"HEAD"};
    std::vector<std::string> unsteady;
    bool any_torn = false;
    const auto comes_and_goes = [&](const ListedFile& file) {
      return is_lenient && file.tracking != Tracking::tracked;
    };
    auto later = next.listing.files.begin();
    for (std::size_t i = 0; i <= files().size(); ++i) {
      for (; later != next.listing.files.end() && (i == files().size() || later->path < files()[i].path);
           ++later) {
        if (!comes_and_goes(*later)) unsteady.push_back(later->path);
      }
      if (i == files().size()) break;
      const bool remains = later != next.listing.files.end() && later->path == files()[i].path;
      if (!remains && comes_and_goes(files()[i])) {
        readings_[i] = {.is_as_listed = false};
      } else if (!remains || !readings_[i].is_as_listed || *later != files()[i]) {
        unsteady.push_back(files()[i].path);
        any_torn = any_torn || readings_[i].is_torn;
      }
      if (remains) ++later;
    }
    // While all else stands still, any whole state of one file makes a state of the folder.
    if (is_lenient && unsteady.size() == 1 && !any_torn) return {};
    return unsteady;
  }

  bool is_settled(std::size_t i) const {
    return readings_[i].is_as_listed && files()[i].stamp.changed < look_.settled_before;
  }

  std::vector<Memo::Pair> settled_blobs() const {
    std::vector<Memo::Pair> pairs;
    for (std::size_t i = 0; i < files().size(); ++i) {
      const std::optional<TreeEntry>& entry = readings_[i].entry;
      if (entry && entry->is_file() && is_settled(i))
        pairs.emplace_back(stamp_digest(files()[i]), entry->blob.digest);
    }
    return pairs;
  }

  store::Tree make_tree() const {
    store::Tree tree;
    std::set<std::string> links;
    for (std::size_t i = 0; i < files().size(); ++i) {
      const std::optional<TreeEntry>& entry = readings_[i].entry;
      // Git still lists what lay below a folder that has since become a symlink.
      std::string above = links.empty() ? "" : parent_of(files()[i].path);
      while (!above.empty() && !links.contains(above)) above = parent_of(above);
      if (!entry || !above.empty()) continue;
      tree.add(files()[i].path, *entry);
      if (entry->is_symlink()) links.insert(files()[i].path);
    }
    return tree;
  }

  void date_files(store::Tree& tree, const std::vector<std::string>& changed) const {
    std::vector<FileTime> times;
    std::vector<std::string> committed;
    bool any_ignored = false;
    for (const ListedFile& file : files()) {
      if (tree.find_file(file.path) == nullptr) continue;
      const bool is_committed =
          file.tracking == Tracking::tracked && !std::ranges::binary_search(changed, file.path);
      times.push_back({.path = file.path, .modified = file.stamp.modified, .is_committed = is_committed});
      if (is_committed) committed.push_back(file.path);
      any_ignored = any_ignored || file.tracking == Tracking::ignored;
    }
    if (committed.size() < times.size() && (any_ignored || selection_.script_goes_by_times ||
                                            goes_by_times(tree, selection_.subdir, context_.store))) {
      order_by_time(tree, std::move(times));
    }
    if (!look_.head) return;
    const auto read = [&](const std::string& path) {
      return context_.store.read_blob(tree.find(path)->blob.digest);
    };
    date_before_all(tree, outdated_products(git::Checkout(selection_.folder, context_.cancel),
                                            look_.head->commit, committed, read));
  }

  engine::Result finish(const std::vector<std::string>& changed, bool was_at_rest) {
    store::Tree tree = make_tree();
    date_files(tree, changed);
    const engine::Result result = store_snapshot(tree, context_.store);
    for (std::size_t i = 0; i < files().size(); ++i) was_at_rest = was_at_rest && is_settled(i);
    memo_.save(was_at_rest ? memo_key() : Digest{},
               {.tree = result.output, .changed = context_.store.put_bytes(join(changed, {"\0", 1})).digest},
               settled_blobs());
    conclude(changed);
    return result;
  }

  void conclude(const std::vector<std::string>& changed) {
    CheckoutState state{.head = look_.head, .repositories = look_.listing.repositories, .changed = changed};
    for (const ListedFile& file : files()) {
      if (file.tracking == Tracking::ignored) state.ignored.push_back(file.path);
      if (file.tracking == Tracking::untracked && !S_ISDIR(file.stamp.mode))
        state.untracked.push_back(file.path);
    }
    source_.set_state(std::move(state));
    // Not as warnings of the result: a file that is left out must not change the tree's digest.
    for (const engine::Finding& warning : look_.listing.warnings)
      context_.emit(engine::Notice::warning(context_.info.name, warning));
  }

  LocalSource& source_;
  const Selection& selection_;
  const engine::StepContext& context_;
  Memo memo_;
  std::map<Digest, Digest> known_blobs_;
  Look look_;
  std::vector<Reading> readings_;  // one for each of files()
};

engine::Result snapshot_file(const fs::path& path, const store::Store& store) {
  for (int attempts_left = 20; attempts_left > 0; --attempts_left) {
    File file = File::for_reading(path);
    const Stamp before = stamp_of(file);
    store::Tree tree;
    tree.add(path.filename(), TreeEntry::file(store.put_file(file), (before.mode & S_IXUSR) != 0));
    if (stamp_of(file) == before) return store_snapshot(tree, store);
  }
  throw Error(Fault::surroundings, path.native() + " keeps changing", "wait until it is written");
}

}  // namespace

std::string CheckoutState::recorded_commit() const {
  return head ? head->commit + (changed.empty() && untracked.empty() ? "" : "-dirty") : "";
}

LocalSource::LocalSource(Selection selection, std::size_t number, std::string label)
    : selection_(std::move(selection)), number_(number), label_(std::move(label)) {
  if (!fs::is_directory(selection_.folder)) return;
  top_ = git::top_of_checkout_tracking(selection_.folder);
  // Only `include` takes ignored files, for a backend to leave out again.
  if (selection_.include.empty()) return;
  const std::optional<fs::path> around = git::top_of_checkout(selection_.folder);
  const auto is_ignore_file = [](const std::string& path) { return is_named(path, {".gitignore"}); };
  if (!around || std::ranges::none_of(git::rule_files_above(*around, path_from(*around)), is_ignore_file))
    return;
  // A folder that is ignored as a whole, such as an sdist unpacked in build/, is no part of that checkout.
  if (top_ || git::Checkout(selection_.folder, Cancellation::never()).has_unignored_files())
    top_of_ignore_rules_ = around;
}

std::string LocalSource::path_from(const fs::path& top) const {
  const fs::path folder = fs::canonical(selection_.folder);
  return top == folder ? "" : folder.lexically_relative(top).native();
}

CheckoutState LocalSource::state() const {
  const std::scoped_lock guard(mutex_);
  return state_;
}

void LocalSource::set_state(CheckoutState state) {
  const std::scoped_lock guard(mutex_);
  state_ = std::move(state);
}

std::string digest_of_source(const store::Tree& snapshot) {
  Hasher all;
  for (const auto& [path, entry] : snapshot.entries()) {
    if (entry.is_folder()) continue;
    all.update(fmt::format("{0} {1}{3}{2}{3}", static_cast<char>(entry.kind),
                           entry.is_file() ? entry.blob.digest.hex() : entry.target, path, '\0'));
  }
  return all.finish().hex();
}

engine::OperationPtr snapshot_operation(LocalSource& source) {
  return engine::make_operation(
      "snapshot", {{"local source", std::to_string(source.number())}},
      [&source](const engine::StepContext& context) {
        const fs::path& path = source.selection().folder;
        const engine::Result result = fs::is_directory(path) ? FolderSnapshot(source, context).take()
                                                             : snapshot_file(path, context.store);
        const auto& expected = source.selection().digests;
        if (expected && !expected->contains(digest_of_source(context.store.read_tree(result.output)))) {
          throw Error(Fault::input,
                      fmt::format("{} does not have the digest of the {} that was built", path.native(),
                                  source.label()),
                      "give a copy with the same files and no others, such as a fresh clone at the "
                      "statement's commit");
        }
        return result;
      },
      engine::reads_host);
}

}  // namespace ww::source
