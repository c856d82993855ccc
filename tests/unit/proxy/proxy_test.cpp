// What a client reads, byte for byte. Nothing here opens a socket.
#include <doctest/doctest.h>

#include "core/base/text.h"
#include "exec/proxy/conversation.h"
#include "exec/proxy/handler.h"

namespace ww::proxy {
namespace {

const std::string monday = "Mon, 01 Jan 2024 00:00:00 GMT";

class Client : public Stream {
 public:
  explicit Client(std::string requests) : requests_(std::move(requests)) {}

  std::size_t read(char* buffer, std::size_t capacity) override {
    const std::size_t size = requests_.copy(buffer, capacity);
    requests_.erase(0, size);
    return size;
  }
  bool write(std::string_view data) override {
    received_ += data;
    return true;
  }
  bool flush() override { return true; }
  const std::string& received() const { return received_; }

 private:
  std::string requests_;
  std::string received_;
};

std::string talk(const std::string& requests, const Handler& handler) {
  Client client(requests);
  converse(client, handler, [](const std::string&) {});
  return client.received();
}

// "STATUS CONTENT-RANGE|BODY", for a file of ten digits.
std::string digits(const http::Headers& asked) {
  Reply reply = reply_with_file({.headers = {{"etag", "\"v1\""}, {"last-modified", monday}}},
                                std::make_shared<File>(File::in_memory("0123456789")), asked);
  std::string body;
  reply.body([&](std::string_view piece) { body += piece; });
  CHECK(reply.size == body.size());
  return std::to_string(reply.status) + ' ' + reply.headers["content-range"] + '|' + body;
}

TEST_CASE("a range is cut from the file, and a malformed one is ignored") {
  CHECK(digits({{"range", "bytes=0-3"}}) == "206 bytes 0-3/10|0123");
  CHECK(digits({{"range", "bytes=7-"}}) == "206 bytes 7-9/10|789");
  CHECK(digits({{"range", "bytes=-2"}}) == "206 bytes 8-9/10|89");
  CHECK(digits({{"range", "bytes=-20"}}) == "206 bytes 0-9/10|0123456789");
  CHECK(digits({{"range", "bytes=9-18446744073709551615, 30-"}}) == "206 bytes 9-9/10|9");
  CHECK(digits({{"range", "bytes=10-"}}) == "416 bytes */10|");
  for (const char* range : {"", "bytes=", "bytes=3-1", "bytes=-", "bytes=1-x", "bytes=1", "lines=1-2"})
    CHECK(digits({{"range", range}}) == "200 |0123456789");
}

TEST_CASE("several ranges come as parts") {
  const std::string body = digits({{"range", "bytes=0-1,8-"}});
  CHECK(contains(body, "Content-Range: bytes 0-1/10\r\n\r\n01\r\n--"));
  CHECK(contains(body, "Content-Range: bytes 8-9/10\r\n\r\n89\r\n--"));
  CHECK(body.ends_with("--\r\n"));
}

TEST_CASE("a request's conditions are judged by the file's tag and date") {
  CHECK(digits({{"if-none-match", "\"v0\", W/\"v1\""}}) == "304 |");
  CHECK(digits({{"if-none-match", "\"v0\""}, {"if-modified-since", monday}}) == "200 |0123456789");
  CHECK(digits({{"if-modified-since", monday}}) == "304 |");
  CHECK(digits({{"if-modified-since", "Sun, 31 Dec 2023 00:00:00 GMT"}}) == "200 |0123456789");
  CHECK(digits({{"range", "bytes=8-"}, {"if-range", "\"v1\""}}) == "206 bytes 8-9/10|89");
  CHECK(digits({{"range", "bytes=8-"}, {"if-range", "\"v0\""}}) == "200 |0123456789");
}

TEST_CASE("a failure is a status and then a cut, after which nothing is answered") {
  const std::string request = "GET http://example.org/ HTTP/1.1\r\n\r\n";
  CHECK(talk(request + request, [](const IncomingRequest&) { return Reply::failed(503, "down"); }) ==
        "HTTP/1.1 503 wheelworks: down\r\nContent-Type: text/plain\r\nContent-Length: 1\r\n"
        "Connection: close\r\n\r\n");
}

TEST_CASE("repeated headers are joined, and a reply's header cannot add a line") {
  const auto echo = [](const IncomingRequest& request) {
    Reply reply = Reply::text(302, "", "");
    reply.headers["location"] = request.headers.at("accept") + "\r\nSet-Cookie: a";
    return reply;
  };
  CHECK(talk("GET http://example.org/ HTTP/1.1\r\nAccept: a\r\nAccept: b\r\n\r\n", echo) ==
        "HTTP/1.1 302 Found\r\nLocation: a, b  Set-Cookie: a\r\nContent-Length: 0\r\n\r\n");
}

}  // namespace
}  // namespace ww::proxy
