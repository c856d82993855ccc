// Gets one file from one location at a time, and judges what came. What a cut transfer left is kept for the
// next try, which may be at another location: the digest will tell whether the pieces fit.
#pragma once

#include "core/store/store.h"
#include "net/fetch/fallback.h"
#include "net/fetch/locations.h"

namespace ww::fetch {

// The bytes of a download so far, hashed as they arrive.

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

class Download {
 public:
  Download(const Fetcher& fetcher, const Wanted& wanted, const Observer& observer, const Cancellation& cancel)
      : fetcher_(fetcher), wanted_(wanted), observer_(observer), cancel_(cancel), draft_(fetcher.store()) {}

  // Both return nothing once the file is in the store. A fault of this machine is thrown.
  std::optional<Miss> copy_from(const fs::path& path);
  std::optional<Miss> get_from(const Location& location);

  const store::Blob& blob() const { return blob_; }
  // Whether some place gave a whole file with another digest.
  bool saw_other_bytes() const { return saw_other_bytes_; }
  // Whether a call threw because the file is larger than Wanted::max_size.
  bool was_too_large() const { return too_large_; }
  // The response to the last request.
  const http::Response& response() const { return response_; }
  bool was_absent() const {
    return http::means_not_found(response_.status) || response_.trouble == http::Trouble::given_up;
  }
  // Whether Wanted::is_answer took that response.
  bool was_answered() const { return answered_; }

 private:
  struct Transfer {
    http::Response response;
    std::uint64_t offset = 0;  // where the draft ended before
    std::uint64_t total = 0;   // 0 when unknown
    bool misplaced = false;    // it sent a part that we did not ask for
    bool keeps_encoding = false;
  };

  Transfer transfer(const Location& location, const http::Response* refusal);
  bool begin_body(Transfer& transfer, const http::Response& response, const Location& location);
  void receive(std::string_view data, std::uint64_t total);
  std::optional<Miss> judge(const Transfer& transfer);
  Miss judge_failure(const Transfer& transfer);
  bool accept_pinned(const http::Response& response);
  bool accept_unpinned(const Transfer& transfer);
  Miss wrong_digest();

  const Fetcher& fetcher_;
  const Wanted& wanted_;
  const Observer& observer_;
  const Cancellation& cancel_;
  PartialDownload draft_;
  std::string draft_source_;     // the URL that began the draft
  std::string draft_validator_;  // its ETag or date
  std::uint64_t furthest_ = 0;
  std::chrono::steady_clock::time_point last_report_;
  store::Blob blob_;
  bool saw_other_bytes_ = false;
  http::Response response_;
  bool answered_ = false;
  bool too_large_ = false;
};

}  // namespace ww::fetch
