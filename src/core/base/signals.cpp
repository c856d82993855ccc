#include "core/base/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "core/base/error.h"

namespace ww {
namespace {

std::atomic<int> first_signal = 0;

// Blocks the stop signals, and returns where they arrive.
Fd block_stop_signals() {
  first_signal = 0;
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGUSR1}) ::sigaddset(&signals, number);
  // Under nohup a hang-up is meant to go unnoticed.
  struct sigaction hang_up{};
  ::sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) ::sigaddset(&signals, SIGHUP);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  Fd source(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!source) throw_errno("watch", "signals");
  return source;
}

}  // namespace

void prepare_process() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) < 0) throw_errno("open", "/dev/null");
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
}

SignalWatcher::LastWords::LastWords(SignalWatcher& watcher, std::function<void()> action)
    : watcher_(watcher) {
  const std::scoped_lock guard(watcher_.last_words_mutex_);
  watcher_.last_words_ = std::move(action);
}

SignalWatcher::LastWords::~LastWords() {
  const std::scoped_lock guard(watcher_.last_words_mutex_);
  watcher_.last_words_ = {};
}

SignalWatcher::SignalWatcher(Cancellation& cancellation, int code_for_usr1)
    : code_for_usr1_(code_for_usr1),
      thread_([this, &cancellation, source = block_stop_signals()] { watch(source, cancellation); }) {}

int SignalWatcher::received() {
  return first_signal;
}

void SignalWatcher::watch(const Fd& source, Cancellation& cancellation) {
  while (!finished_.requested()) {
    std::array<pollfd, 2> events{
        {{.fd = source.get(), .events = POLLIN}, {.fd = finished_.fd(), .events = POLLIN}}};
    ::poll(events.data(), events.size(), -1);
    signalfd_siginfo info{};
    if (::read(source.get(), &info, sizeof info) <= 0 || (info.ssi_signo == SIGINT && ignores_interrupts_))
      continue;
    first_signal = static_cast<int>(info.ssi_signo);
    cancellation.request();
    end_process_if_overdue();
  }
}

void SignalWatcher::end_process_if_overdue() {
  if (finished_.wait_for(Seconds(3.5))) return;
  // On a thread of its own, since it may meet the same wait.
  std::thread([this] {
    const std::scoped_lock guard(last_words_mutex_);
    if (last_words_) last_words_();
    ::_exit(exit_code());
  }).detach();
  std::this_thread::sleep_for(Seconds(1));
  ::_exit(exit_code());
}

SignalWatcher::~SignalWatcher() {
  finished_.request();
  thread_.join();
}

}  // namespace ww
