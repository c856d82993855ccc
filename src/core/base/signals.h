// One thread takes the signals that ask us to stop, so no other code runs in a signal handler.
#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <mutex>
#include <thread>

#include "core/base/cancellation.h"

namespace ww {

// Reopens closed standard streams on /dev/null, and undoes inherited signal settings that would break us.
// A closed pipe then fails a write instead of ending the process.
void prepare_process();

// Turns SIGINT, SIGTERM, SIGHUP and SIGUSR1 into a cancellation. Create it before any other thread.
// The signals stay blocked afterwards, so a repeated one cannot cut the reports short.
//
// Some waits cannot be cancelled: a full pipe, a hung daemon. If this object is still there 3.5 seconds after
// a signal, it ends the process, which everything that we write is made to survive.
class SignalWatcher {
 public:
  // While it lives, `action` gets a second on another thread before the process is ended so.
  class LastWords {
   public:
    LastWords(SignalWatcher& watcher, std::function<void()> action);
    LastWords(const LastWords&) = delete;
    LastWords& operator=(const LastWords&) = delete;
    ~LastWords();

   private:
    SignalWatcher& watcher_;
  };

  // `code_for_usr1` is the exit code that stands for SIGUSR1.
  explicit SignalWatcher(Cancellation& cancellation, int code_for_usr1 = 128 + SIGUSR1);
  ~SignalWatcher();

  // The first signal that the newest watcher has taken, or 0.
  static int received();
  int exit_code() const { return received() == SIGUSR1 ? code_for_usr1_ : 128 + received(); }
  // For when Ctrl-C is meant for a program that shares our terminal.
  void ignore_interrupts() { ignores_interrupts_ = true; }

 private:
  void watch(const Fd& source, Cancellation& cancellation);
  void end_process_if_overdue();

  int code_for_usr1_;
  std::atomic<bool> ignores_interrupts_ = false;
  std::mutex last_words_mutex_;
  std::function<void()> last_words_;
  Cancellation finished_;
  std::thread thread_;
};

}  // namespace ww
