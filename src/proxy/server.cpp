#include "proxy/server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstring>

#include "base/error.h"
#include "proxy/conversation.h"

namespace ww::proxy {
namespace {

// Further clients wait in the kernel's queue, until one ends or has been silent for too long.
constexpr std::size_t most_connections = 64;
constexpr timeval longest_silence{.tv_sec = 60, .tv_usec = 0};

class SocketStream : public Stream {
 public:
  explicit SocketStream(int socket) : socket_(socket) {}

  std::size_t read(char* buffer, std::size_t capacity) override {
    ssize_t size = flush() ? -1 : 0;
    while (size < 0 && (size = ::recv(socket_, buffer, capacity, 0)) < 0 && errno == EINTR) {
    }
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
      const ssize_t size = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
      is_open_ = size >= 0 || errno == EINTR;
      if (size > 0) rest.remove_prefix(static_cast<std::size_t>(size));
    }
    held_.clear();
    return is_open_;
  }

 private:
  int socket_;
  std::string held_;
  bool is_open_ = true;
};

Fd bind_doorway(const fs::path& folder) {
  // By descriptor, since a socket's path may have only 107 bytes.
  const File place(folder, O_PATH | O_DIRECTORY);
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/socket", place.fd()).copy(&address.sun_path[0], sizeof address.sun_path - 1);
  Fd doorway(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!doorway || ::bind(doorway.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw_errno("make a socket in", folder.native());
  return doorway;
}

}  // namespace

Server::Server(const fs::path& folder, Answer answer, Refused refused)
    : handler_([this, answer = std::move(answer)](const Request& request) { return answer(request, stop_); }),
      refused_(std::move(refused)),
      doorway_(bind_doorway(folder)),
      thread_([this] { serve(); }) {}

Server::~Server() {
  stop_.request();
  thread_.join();
  for (const Connection& connection : connections_) ::shutdown(connection.socket.get(), SHUT_RDWR);
}

void Server::serve() {
  while (true) {
    connections_.remove_if([](const Connection& connection) { return connection.is_over.load(); });
    const bool is_full = connections_.size() >= most_connections;
    std::array<pollfd, 3> events{{{.fd = doorway_.get(), .events = POLLIN},
                                  {.fd = is_full ? -1 : listener_.get(), .events = POLLIN},
                                  {.fd = stop_.fd(), .events = POLLIN}}};
    ::poll(events.data(), events.size(), is_full ? 10 : -1);
    if (events[0].revents != 0) take_listener();
    if (stop_.requested()) return;
    if (events[1].revents != 0) accept_client();
  }
}

// Only the first is taken. It comes before the script starts, so the script has no say in it.
void Server::take_listener() {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  char byte = 0;
  iovec data{.iov_base = &byte, .iov_len = 1};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  if (::recvmsg(doorway_.get(), &message, MSG_CMSG_CLOEXEC) < 0) return;
  const cmsghdr* rights = CMSG_FIRSTHDR(&message);
  if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) return;
  int number = -1;
  std::memcpy(&number, CMSG_DATA(rights), sizeof number);
  listener_ = Fd(number);
  doorway_ = Fd();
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
  Connection& connection = connections_.emplace_back();
  connection.socket = std::move(socket);
  connection.thread = std::jthread([this, &connection] {
    try {
      SocketStream stream(connection.socket.get());
      converse(stream, handler_, refused_);
    } catch (const std::exception& error) {
      refused_(error.what());
    }
    ::shutdown(connection.socket.get(), SHUT_RDWR);
    connection.is_over = true;
  });
}

}  // namespace ww::proxy
