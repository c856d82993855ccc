#include "exec/proxy/server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/base/error.h"
#include "exec/proxy/conversation.h"

namespace ww::proxy {
namespace {

using Clock = std::chrono::steady_clock;

constexpr timeval longest_silence{.tv_sec = 60, .tv_usec = 0};

// Each connection has a thread and a descriptor, and the steps that run at one time share the process's.
std::atomic<std::size_t> connections_of_process = 0;

std::size_t most_connections_of_process() {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::min<rlim_t>(descriptors.rlim_cur / 2, 1024);
}

Fd bind_handover_socket(const fs::path& folder) {
  // By descriptor, since a socket's path may have only 107 bytes.
  const File place(folder, O_PATH | O_DIRECTORY);
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/socket", place.fd()).copy(&address.sun_path[0], sizeof address.sun_path - 1);
  Fd handover_socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!handover_socket ||
      ::bind(handover_socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw_errno("make a socket in", folder.native());
  return handover_socket;
}

}  // namespace

// One client's socket, and the thread that talks to it.
class Server::Connection : public Stream {
 public:
  Connection(Fd socket, const std::function<void(Connection&)>& talk) : socket_(std::move(socket)) {
    thread_ = std::jthread([this, talk] {
      talk(*this);
      cut();
      is_over_ = true;
    });
    ++connections_of_process;
  }
  ~Connection() override { --connections_of_process; }

  std::size_t read(char* buffer, std::size_t capacity) override {
    ssize_t size = flush() ? -1 : 0;
    idle_since_ = Clock::now();
    while (size < 0 && (size = ::recv(socket_.get(), buffer, capacity, 0)) < 0 && errno == EINTR) {
    }
    idle_since_ = not_idle;
    return static_cast<std::size_t>(std::max<ssize_t>(size, 0));
  }

  // TLS comes in records of 16 KiB, and a system call for each would double the cost of a large file.
  bool write(std::string_view data) override {
    constexpr std::size_t batch = 256 << 10;
    held_ += data;
    return held_.size() < batch || flush();
  }

  bool flush() override {
    for (std::string_view rest = held_; is_open_ && !rest.empty();) {
      const ssize_t size = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
      is_open_ = size >= 0 || errno == EINTR;
      if (size > 0) rest.remove_prefix(static_cast<std::size_t>(size));
    }
    held_.clear();
    return is_open_;
  }

  bool has_hung_up() const {
    pollfd event{.fd = socket_.get(), .events = POLLRDHUP};
    return ::poll(&event, 1, 0) > 0;
  }

  static constexpr Clock::time_point not_idle = Clock::time_point::max();
  // Since when it has waited for the client.
  Clock::time_point idle_since() const { return is_closing_ ? not_idle : idle_since_.load(); }
  // A request that has come just now is still answered.
  void close_when_idle() {
    is_closing_ = true;
    ::shutdown(socket_.get(), SHUT_RD);
  }
  void cut() const { ::shutdown(socket_.get(), SHUT_RDWR); }
  bool is_over() const { return is_over_; }

 private:
  Fd socket_;
  std::string held_;
  bool is_open_ = true;
  bool is_closing_ = false;
  std::atomic<Clock::time_point> idle_since_ = not_idle;
  std::atomic<bool> is_over_ = false;
  std::jthread thread_;
};

Server::Server(const fs::path& folder, Answer answer, Refused refused)
    : answer_(std::move(answer)),
      refused_(std::move(refused)),
      handover_socket_(bind_handover_socket(folder)),
      thread_([this] { serve(); }) {}

Server::~Server() {
  stop_.request();
  thread_.join();
  for (const Connection& connection : connections_) connection.cut();
  connections_.clear();
}

// One step's pool must leave every other step a few.
bool Server::has_room() const {
  constexpr std::size_t always_allowed = 16;
  static const std::size_t most = most_connections_of_process();
  return connections_.size() < always_allowed || connections_of_process < most;
}

Server::Connection* Server::longest_idle() {
  const auto found = std::ranges::min_element(connections_, {}, &Connection::idle_since);
  return found == connections_.end() || found->idle_since() == Connection::not_idle ? nullptr : &*found;
}

// With no room, a new client takes the place of the one that has been idle longest, as at any web server.
// Only if all are busy does it wait, in the kernel's queue.
void Server::serve() {
  const auto forget_ended = [&] { connections_.remove_if(std::mem_fn(&Connection::is_over)); };
  while (true) {
    forget_ended();
    const bool must_wait = !has_room() && longest_idle() == nullptr;
    std::array<pollfd, 3> events{{{.fd = handover_socket_.get(), .events = POLLIN},
                                  {.fd = must_wait ? -1 : listener_.get(), .events = POLLIN},
                                  {.fd = stop_.fd(), .events = POLLIN}}};
    ::poll(events.data(), events.size(), must_wait ? 10 : -1);
    if (events[0].revents != 0) take_listener();
    if (stop_.requested()) return;
    if (events[1].revents == 0) continue;
    forget_ended();
    if (Connection* idle = has_room() ? nullptr : longest_idle()) idle->close_when_idle();
    accept_client();
  }
}

Reply Server::answer(const IncomingRequest& request, const Connection& connection) {
  answers_left_.acquire();
  const auto release = [](auto* answers) { answers->release(); };
  const std::unique_ptr<decltype(answers_left_), decltype(release)> turn(&answers_left_, release);
  Reply reply = answer_(request, stop_);
  if (reply.abandoned && connection.has_hung_up()) reply.abandoned();
  return reply;
}

// Only the first listening socket is taken. It comes before the script starts, so the script has no say in
// it.
void Server::take_listener() {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  char byte = 0;
  iovec data{.iov_base = &byte, .iov_len = 1};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  if (::recvmsg(handover_socket_.get(), &message, MSG_CMSG_CLOEXEC) < 0) return;
  const cmsghdr* rights = CMSG_FIRSTHDR(&message);
  if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) return;
  int number = -1;
  std::memcpy(&number, CMSG_DATA(rights), sizeof number);
  listener_ = Fd(number);
  handover_socket_ = Fd();
}

void Server::accept_client() {
  Fd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!socket) {
    stop_.wait_for(Seconds(0.01));
    return;
  }
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &longest_silence, sizeof longest_silence);
  try {
    connections_.emplace_back(std::move(socket), [this](Connection& connection) {
      try {
        converse(
            connection, [&](const IncomingRequest& request) { return answer(request, connection); },
            refused_);
      } catch (const std::exception& error) {
        refused_(error.what());
      }
    });
  } catch (const std::system_error& error) {
    refused_(fmt::format("no thread for a connection: {}", error.what()));
  }
}

}  // namespace ww::proxy
