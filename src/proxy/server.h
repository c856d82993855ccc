// Serves the connections of one sandbox.
//
// It listens on no port of the host. The sandbox opens one on its own loopback, and hands the socket over
// (helpers/listen.c).
#pragma once

#include <list>
#include <thread>

#include "proxy/handler.h"

namespace ww::proxy {

class Server {
 public:
  using Refused = std::function<void(const std::string& reason)>;

  // A Handler that also learns when the server stops.
  using Answer = std::function<Reply(const Request&, const Cancellation&)>;

  // Makes the Unix socket `folder`/socket.
  Server(const fs::path& folder, Answer answer, Refused refused);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  // Cuts every connection, and waits for the handler's calls to return.
  ~Server();

 private:
  struct Connection {
    Fd socket;
    std::atomic<bool> is_over = false;
    std::jthread thread;
  };

  void serve();
  void take_listener();
  void accept_client();

  Handler handler_;
  Refused refused_;
  Fd doorway_;
  Fd listener_;
  Cancellation stop_;
  std::list<Connection> connections_;
  std::jthread thread_;
};

}  // namespace ww::proxy
