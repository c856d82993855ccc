#include "exec/proxy/conversation.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "exec/proxy/authority.h"
#include "exec/proxy/request_reader.h"
#include "exec/proxy/sandbox_setup.h"

namespace ww::proxy {
namespace {

// A new file is checked and stored whole before any of it is sent. Meanwhile "100 Continue" keeps the client
// from giving up: pip waits 15 seconds for a byte, and Bazel 20.
constexpr std::chrono::seconds sign_of_life{8};
constexpr char tls_handshake = 0x16;

// Gives bytes that were read too early, and then the rest.
class ResumedStream : public Stream {
 public:
  ResumedStream(Stream& rest, std::string start) : rest_(rest), start_(std::move(start)) {}

  std::size_t read(char* buffer, std::size_t capacity) override {
    if (start_.empty()) return rest_.read(buffer, capacity);
    const std::size_t size = start_.copy(buffer, capacity);
    start_.erase(0, size);
    return size;
  }
  bool write(std::string_view data) override { return rest_.write(data); }
  bool flush() override { return rest_.flush(); }

 private:
  Stream& rest_;
  std::string start_;
};

// A host's name goes into a certificate, and a path is joined to a mirror's folder or URL.
std::optional<http::Url> parse_safe_url(const std::string& text) {
  const auto is_printable = [](char letter) { return letter > ' ' && letter != '\x7f'; };
  std::optional<http::Url> url =
      std::ranges::all_of(text, is_printable) ? http::Url::parse(text) : std::nullopt;
  if (!url || url->host.size() > 253 ||
      url->host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.[:]") != std::string::npos) {
    return std::nullopt;
  }
  std::string plain = to_lower(url->without_login) + '/';
  for (const auto& [spelling, letter] :
       {std::pair{"%2e", "."}, {"%2f", "/"}, {"%5c", "/"}, {"\\", "/"}, {";", "/"}, {"?", "/"}}) {
    plain = replace_all(plain, spelling, letter);
  }
  return contains(plain, "/../") ? std::nullopt : url;
}

// What a lock or a request says must not be able to add a line to a reply's head.
std::string on_one_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
  return text;
}

// "Content-Range" for "content-range", which a script's grep may count on.
std::string header_line(std::string name, const std::string& value) {
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (at == 0 || name[at - 1] == '-') name[at] = static_cast<char>(std::toupper(name[at] & 0xff));
  }
  return on_one_line(
             fmt::format("{}: {}", name == "Etag" ? "ETag" : replace_all(name, "Www", "WWW"), value)) +
         "\r\n";
}

class Conversation {
 public:
  // `origin` is that of the tunnel, or empty outside one.
  Conversation(Stream& stream, const Handler& handler, const std::function<void(const std::string&)>& refused,
               std::string origin)
      : stream_(stream), handler_(handler), refused_(refused), origin_(std::move(origin)) {}

  void run() {
    while (std::optional<RawRequest> raw = read_request(stream_, unread_)) {
      if (raw->method == "CONNECT" && origin_.empty()) {
        open_tunnel(*raw);
        return;
      }
      const Reply reply = answer(*raw);
      raw->keeps_alive = raw->keeps_alive && reply.failure.empty();
      send(reply, *raw);
      if (!raw->keeps_alive) return;
    }
  }

 private:
  void open_tunnel(const RawRequest& raw) {
    const std::optional<http::Url> url = parse_safe_url("https://" + raw.target);
    if (!url) {
      send(refuse(400, "a CONNECT names no host"), {});
      return;
    }
    write("HTTP/1.1 200 Connection established\r\n\r\n");
    if (char first = 0; unread_.empty() && stream_.read(&first, 1) == 1) unread_ += first;
    const bool is_tls = unread_.starts_with(tls_handshake);
    ResumedStream tunnel(stream_, std::move(unread_));
    const std::unique_ptr<Stream> tls =
        is_tls ? Authority::of_this_run().accept_tls(tunnel, url->host) : nullptr;
    Conversation(is_tls ? *tls : tunnel, handler_, refused_,
                 fmt::format("{}://{}:{}", is_tls ? "https" : "http", url->host, url->port))
        .run();
  }

