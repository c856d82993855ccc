#include "net/fetch/partial_download.h"

#include <zlib.h>

#include <algorithm>
#include <array>

#include "core/base/text.h"

namespace ww::fetch {
namespace {

constexpr std::size_t sniffed_size = 512;
constexpr const char* draft_name = "download";

}  // namespace

PartialDownload::PartialDownload(const store::Store& store)
    : store_(store), folder_(store.temp_folder()), file_(File::for_writing(folder_ / draft_name)) {}

void PartialDownload::append(std::string_view data) {
  file_.write(data);
  hasher_.update(data);
  size_ += data.size();
  start_ += data.substr(0, sniffed_size - start_.size());
}

void PartialDownload::clear() {
  if (size_ > 0) file_ = File::for_writing(folder_ / draft_name);
  hasher_.finish();
  digest_.reset();
  size_ = 0;
  start_.clear();
}

const Digest& PartialDownload::digest() {
  if (!digest_) digest_ = hasher_.finish();
  return *digest_;
}

bool PartialDownload::looks_like_web_page() const {
  const std::string start = to_lower(trim(replace_all(start_, "\xEF\xBB\xBF", "")));
  constexpr std::array tags{"<!doctype html", "<html", "<head", "<body"};
  return start.starts_with('<') &&
         std::any_of(tags.begin(), tags.end(), [&](const char* tag) { return contains(start, tag); });
}

bool PartialDownload::gunzip_into(PartialDownload& plain, std::uint64_t limit,
                                  const Cancellation& cancel) const {
  if (!looks_like_gzip()) return false;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzopen(file_.name().c_str(), "rbe"), gzclose);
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

store::Blob PartialDownload::commit() {
  file_.close();
  store_.adopt_file(folder_ / draft_name, digest());
  return {.digest = digest(), .size = size_};
}

}  // namespace ww::fetch
