#include "exec/downloads/repositories.h"

#include <zlib.h>

#include "core/base/text.h"

namespace ww::downloads {
namespace {

// git compresses a request of more than a kilobyte. A damaged or huge one becomes an empty one.
std::string plain_body(const proxy::Request& request) {
  if (!request.headers.contains("content-encoding")) return request.body;
  std::string packed = request.body;
  std::string plain(std::size_t{8} << 20, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(plain.data()),
                  .avail_out = static_cast<uInt>(plain.size())};
  const bool is_whole =
      inflateInit2(&stream, 32 + MAX_WBITS) == Z_OK && ::inflate(&stream, Z_FINISH) == Z_STREAM_END;
  ::inflateEnd(&stream);
  return plain.substr(0, is_whole ? stream.total_out : 0);
}

}  // namespace

std::optional<proxy::Reply> Repositories::answer(const proxy::Request& request, const Cancellation& cancel) {
  const std::string& whole = request.url.without_login;
  if (whole.ends_with("/info/refs?service=git-receive-pack")) {
    return recording_.refuse(
        403, "only reading requests pass, not a push to " + recording_.identity_of(http::redact(whole)));
  }
  const std::string ending = request.is_post ? "/git-upload-pack" : "/info/refs?service=git-upload-pack";
  const std::string url = whole.substr(0, whole.size() - std::min(whole.size(), ending.size()));
  if (!whole.ends_with(ending) || contains(url, "?")) return std::nullopt;

  const auto header = [&](const char* name) {
    return request.headers.contains(name) ? request.headers.at(name) : "";
  };
  const std::optional<std::string> body = request.is_post ? std::optional(plain_body(request)) : std::nullopt;
  const std::scoped_lock guard(mutex_);
  PinnedRepository& repository = by_url_.try_emplace(url, recording_, url, cancel).first->second;
  return repository.answer(body, contains(header("git-protocol"), "version=2"), header("authorization"),
                           cancel);
}

void Repositories::conclude() {
  for (auto& [url, repository] : by_url_) repository.conclude();
}

}  // namespace ww::downloads
