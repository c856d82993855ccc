// The bytes of a download so far, hashed as they arrive.
#pragma once

#include "core/store/store.h"

namespace ww::fetch {

class PartialDownload {
 public:
  explicit PartialDownload(const store::Store& store) : store_(store), writer_(store) {}

  void append(std::string_view data);
  void clear();
  std::uint64_t size() const { return writer_->size(); }
  // Of all that was appended. Nothing more can be appended until clear().
  const Digest& digest() { return writer_->finish().digest; }

  bool looks_like_web_page() const;
  bool looks_like_gzip() const { return start_.starts_with("\x1f\x8b"); }
  // Decompresses into `plain`. False if it is not one whole gzip stream of at most `limit` bytes.
  bool gunzip_into(PartialDownload& plain, std::uint64_t limit, const Cancellation& cancel) const;

  // Moves it into the store, which ends its use.
  store::Blob commit() { return writer_->commit(); }

 private:
  const store::Store& store_;
  std::optional<store::BlobWriter> writer_;  // never empty: clear() replaces it
  std::string start_;
};

}  // namespace ww::fetch
