#include "core/store/store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/log.h"
#include "core/base/stop_scope.h"

namespace ww::store {
namespace {

constexpr const char* owner_file = "owner";

FileLock open_cache(const Layout& layout, const Cancellation& cancel) {
  try {
    layout.require_cache();
    make_folders(layout.root());
    FileLock in_use = FileLock::acquire(layout.in_use_lock(), FileLock::Mode::shared, cancel);
    if (!fs::exists(layout.tag())) write_file(layout.tag(), "Signature: 8a477f597d28d172789f06886806bc55\n");
    for (const fs::path& folder : {layout.checkouts(), layout.locks(), layout.scratch()})
      make_folders(folder);
    return in_use;
  } catch (Error& error) {
    if (error.fault() != Fault::cancelled)
      error.add_hint_if_none("choose a writable cache with --cache-dir or WHEELWORKS_CACHE");
    throw;
  }
}

}  // namespace

BlobWriter::BlobWriter(const Store& store)
    : store_(store), draft_(store.draft_path()), file_(draft_, O_WRONLY | O_CREAT | O_EXCL, 0644) {}

BlobWriter::~BlobWriter() {
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void BlobWriter::write(std::string_view data) {
  file_.write(data);
  hasher_.update(data);
  size_ += data.size();
}

const Blob& BlobWriter::finish() {
  if (finished_) return *finished_;
  file_.close();
  return finished_.emplace(Blob{.digest = hasher_.finish(), .size = size_});
}

Blob BlobWriter::commit() {
  store_.publish(draft_, finish());
  draft_.clear();
  return finish();
}

Store::Store(const fs::path& cache_dir, const Cancellation& cancel)
    : cancel_(cancel), layout_(cache_dir), in_use_(open_cache(layout_, cancel)) {
  claim_scratch(cancel);
}

Store::~Store() {
  if (bytes_added_ == 0) return;
  // Without the file, the cache is measured.
  try_or_log(
      [&] { File(layout_.growth(), O_WRONLY | O_APPEND).write(fmt::format("{}\n", bytes_added_.load())); });
}

// Each process owns one scratch folder, and removes those whose owners have died.
void Store::claim_scratch(const Cancellation& cancel) {
  std::vector<std::pair<fs::path, FileLock>> abandoned;
  {
    // Otherwise a folder that is made but not yet locked would look abandoned.
    const FileLock turn = FileLock::acquire(layout_.locks() / "scratch", FileLock::Mode::exclusive, cancel);
    for (const std::string& name : list_folder(layout_.scratch())) {
      const fs::path folder = layout_.scratch() / name;
      try_or_log([&] {
        std::optional<FileLock> lock = FileLock::try_acquire(folder / owner_file, FileLock::Mode::exclusive);
        if (lock) abandoned.emplace_back(folder, std::move(*lock));
      });
    }
    scratch_.emplace(layout_.scratch());
    scratch_lock_ = FileLock::try_acquire(*scratch_ / owner_file, FileLock::Mode::exclusive);
  }
  const StopScope scope(cancel);
  for (const auto& each : abandoned) try_or_log([&] { remove_tree(each.first); });
}

void Store::publish(const fs::path& draft, const Blob& blob) const {
  // Renaming over a file would make ext4 write the new one out at once.
  if (blob_size(blob.digest) == blob.size) {
    ::unlink(draft.c_str());
  } else {
    bytes_added_ += blob.size;
    Layout::place(draft, layout_.blob(blob.digest));
  }
}

Blob Store::put_bytes(std::string_view bytes) const {
  const Blob blob{.digest = Digest::of(bytes), .size = bytes.size()};
  if (blob_size(blob.digest) == blob.size) return blob;
  write_entry(layout_.blob(blob.digest), bytes, 0644);
  bytes_added_ += blob.size;
  return blob;
}

void Store::write_entry(const fs::path& path, std::string_view content, mode_t mode) const {
  const fs::path draft = draft_path();
  write_file(draft, content, mode);
  Layout::place(draft, path);
}

Blob Store::put_file(const fs::path& path) const {
  File source = File::for_reading(path);
  return put_file(source);
}

Blob Store::put_file(File& source) const {
  constexpr std::uint64_t fits_in_memory = 1U << 20U;
  if (source.size() <= fits_in_memory) return put_bytes(source.read_all());
  BlobWriter writer(*this);
  source.read_into([&](std::string_view piece) { writer.write(piece); });
  return writer.commit();
}

void Store::adopt_file(const fs::path& path, const Digest& digest) const {
  fs::permissions(path, static_cast<fs::perms>(0644));
  publish(path, {.digest = digest, .size = fs::file_size(path)});
}

std::optional<std::uint64_t> Store::blob_size(const Digest& digest) const {
  struct stat status{};
  if (::stat(layout_.blob(digest).c_str(), &status) != 0) return std::nullopt;
  return static_cast<std::uint64_t>(status.st_size);
}

std::string Store::read_blob(const Digest& digest) const {
  std::optional<std::string> bytes = read_file_if_present(layout_.blob(digest));
  if (!bytes || Digest::of(*bytes) != digest) drop_damaged(digest);
  return std::move(*bytes);
}

void Store::read_blob(const Digest& digest, const ByteSink& sink) const {
  std::optional<File> file = File::for_reading_if_present(layout_.blob(digest));
  if (!file) drop_damaged(digest);
  Hasher hasher;
  file->read_into([&](std::string_view piece) {
    hasher.update(piece);
    sink(piece);
  });
  if (hasher.finish() != digest) drop_damaged(digest);
}

bool Store::has_sound_blob(const Digest& digest) const {
  return !catch_fault(Fault::damaged_cache, [&] { verified_path(digest); });
}

fs::path Store::verified_path(const Digest& digest) const {
  read_blob(digest, [](std::string_view) {});
  return layout_.blob(digest);
}

void Store::drop_damaged(const Digest& digest) const {
  met_damage_ = true;
  ::unlink(layout_.blob(digest).c_str());
  throw Error(Fault::damaged_cache,
              fmt::format("the cache's entry {} is damaged or missing", digest.short_hex()),
              "if this keeps happening, check the disk that holds " + root().native());
}

std::vector<std::string> Store::read_warnings(const Digest& tree) const {
  std::optional<File> file = File::for_reading_if_present(layout_.blob(tree));
  std::string bytes(64, '\0');
  bytes.resize(file ? file->read(bytes.data(), bytes.size()) : 0);
  if (!file || !Tree::has_warnings(bytes)) return {};
  bytes += file->read_all();
  std::string_view rest = bytes;
  return Digest::of(bytes) == tree ? Tree::take_warnings(rest) : std::vector<std::string>{};
}

bool Store::has_whole_tree(const Digest& digest) const {
  if (!blob_size(digest) || !has_sound_blob(digest)) return false;
  const Tree tree = read_tree(digest);
  return std::ranges::all_of(tree.entries(), [&](const auto& each) {
    return !each.second.is_file() || blob_size(each.second.blob.digest) == each.second.blob.size;
  });
}

bool Store::has_tree(const Digest& digest) const {
  return met_damage_ ? has_whole_tree(digest) : blob_size(digest).has_value();
}

FileLock Store::lock(const Digest& key, const Cancellation& cancel) const {
  return FileLock::acquire(layout_.locks() / key.hex(), FileLock::Mode::exclusive, cancel);
}

std::optional<FileLock> Store::try_lock(const Digest& key) const {
  return FileLock::try_acquire(layout_.locks() / key.hex(), FileLock::Mode::exclusive);
}

namespace {

Blob take_file(const Store& store, const fs::path& path, const struct stat& status) {
  if ((status.st_mode & S_IRUSR) == 0) fs::permissions(path, fs::perms::owner_read, fs::perm_options::add);
  // Moving it would let its other names reach into the store, and change the mode that they are to record.
  if (status.st_nlink > 1) return store.put_file(path);
  const Blob blob{.digest = digest_of_file(path), .size = static_cast<std::uint64_t>(status.st_size)};
  store.adopt_file(path, blob.digest);
  return blob;
}

void take_contents(const Store& store, const fs::path& folder, const std::string& prefix, Tree& tree) {
  ::chmod(folder.c_str(), 0700);
  for (const std::string& name : list_folder(folder)) {
    StopScope::check();
    const fs::path path = folder / name;
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) throw_errno("examine", path.native());
    if (S_ISDIR(status.st_mode)) {
      tree.add(prefix + name, TreeEntry::folder());
      take_contents(store, path, prefix + name + '/', tree);
    } else if (S_ISLNK(status.st_mode)) {
      tree.add(prefix + name, TreeEntry::symlink(fs::read_symlink(path).native()));
    } else if (S_ISREG(status.st_mode)) {
      tree.add(prefix + name,
               TreeEntry::file(take_file(store, path, status), (status.st_mode & S_IXUSR) != 0));
    }
  }
}

}  // namespace

Tree Store::ingest_folder(const fs::path& folder) const {
  // A step may have swapped the folder for a symlink, which would lead to the host's files.
  if (!fs::is_directory(fs::symlink_status(folder))) {
    throw Error(Fault::step, "the step removed or replaced its output folder", "write files into it instead");
  }
  Tree tree;
  take_contents(*this, folder, "", tree);
  return tree;
}

}  // namespace ww::store
