// Remembers which hosts do not answer, so that a dead one costs one timeout a run and not one a file.
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <string>

#include "core/base/cancellation.h"

namespace ww::http {

class Hosts {
 private:
  struct Host {
    bool answered = false;
    bool probing = false;
    int timeouts = 0;  // in a row
    std::optional<std::chrono::steady_clock::time_point> failing_since;
    std::string given_up;  // why; empty while there is hope
  };

 public:
  // One request to a host. Until a host has answered once, later visitors give the first a head start.
  class Visit {
   public:
    Visit(Hosts& hosts, const std::string& origin, const Cancellation& cancel);
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

    // Why the host is not worth asking; empty if it is.
    const std::string& given_up() const { return given_up_; }
    // Whether another visitor has given the host up meanwhile.
    bool was_given_up_meanwhile();
    void answered();
    // A host that refuses at once may be restarting, so it gets a few seconds. One that times out gets a
    // second chance only if it has answered before.
    void unanswered(const std::string& reason, bool timed_out);

   private:
    void end_probe();

    Hosts& hosts_;
    Host* host_ = nullptr;
    bool is_probe_ = false;
    std::string given_up_;
    std::chrono::steady_clock::time_point started_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Host> hosts_;
};

}  // namespace ww::http
