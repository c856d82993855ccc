#include "net/fetch/download.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "net/http/url.h"

namespace ww::fetch {
namespace {

constexpr std::size_t sniffed_size = 512;

constexpr Seconds progress_interval{0.25};

bool is_gzip_encoded(const http::Response& response) {
  return contains(to_lower(response.header("content-encoding")), "gzip");
}

bool has_known_end(const http::Response& response) {
  return !response.header("content-length").empty() || !response.header("transfer-encoding").empty();
}

std::string validator_of(const http::Response& response) {
  const std::string tag = response.header("etag");
  return tag.empty() || tag.starts_with("W/") ? response.header("last-modified") : tag;
}

std::string describe_page(const http::Response& response, std::uint64_t size) {
  const std::string type = response.header("content-type");
  return fmt::format("got a web page, not the file ({}, {}, from {})", format_size(size),
                     type.empty() ? "no content type" : type.substr(0, type.find(';')), response.url);
}

}  // namespace

void PartialDownload::append(std::string_view data) {
  writer_->write(data);
  start_ += data.substr(0, sniffed_size - start_.size());
}

void PartialDownload::clear() {
  writer_.emplace(store_);
  start_.clear();
}

bool PartialDownload::looks_like_web_page() const {
  const std::string start = to_lower(trim(replace_all(start_, "\xEF\xBB\xBF", "")));
  return start.starts_with('<') && contains_any(start, {"<!doctype html", "<html", "<head", "<body"});
}

bool PartialDownload::gunzip_into(PartialDownload& plain, std::uint64_t limit,
                                  const Cancellation& cancel) const {
  if (!looks_like_gzip()) return false;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzopen(writer_->draft().c_str(), "rbe"), gzclose);
  if (!stream) return false;
  std::string buffer(std::size_t{256} << 10, '\0');
  while (plain.size() <= limit) {
    cancel.check();
    const int count = gzread(stream.get(), buffer.data(), static_cast<unsigned>(buffer.size()));
    if (count <= 0) {
      int status = Z_OK;
      gzerror(stream.get(), &status);
      return status == Z_OK;
    }
    plain.append({buffer.data(), static_cast<std::size_t>(count)});
  }
  return false;
}

std::optional<Miss> Download::copy_from(const fs::path& path) {
  bool writing = false;
  try {
    File file = File::for_reading(path);
    const std::uint64_t total = file.size();
    draft_.clear();
    file.read_into([&](std::string_view piece) {
      writing = true;
      cancel_.check();
      receive(piece, total);
      writing = false;
    });
  } catch (const Error& error) {
    // A mirror that cannot be read is only a miss; a cache that cannot be written is not.
    if (writing || error.fault() == Fault::cancelled) throw;
    draft_.clear();
    return Miss{.reason = error.message()};
  }
  if (wanted_.digest && draft_.digest() != *wanted_.digest) return wrong_digest();
  blob_ = draft_.commit();
  return std::nullopt;
}

std::optional<Miss> Download::get_from(const Location& location) {
  // Without a digest, only the same server can vouch that the rest belongs to the same file.
  if (!wanted_.digest && (location.address != draft_source_ || draft_validator_.empty())) draft_.clear();
  Transfer done = transfer(location, nullptr);
  if (done.response.status == 401 && location.key == Location::Key::url && wanted_.authorize) {
    done = transfer(location, &done.response);
  }
  const bool resumed = done.offset > 0;
  const bool was_whole = done.response.ok() || done.response.status == 416;
  std::optional<Miss> miss = judge(done);
  if (!miss || !resumed || !was_whole) return miss;
  // The fault may lie with the part that we had.
  draft_.clear();
  return judge(transfer(location, nullptr));
}

Download::Transfer Download::transfer(const Location& location, const http::Response* refusal) {
  const bool by_url = location.key == Location::Key::url;
  Transfer transfer{.offset = draft_.size(), .keeps_encoding = by_url && wanted_.keeps_encoding};
  http::OutgoingRequest request{.url = location.address, .may_leave_tls = wanted_.digest.has_value()};
  if (by_url) request.headers = wanted_.headers;
  request.logins = value_or(wanted_.logins, location.address);
  try {
    if (by_url && wanted_.authorize) request.headers.merge(wanted_.authorize(location.address, refusal));
  } catch (const Error& error) {
    if (error.fault() != Fault::unreachable) throw;
    return {.response = {.trouble = http::Trouble::refused, .reason = error.message()}};
  }
  request.headers["accept-encoding"] = "identity";
  if (transfer.offset > 0) request.headers["range"] = fmt::format("bytes={}-", transfer.offset);
  if (transfer.offset > 0 && !wanted_.digest) request.headers["if-range"] = draft_validator_;
  const auto is_answer = [&](const http::Response& response) {
    answered_ = by_url && wanted_.is_answer && wanted_.is_answer({location.address, response});
    return answered_;
  };
  request.follows = [&](const http::Response& response) { return !is_answer(response); };
  request.accept = [&](const http::Response& response) {
    return !is_answer(response) && begin_body(transfer, response, location);
  };
  request.sink = [&](std::string_view data) { receive(data, transfer.total); };
  request.body_limit = std::size_t{1} << 20;
  transfer.response = fetcher_.client().send(request, cancel_);
  return transfer;
}

