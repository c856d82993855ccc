#include "net/remote/pack.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"

namespace ww::remote {
namespace {

constexpr std::uint64_t usual_pack_size = std::uint64_t{64} << 20U;
// This few blobs gain nothing from a pack, and alone they are stored once for all trees that have them.
constexpr std::size_t few_blobs = 4;

// A blob ends a pack by chance, in proportion to its size. Counting bytes instead would let one new file
// shift every later pack.
bool ends_a_pack(const store::Blob& blob) {
  std::uint64_t chance = 0;
  for (std::size_t byte = 0; byte < sizeof chance; ++byte)
    chance = (chance << 8U) | blob.digest.bytes.at(byte);
  return chance % usual_pack_size < blob.size;
}

}  // namespace

std::string Pack::name() const {
  if (blobs.size() == 1) return "cas/" + blobs.front().digest.hex();
  Hasher list;
  list.update("wheelworks pack 1\n");
  for (const store::Blob& blob : blobs) list.update(blob.digest.hex());
  return "ac/" + list.finish().hex();
}

std::uint64_t Pack::size() const {
  std::uint64_t total = 0;
  for (const store::Blob& blob : blobs) total += blob.size;
  return total;
}

bool Pack::is_in(const store::Store& store) const {
  return std::ranges::all_of(
      blobs, [&](const store::Blob& blob) { return store.blob_size(blob.digest) == blob.size; });
}

std::vector<Pack> packs_of(const store::Tree& tree) {
  std::set<Digest> seen;
  std::vector<store::Blob> blobs;
  for (const auto& [path, entry] : tree.entries()) {
    if (entry.is_file() && seen.insert(entry.blob.digest).second) blobs.push_back(entry.blob);
  }
  std::vector<Pack> packs;
  Pack open;
  std::uint64_t open_size = 0;
  for (const store::Blob& blob : blobs) {
    if (blobs.size() <= few_blobs || blob.size >= usual_pack_size) {
      packs.push_back({.blobs = {blob}});
      continue;
    }
    open.blobs.push_back(blob);
    open_size += blob.size;
    if (!ends_a_pack(blob) && open_size < 2 * usual_pack_size) continue;
    packs.push_back(std::exchange(open, {}));
    open_size = 0;
  }
  if (!open.blobs.empty()) packs.push_back(std::move(open));
  return packs;
}

std::size_t PackReader::read(char* buffer, std::size_t capacity) {
  std::size_t filled = 0;
  while (filled < capacity && next_ < pack_.blobs.size())
    filled += read_from(pack_.blobs[next_], buffer + filled, capacity - filled);
  return filled;
}

std::size_t PackReader::read_from(const store::Blob& blob, char* buffer, std::size_t capacity) {
  if (!file_) file_ = File::for_reading_if_present(store_.layout().blob(blob.digest));
  const std::size_t count =
      file_ ? file_->read(buffer, std::min<std::uint64_t>(capacity, blob.size - given_)) : 0;
  hasher_.update({buffer, count});
  given_ += count;
  if (count > 0 && given_ < blob.size) return count;
  if (hasher_.finish() != blob.digest) {
    // The store drops what it finds damaged, and says so. It passes only if another run has just mended it.
    store_.verified_path(blob.digest);
    throw Error(Fault::damaged_cache,
                fmt::format("the cache's entry {} was damaged", blob.digest.short_hex()));
  }
  file_.reset();
  given_ = 0;
  ++next_;
  return count;
}

bool PackWriter::write(std::string_view piece) {
  for (; next_ < pack_.blobs.size(); ++next_) {
    const store::Blob& blob = pack_.blobs[next_];
    if (!writer_) writer_.emplace(store_);
    const std::string_view part = piece.substr(0, blob.size - taken_);
    writer_->write(part);
    piece.remove_prefix(part.size());
    taken_ += part.size();
    if (taken_ < blob.size) return true;
    // Wrong bytes are stored under their own digest, where nothing asks for them.
    const bool is_sound = writer_->commit() == blob;
    writer_.reset();
    taken_ = 0;
    if (!is_sound) return false;
  }
  return piece.empty();
}

}  // namespace ww::remote
