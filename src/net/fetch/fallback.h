// Tries places in turn until one succeeds. It knows when to go on, wait or give up, but not what is fetched.
#pragma once

#include "net/fetch/fetcher.h"

namespace ww::fetch {

// Why one try of one place gave nothing.
struct Miss {
  enum class Kind : std::uint8_t {
    unremarkable,  // final, and not worth telling unless all places fail
    final,
    once_more,  // worth one more try, at once
    transient,  // worth several, with waits
    advanced,   // the same, but it got further than any before, so it does not count
  };

  Kind kind = Kind::final;
  std::string reason;
  Seconds retry_after{};
};

class Fallback {
 public:
  using Try = std::function<std::optional<Miss>()>;

  Fallback(std::string file, int retries, const Observer& observer, const Cancellation& cancel)
      : file_(std::move(file)), retries_(retries), observer_(observer), cancel_(cancel) {}

  // `location` is shown to the user.
  void add(std::string location, Try attempt);
  // For a place that is only to be listed if all fail.
  void add_ruled_out(std::string location, std::string reason);

  // Every place is tried once before any is waited for. Returns whether one succeeded.
  bool run();
  // After success: whether another place had failed.
  bool rescued() const { return rescued_; }
  // After failure: each place and its reason, on indented lines that each start with a line break.
  std::string reasons() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Candidate {
    std::string location;
    Try attempt;
    std::optional<Miss> miss;
    int tries = 0;
    int charged = 0;  // the tries that count against the limit
    bool finished = false;
    Clock::time_point not_before{};
  };

  Candidate* next_place();
  void record(Candidate& place, Miss miss);
  void finish(Candidate& place);

  std::string file_;
  int retries_;
  const Observer& observer_;
  const Cancellation& cancel_;
  std::vector<Candidate> places_;
  bool rescued_ = false;
};

// The wait before retry number `retry` (from 1): doubling, with jitter, and no less than a capped `asked`.
Seconds wait_before_retry(int retry, Seconds asked);

}  // namespace ww::fetch
