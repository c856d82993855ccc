#include "net/http/exchange.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/base/version.h"
#include "net/http/addresses.h"
#include "net/http/url.h"

namespace ww::http {
namespace {

using Clock = std::chrono::steady_clock;

constexpr long receive_buffer = 512L << 10;
constexpr std::size_t most_header_bytes = std::size_t{1} << 20;

bool is_certificate_fault(CURLcode code) {
  return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
         code == CURLE_SSL_ISSUER_ERROR;
}

bool is_unanswered(CURLcode code) {
  return code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_RESOLVE_PROXY ||
         code == CURLE_COULDNT_CONNECT || code == CURLE_OPERATION_TIMEDOUT;
}

bool is_interruption(CURLcode code) {
  return code == CURLE_PARTIAL_FILE || code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR ||
         code == CURLE_GOT_NOTHING || code == CURLE_HTTP2 || code == CURLE_HTTP2_STREAM ||
         code == CURLE_SSL_CONNECT_ERROR || code == CURLE_SEND_FAIL_REWIND || is_unanswered(code);
}

class Exchange {
 public:
  Exchange(Connection& connection, const OutgoingRequest& request, const Hop& hop,
           const ClientSettings& settings, Hosts::Visit& visit)
      : multi_(connection.multi.get()),
        easy_(connection.easy.get()),
        request_(request),
        hop_(hop),
        settings_(settings),
        visit_(visit) {}
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() {
    curl_multi_remove_handle(multi_, easy_);
    curl_easy_reset(easy_);
    curl_slist_free_all(header_list_);
  }

  Answer run(const Cancellation& cancel) {
    set_options();
    set_request();
    set_callbacks();
    curl_multi_add_handle(multi_, easy_);
    const CURLcode code = drive(cancel);
    if (thrown_) std::rethrow_exception(thrown_);
    if (code == CURLE_OK) begin_body();
    if (code != CURLE_OK && !ended_by_us_) explain(code);
    if (!response_.ok() && response_.reason.empty())
      response_.reason = fmt::format("HTTP {}", response_.status);
    // The usual surprise. Before version 8.7, libcurl cannot tell whether it went that way.
    const std::string proxy = hop_.url.starts_with("https") ? "https_proxy" : "http_proxy";
    if (!response_.ok() && host_variable(proxy)) response_.reason += fmt::format(" (with {} set)", proxy);
    const char* redirect = info<char*>(CURLINFO_REDIRECT_URL);
    const bool is_redirect = response_.trouble == Trouble::none && redirect != nullptr;
    return {.response = std::move(response_), .redirect = is_redirect ? redirect : ""};
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_, option, value);
  }

  template <class Value>
  Value info(CURLINFO what) const {
    Value value{};
    curl_easy_getinfo(easy_, what, &value);
    return value;
  }

