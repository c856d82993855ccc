#include "net/fetch/partial_download.h"

#include <zlib.h>

#include <algorithm>
#include <array>

#include "core/base/text.h"

namespace ww::fetch {
namespace {

constexpr std::size_t sniffed_size = 512;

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

}  // namespace ww::fetch
