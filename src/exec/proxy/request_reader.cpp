#include "exec/proxy/request_reader.h"

#include <array>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "core/base/text.h"

namespace ww::proxy {
namespace {

namespace beast = boost::beast;

constexpr std::uint32_t most_header_bytes = 64 << 10;
// Only git sends a body: some 50 bytes for each ref that it wants.
constexpr std::uint64_t most_body_bytes = 4 << 20;

std::string text_of(beast::string_view view) {
  return {view.data(), view.size()};
}

}  // namespace

std::optional<RawRequest> read_request(Stream& stream, std::string& unread) {
  beast::http::request_parser<beast::http::string_body> parser;
  parser.header_limit(most_header_bytes);
  parser.body_limit(most_body_bytes);
  bool needs_more = unread.empty();
  while (!parser.is_done()) {
    if (needs_more) {
      std::array<char, 16 << 10> piece{};
      const std::size_t size = stream.read(piece.data(), piece.size());
      if (size == 0) return std::nullopt;
      unread.append(piece.data(), size);
    }
    beast::error_code fault;
    unread.erase(0, parser.put(boost::asio::buffer(unread), fault));
    needs_more = unread.empty() || fault == beast::http::error::need_more;
    // Beast puts no limit on the line that starts a chunk.
    if (needs_more && unread.size() > most_header_bytes) fault = beast::http::error::header_limit;
    if (fault && fault != beast::http::error::need_more) return RawRequest{.fault = fault.message()};
  }
  auto& message = parser.get();
  RawRequest request{.method = text_of(message.method_string()),
                     .target = text_of(message.target()),
                     .is_http_1_1 = message.version() == 11,
                     .keeps_alive = message.version() == 11 && message.keep_alive(),
                     .body = std::move(message.body())};
  for (const auto& field : message) {
    const std::string name = to_lower(text_of(field.name_string()));
    std::string& value = request.headers[name];
    value = join_names({value, text_of(field.value())}, name == "cookie" ? "; " : ", ");
  }
  return request;
}

std::string status_phrase(int status) {
  return text_of(beast::http::obsolete_reason(beast::http::int_to_status(static_cast<unsigned>(status))));
}

}  // namespace ww::proxy