  void set_options() {
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_BUFFERSIZE, receive_buffer);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_ERRORBUFFER, error_text_.data());
    set(CURLOPT_USERAGENT, fmt::format("wheelworks/{}", program_version()).c_str());
    set(CURLOPT_CONNECTTIMEOUT_MS, std::max(1L, static_cast<long>(settings_.connect_timeout.count() * 1000)));
    if (!hop_.ca_file.empty()) {
      set(CURLOPT_CAINFO, hop_.ca_file.c_str());
      set(CURLOPT_PROXY_CAINFO, hop_.ca_file.c_str());
    }
#if LIBCURL_VERSION_NUM >= 0x075700
    // Otherwise a timeout or a signal still waits for a hung name look-up.
    set(CURLOPT_QUICK_EXIT, 1L);
#endif
  }

  void set_request() {
    set(CURLOPT_URL, hop_.url.c_str());
    for (const auto& [name, value] : hop_.headers) {
      header_list_ = curl_slist_append(header_list_, fmt::format("{}: {}", name, value).c_str());
    }
    set(CURLOPT_HTTPHEADER, header_list_);
    if (const auto& keys = settings_.bucket; keys && hop_.url.starts_with(keys->origin + '/')) {
      set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", keys->region).c_str());
      set(CURLOPT_USERNAME, keys->id.c_str());
      set(CURLOPT_PASSWORD, keys->secret.c_str());
    }
    if (request_.method == OutgoingRequest::Method::head) set(CURLOPT_NOBODY, 1L);
    if (request_.method == OutgoingRequest::Method::put) {
      upload_ = request_.upload.open();
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request_.upload.size));
    }
  }

  // No exception may cross libcurl's frames, so it is kept until they are gone.
  template <std::size_t (Exchange::*handler)(char*, std::size_t), std::size_t abort_value>
  static std::size_t relay(char* data, std::size_t /*one*/, std::size_t size, void* self) noexcept {
    auto& exchange = *static_cast<Exchange*>(self);
    try {
      return (exchange.*handler)(data, size);
    } catch (...) {
      exchange.thrown_ = std::current_exception();
      return abort_value;
    }
  }

  static int on_connected(void* self, char* /*ip*/, char* /*our_ip*/, int /*port*/, int /*our_port*/) {
    static_cast<Exchange*>(self)->last_progress_ = Clock::now();
    return CURL_PREREQFUNC_OK;
  }

  static curl_socket_t open_public_socket(void* self, curlsocktype /*purpose*/, curl_sockaddr* peer) {
    if (may_connect(peer->addr, static_cast<Exchange*>(self)->hop_.proxies))
      return ::socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
    static_cast<Exchange*>(self)->met_private_address_ = true;
    return CURL_SOCKET_BAD;
  }

  void set_callbacks() {
    if (hop_.must_be_public) {
      set(CURLOPT_OPENSOCKETFUNCTION, open_public_socket);
      set(CURLOPT_OPENSOCKETDATA, this);
    }
    set(CURLOPT_HEADERFUNCTION, relay<&Exchange::on_header, 0>);
    set(CURLOPT_WRITEFUNCTION, relay<&Exchange::on_body, 0>);
    set(CURLOPT_READFUNCTION, relay<&Exchange::on_upload, CURL_READFUNC_ABORT>);
    set(CURLOPT_PREREQFUNCTION, on_connected);
    for (const auto option : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA, CURLOPT_PREREQDATA}) {
      set(option, this);
    }
  }

  std::size_t on_header(char* data, std::size_t size) {
    header_bytes_ += size;
    if (header_bytes_ > most_header_bytes) return 0;
    const std::string_view line = trim({data, size});
    if (line.starts_with("HTTP/")) {
      visit_.answered();
      response_.status = static_cast<int>(info<long>(CURLINFO_RESPONSE_CODE));
      response_.headers.clear();
    } else if (const auto field = split_once(line, ":")) {
      const std::string name = to_lower(field->first);
      std::string& value = response_.headers[name];
      if (!value.empty()) value += name == "set-cookie" ? "\n" : ", ";
      value += trim(field->second);
    }
    note_progress(size);
    return size;
  }

  void begin_body() {
    if (std::exchange(body_begun_, true)) return;
    // With any other status, such as 202, the body is not the file that the sink waits for.
    const bool is_file = response_.status == 200 || response_.status == 203 || response_.status == 206;
    if (response_.ok() && request_.sink && !is_file) response_.trouble = Trouble::refused;
    if (response_.ok() && request_.accept) ended_by_us_ = !request_.accept(response_);
  }

  std::size_t on_body(char* data, std::size_t size) {
    begin_body();
    if (ended_by_us_) return 0;
    if (response_.ok() && request_.sink) {
      request_.sink({data, size});
    } else {
      const std::size_t room = request_.body_limit - response_.body.size();
      response_.body.append(data, std::min(size, room));
      ended_by_us_ = size > room;
    }
    note_progress(size);
    return ended_by_us_ ? 0 : size;
  }

  std::size_t on_upload(char* buffer, std::size_t capacity) {
    const std::size_t size = upload_ ? upload_(buffer, capacity) : 0;
    note_progress(size);
    return size;
  }

  void note_progress(std::size_t bytes) {
    recent_bytes_ += bytes;
    if (static_cast<double>(recent_bytes_) / settings_.idle_timeout.count() < settings_.slowest_rate) return;
    recent_bytes_ = 0;
    last_progress_ = Clock::now();
  }

  CURLcode drive(const Cancellation& cancel) {
    for (int running = 1;;) {
      cancel.check();
      if (curl_multi_perform(multi_, &running) != CURLM_OK) return CURLE_FAILED_INIT;
      if (running == 0) break;
      if (response_.status == 0 && visit_.was_given_up_meanwhile()) return CURLE_OPERATION_TIMEDOUT;
      if (last_progress_ && Clock::now() - *last_progress_ > settings_.idle_timeout) {
        return CURLE_OPERATION_TIMEDOUT;
      }
      curl_waitfd stop{.fd = cancel.fd(), .events = CURL_WAIT_POLLIN, .revents = 0};
      curl_multi_poll(multi_, &stop, 1, 100, nullptr);
    }
    int queued = 0;
    const CURLMsg* message = curl_multi_info_read(multi_, &queued);
    return message != nullptr ? message->data.result : CURLE_FAILED_INIT;
  }

  std::string describe(CURLcode code) const {
    if (code == CURLE_OPERATION_TIMEDOUT && !last_progress_) {
      return "no connection within " + format_duration(settings_.connect_timeout);
    }
    if (code == CURLE_OPERATION_TIMEDOUT && response_.status != 0 && settings_.slowest_rate > 1) {
      return fmt::format("slower than {}/s for {}",
                         format_size(static_cast<std::uint64_t>(settings_.slowest_rate)),
                         format_duration(settings_.idle_timeout));
    }
    if (code == CURLE_OPERATION_TIMEDOUT) {
      return (response_.status == 0 ? "no answer within " : "stalled for ") +
             format_duration(settings_.idle_timeout);
    }
    if (code == CURLE_PARTIAL_FILE) return "the connection closed early";
    if (code == CURLE_COULDNT_CONNECT && info<long>(CURLINFO_OS_ERRNO) != 0) {
      return "cannot connect: " +
             std::generic_category().message(static_cast<int>(info<long>(CURLINFO_OS_ERRNO)));
    }
    std::string text(trim(error_text_[0] != '\0' ? error_text_.data() : curl_easy_strerror(code)));
    // libcurl quotes a proxy's URL whole, password and all.
    if (contains(text, "@")) text = curl_easy_strerror(code);
    if (!is_certificate_fault(code)) return text;
    return fmt::format("{} (trusting {})", text, hop_.ca_file.empty() ? "libcurl's defaults" : hop_.ca_file);
  }

  void explain(CURLcode code) {
    if (met_private_address_ && code == CURLE_COULDNT_CONNECT) {
      response_.reason = not_public_reason;
      response_.trouble = Trouble::not_public;
      return;
    }
    const long tunnel = info<long>(CURLINFO_HTTP_CONNECTCODE);
    if (tunnel >= 300) {
      response_.reason = fmt::format("HTTP {} to CONNECT", tunnel);
      response_.trouble = tunnel >= 500 ? Trouble::interrupted : Trouble::refused;
      return;
    }
    // The status says more than the fate of an error page.
    if (response_.status >= 300) return;
    response_.reason = describe(code);
    response_.trouble = is_interruption(code) ? Trouble::interrupted : Trouble::refused;
    if (response_.status != 0 || !is_unanswered(code)) return;
    visit_.unanswered(response_.reason, code == CURLE_OPERATION_TIMEDOUT);
    if (!visit_.given_up().empty()) response_.trouble = Trouble::no_answer;
  }

  CURLM* multi_;
  CURL* easy_;
  const OutgoingRequest& request_;
  const Hop& hop_;
  const ClientSettings& settings_;
  Hosts::Visit& visit_;

  curl_slist* header_list_ = nullptr;
  Upload::Reader upload_;
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  std::exception_ptr thrown_;
  Response response_{.url = redact(hop_.url)};
  std::optional<Clock::time_point> last_progress_;  // set once connected
  std::size_t recent_bytes_ = 0;
  std::size_t header_bytes_ = 0;
  bool body_begun_ = false;
  bool ended_by_us_ = false;
  bool met_private_address_ = false;
};

}  // namespace

Connection::Connection() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  multi.reset(curl_multi_init());
  easy.reset(curl_easy_init());
  if (started != CURLE_OK || !multi || !easy) throw Error(Fault::surroundings, "cannot start libcurl");
}

Answer exchange(Connection& connection, const OutgoingRequest& request, const Hop& hop,
                const ClientSettings& settings, Hosts::Visit& visit, const Cancellation& cancel) {
  return Exchange(connection, request, hop, settings, visit).run(cancel);
}

}  // namespace ww::http
