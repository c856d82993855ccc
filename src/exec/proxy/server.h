// Serves the connections of one sandbox.
//
// The server listens on no port of the host. The sandbox opens one on its own loopback, and hands the socket
// over (helpers/listen.c).
#pragma once

#include <list>
#include <semaphore>
#include <thread>

#include "exec/proxy/handler.h"

namespace ww::proxy {

class Server {
 public:
  using Refused = std::function<void(const std::string& reason)>;

  // A Handler that also learns when the server stops.
  using Answer = std::function<Reply(const IncomingRequest&, const Cancellation&)>;

  // Makes the Unix socket `folder`/socket.
  Server(const fs::path& folder, Answer answer, Refused refused);
  // Cuts every connection, and waits for the handler's calls to return.
  ~Server();

 private:
  class Connection;

  // Each answer may download, which takes several descriptors.
  static constexpr std::ptrdiff_t most_answers_at_once = 64;

  void serve();
  void take_listener();
  bool has_room() const;
  Connection* longest_idle();
  void accept_client();
  Reply answer(const IncomingRequest& request, const Connection& connection);

  Answer answer_;
  Refused refused_;
  Fd handover_socket_;
  Fd listener_;
  Cancellation stop_;
  std::counting_semaphore<most_answers_at_once> answers_left_{most_answers_at_once};
  std::list<Connection> connections_;
  std::jthread thread_;
};

}  // namespace ww::proxy
