// Whatever a client sends, the proxy answers in HTTP or not at all, and passes on only tame URLs.
#include <cstdint>
#include <cstdlib>

#include "base/text.h"
#include "proxy/conversation.h"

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

proxy::Reply check(const proxy::Request& request) {
  const std::string& url = request.url.without_login;
  const auto again = http::Url::parse(url);
  expect(again && again->origin() == request.url.origin() && again->user.empty());
  expect(url.find_first_of(std::string_view("\0\r\n #", 5)) == std::string::npos);
  expect(!contains(url + '/', "/../") && !contains(to_lower(url), "/%2e%2e/"));
  for (const auto& [name, value] : request.headers)
    expect(value.find_first_of(std::string_view("\0\r\n", 3)) == std::string::npos);
  if (request.is_post) return {.body = [body = request.body](const ByteSink& sink) { sink(body); }};
  return proxy::Reply::text(200, url);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  Replayed stream({reinterpret_cast<const char*>(data), size});
  proxy::converse(stream, check, [](const std::string&) {});
  return 0;
}
