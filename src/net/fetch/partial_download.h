// The bytes of a download so far, hashed as they arrive.
#pragma once

#include "core/store/store.h"

namespace ww::fetch {

class PartialDownload {
 public:
  explicit PartialDownload(const store::Store& store);

  void append(std::string_view data);
  void clear();
  std::uint64_t size() const { return size_; }
  // Of all that was appended. Nothing more can be appended until clear().
  const Digest& digest();

  bool looks_like_web_page() const;
  bool looks_like_gzip() const { return start_.starts_with("\x1f\x8b"); }
  // Decompresses into `plain`. False if it is not one whole gzip stream of at most `limit` bytes.
  bool gunzip_into(PartialDownload& plain, std::uint64_t limit, const Cancellation& cancel) const;

  // Moves it into the store, which ends its use.
  store::Blob commit();

 private:
  const store::Store& store_;
  TempFolder folder_;
  File file_;
  Hasher hasher_;
  std::optional<Digest> digest_;
  std::uint64_t size_ = 0;
  std::string start_;
};

}  // namespace ww::fetch