bool Download::begin_body(Transfer& transfer, const http::Response& response, const Location& location) {
  const auto length = parse_unsigned(response.header("content-length"));
  if (response.status == 206) {
    const std::string range = response.header("content-range");
    transfer.total = parse_unsigned(range.substr(range.rfind('/') + 1)).value_or(0);
    transfer.misplaced = !range.starts_with(fmt::format("bytes {}-", transfer.offset));
    return !transfer.misplaced;
  }
  draft_.clear();
  draft_source_ = location.address;
  draft_validator_ = validator_of(response);
  transfer.offset = 0;
  transfer.total = length.value_or(0);
  return true;
}

void Download::receive(std::string_view data, std::uint64_t total) {
  too_large_ = wanted_.max_size && std::max(total, draft_.size() + data.size()) > *wanted_.max_size;
  if (too_large_) throw Error(Fault::step, wanted_.file + " is too large");
  draft_.append(data);
  const auto now = std::chrono::steady_clock::now();
  if (!observer_.progress || now - last_report_ < progress_interval) return;
  last_report_ = now;
  observer_.progress(draft_.size(), total);
}

std::optional<Miss> Download::judge(const Transfer& transfer) {
  const http::Response& response = response_ = transfer.response;
  if (answered_) return std::nullopt;
  if (transfer.misplaced) return Miss{.reason = "sent a part of the file that was not asked for"};
  if (!response.ok() || draft_.size() < transfer.total) return judge_failure(transfer);
  if (wanted_.digest ? accept_pinned(response) : accept_unpinned(transfer)) return std::nullopt;

  if (draft_.size() == 0) {
    draft_.clear();
    return Miss{.kind = Miss::Kind::transient, .reason = "truncated, 0 bytes: the answer was empty"};
  }
  if (draft_.looks_like_web_page()) {
    // A redirector may pick a healthy mirror next time.
    Miss miss{.kind = response.redirected ? Miss::Kind::once_more : Miss::Kind::final,
              .reason = describe_page(response, draft_.size())};
    draft_.clear();
    return miss;
  }
  Miss miss = wrong_digest();
  if (!has_known_end(response)) {
    miss = {.kind = Miss::Kind::once_more, .reason = miss.reason + "; it came with no length, so may be cut"};
  }
  return miss;
}

Miss Download::judge_failure(const Transfer& transfer) {
  const http::Response& response = transfer.response;
  Miss miss{.kind = response.transient() || response.ok() ? Miss::Kind::transient : Miss::Kind::final,
            .reason = response.ok() ? "the part was short" : response.reason,
            .retry_after = response.retry_after()};
  if (response.status / 100 == 2 && miss.kind == Miss::Kind::transient) {
    const std::string total = transfer.total > 0 ? fmt::format(" of {}", transfer.total) : "";
    miss.reason = fmt::format("truncated, {}{} bytes: {}", draft_.size(), total, miss.reason);
    if (transfer.offset > 0 && draft_.size() > furthest_) miss.kind = Miss::Kind::advanced;
    furthest_ = std::max(furthest_, draft_.size());
  }
  if (response.status == 401 || response.status == 403) {
    const auto& unset = fetcher_.settings().mirrors.unset_variables;
    const auto url = http::Url::parse(response.url);
    const auto variable = url ? unset.find(url->origin()) : unset.end();
    if (variable != unset.end()) miss.reason += fmt::format(" ({} is not set)", variable->second);
  }
  return miss;
}

// Servers put "Content-Encoding: gzip" both on files that they compressed and on .gz files that they did not.
bool Download::accept_pinned(const http::Response& response) {
  if (draft_.digest() == wanted_.digest) {
    blob_ = draft_.commit();
    return true;
  }
  if (!is_gzip_encoded(response)) return false;
  PartialDownload plain(fetcher_.store());
  if (!draft_.gunzip_into(plain, fetcher_.settings().unpack_limits.bytes, cancel_)) return false;
  if (plain.digest() != wanted_.digest) return false;
  blob_ = plain.commit();
  return true;
}

bool Download::accept_unpinned(const Transfer& transfer) {
  const std::string name = to_lower(wanted_.file);
  const bool is_stray_page =
      draft_.looks_like_web_page() && !name.ends_with(".html") && !name.ends_with(".htm");
  if (!wanted_.may_be_anything && (draft_.size() == 0 || is_stray_page)) return false;
  if (is_gzip_encoded(transfer.response) && !transfer.keeps_encoding) {
    PartialDownload plain(fetcher_.store());
    const bool should_stay_gzip = name.ends_with(".gz") || name.ends_with(".tgz");
    if (draft_.gunzip_into(plain, fetcher_.settings().unpack_limits.bytes, cancel_) &&
        (!should_stay_gzip || plain.looks_like_gzip())) {
      blob_ = plain.commit();
      return true;
    }
  }
  blob_ = draft_.commit();
  return true;
}

Miss Download::wrong_digest() {
  saw_other_bytes_ = true;
  Miss miss{.reason = fmt::format("wrong sha256: got {} ({} bytes)", draft_.digest().hex(), draft_.size())};
  draft_.clear();
  return miss;
}

}  // namespace ww::fetch
