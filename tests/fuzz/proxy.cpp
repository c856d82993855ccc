// Whatever a client sends, the proxy answers in HTTP or not at all, passes on only tame URLs, and
// sends as much of a file as it says.
#include <cstdint>
#include <cstdlib>

#include "core/base/text.h"
#include "exec/proxy/conversation.h"
#include "exec/proxy/handler.h"

namespace {

using namespace ww;

void expect(bool holds) {
  if (!holds) std::abort();
}

// The first byte says how many of the others come at a time.
class Replayed : public proxy::Stream {
 public:
  explicit Replayed(std::string_view input) : input_(input.substr(1)), step_(1 + (input[0] & 0xff) * 4) {}

  std::size_t read(char* buffer, std::size_t capacity) override {
    const std::size_t size = input_.copy(buffer, std::min(capacity, step_));
    input_.remove_prefix(size);
    return size;
  }
  bool write(std::string_view data) override {
    expect(!std::exchange(is_first_, false) || data.starts_with("HTTP/1.1 "));
    return true;
  }
  bool flush() override { return true; }

 private:
  std::string_view input_;
  std::size_t step_;
  bool is_first_ = true;
};

proxy::Reply checked_file_reply(const http::Headers& asked) {
  static const auto file = std::make_shared<File>(File::in_memory("0123456789"));
  proxy::Reply reply = proxy::reply_with_file(
      {.headers = {{"etag", "\"v1\""}, {"last-modified", "Mon, 01 Jan 2024 00:00:00 GMT"}}}, file, asked);
  std::string body;
  reply.body([&](std::string_view piece) { body += piece; });
  expect(reply.size == body.size() && (reply.status != 200 || body.size() == file->size()));
  return reply;
}

// As if the server had sent it.
void check_location(const std::string& url, const std::string& location) {
  const std::optional<http::Url> target = http::resolve_url(url, location);
  if (target) expect(http::unescape_url(target->canonical()).starts_with(target->scheme + "://"));
}

proxy::Reply check(const proxy::IncomingRequest& request) {
  const std::string& url = request.url.without_login;
  const auto again = http::Url::parse(url);
  expect(again && again->origin() == request.url.origin() && again->user.empty());
  expect(url.find_first_of(std::string_view("\0\r\n #", 5)) == std::string::npos);
  expect(!contains(url + '/', "/../") && !contains(to_lower(url), "/%2e%2e/"));
  for (const auto& [name, value] : request.headers)
    expect(value.find_first_of(std::string_view("\0\r\n", 3)) == std::string::npos);
  if (request.is_post) return {.body = [body = request.body](const ByteSink& sink) { sink(body); }};
  if (request.headers.contains("location")) check_location(url, request.headers.at("location"));
  return checked_file_reply(request.headers);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  Replayed stream({reinterpret_cast<const char*>(data), size});
  proxy::converse(stream, check, [](const std::string&) {});
  return 0;
}
