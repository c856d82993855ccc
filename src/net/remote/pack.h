// A tree's files travel in packs, so that an image takes a few requests and not one for each file.
//
// A pack is some blobs end to end. Which ones follows from the tree's listing alone, so there is no index to
// keep or to lose, and each blob is checked against its own digest.
#pragma once

#include "core/store/store.h"

namespace ww::remote {

struct Pack {
  std::vector<store::Blob> blobs;

  // "cas/<sha256>" for one blob. For several it is "ac/<digest of their list>", since a server may insist
  // that an entry of cas/ has the digest that names it.
  std::string name() const;
  std::uint64_t size() const;
  // Judged by sizes.
  bool is_in(const store::Store& store) const;
};

// Each of the tree's blobs is in exactly one.
std::vector<Pack> packs_of(const store::Tree& tree);

// Gives a pack's bytes from the store. A damaged blob is thrown before its last bytes are given.
class PackReader {
 public:
  PackReader(const store::Store& store, const Pack& pack) : store_(store), pack_(pack) {}

  // Returns 0 only at the end.
  std::size_t read(char* buffer, std::size_t capacity);

 private:
  std::size_t read_from(const store::Blob& blob, char* buffer, std::size_t capacity);

  const store::Store& store_;
  const Pack& pack_;
  std::size_t next_ = 0;
  std::uint64_t given_ = 0;  // of that blob
  std::optional<File> file_;
  Hasher hasher_;
};

// Puts a pack's blobs into the store as its bytes arrive.
class PackWriter {
 public:
  PackWriter(const store::Store& store, const Pack& pack) : store_(store), pack_(pack) {}

  // Returns false once the bytes are not the pack's.
  bool write(std::string_view piece);
  // Whether they were all of it.
  bool finish() { return write({}) && next_ == pack_.blobs.size(); }

 private:
  const store::Store& store_;
  const Pack& pack_;
  std::size_t next_ = 0;
  std::uint64_t taken_ = 0;  // of that blob
  std::optional<store::BlobWriter> writer_;
};

}  // namespace ww::remote