  Reply refuse(int status, const std::string& reason) const {
    refused_(reason);
    return Reply::failed(status, reason);
  }

  Reply answer(RawRequest& raw) const {
    if (!raw.fault.empty()) return refuse(400, "a request is malformed: " + raw.fault);
    // A client that takes the proxy for a server finds the package index there.
    const std::string server = origin_.empty() ? package_index : origin_ + '/';
    std::optional<http::Url> url =
        parse_safe_url(raw.target.starts_with('/') ? server + raw.target.substr(1) : raw.target);
    if (!url) return refuse(400, "a request names no http or https URL, or has `..` in its path");
    url->without_login = url->canonical();
    if (raw.method != "GET" && raw.method != "HEAD" && raw.method != "POST")
      return refuse(405, fmt::format("only reading requests pass, not {} {}", raw.method,
                                     http::redact(url->without_login)));
    const IncomingRequest request{.is_post = raw.method == "POST",
                                  .url = std::move(*url),
                                  .headers = std::move(raw.headers),
                                  .body = std::move(raw.body)};
    // curl waits without a sign of life, and would show it to its script as the first line of the head.
    const bool is_curl = value_or(request.headers, "user-agent").starts_with("curl/");
    std::future<Reply> reply = std::async(std::launch::async, handler_, std::cref(request));
    while (reply.wait_for(sign_of_life) == std::future_status::timeout) {
      if (raw.is_http_1_1 && !is_curl && stream_.write("HTTP/1.1 100 Continue\r\n\r\n")) stream_.flush();
    }
    return reply.get();
  }

  // Nothing here depends on the time or the place, so a replay looks just like the first time.
  void send(const Reply& reply, const RawRequest& raw) const {
    const bool has_body = reply.status != 204 && reply.status != 304;
    const bool in_chunks = !reply.size && raw.is_http_1_1;
    std::string head = fmt::format(
        "HTTP/1.1 {} {}\r\n", reply.status,
        reply.failure.empty() ? status_phrase(reply.status) : on_one_line("wheelworks: " + reply.failure));
    if (!reply.content_type.empty()) head += header_line("content-type", reply.content_type);
    for (const auto& [name, value] : reply.headers) {
      for (const std::string& each : name == "set-cookie" ? split_lines(value) : std::vector{value})
        head += header_line(name, each);
    }
    if (reply.size && has_body) head += fmt::format("Content-Length: {}\r\n", *reply.size);
    if (in_chunks) head += "Transfer-Encoding: chunked\r\n";
    if (!raw.keeps_alive) head += "Connection: close\r\n";
    write(head + "\r\n");
    if (raw.method == "HEAD" || !has_body) return;
    reply.body([&](std::string_view piece) {
      if (piece.empty()) return;
      if (in_chunks) write(fmt::format("{:x}\r\n", piece.size()));
      write(piece);
      if (in_chunks) write("\r\n");
      if (!reply.size) stream_.flush();
    });
    if (in_chunks) write("0\r\n\r\n");
  }

  void write(std::string_view data) const {
    if (!stream_.write(data)) throw Error(Fault::cancelled, "the client has gone");
  }

  Stream& stream_;
  const Handler& handler_;
  const std::function<void(const std::string&)>& refused_;
  std::string origin_;
  std::string unread_;
};

}  // namespace

Reply Reply::text(int status, std::string text, std::string content_type) {
  const std::size_t size = text.size();
  return {.status = status,
          .content_type = std::move(content_type),
          .size = size,
          .body = [text = std::move(text)](const ByteSink& sink) { sink(text); }};
}

Reply Reply::failed(int status, const std::string& reason) {
  return {.status = status, .size = 1, .body = [](const ByteSink&) {}, .failure = reason};
}

void converse(Stream& stream, const Handler& handler,
              const std::function<void(const std::string&)>& refused) {
  try {
    Conversation(stream, handler, refused, "").run();
  } catch (const Error& error) {
    if (error.fault() != Fault::cancelled) refused(error.message());
  }
  stream.flush();
}

}  // namespace ww::proxy
