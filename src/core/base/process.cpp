#include "core/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include <mutex>
#include "core/base/error.h"
#include "core/base/log.h"
#include "core/base/text.h"

namespace ww {
namespace {

using Clock = std::chrono::steady_clock;
using Ending = ProcessResult::Ending;

constexpr std::size_t read_size = std::size_t{64} * 1024;

// Carries one output stream of a child to its sink.
class OutputPipe {
 public:
  explicit OutputPipe(const ByteSink& sink) : sink_(sink) { ::fcntl(reader(), F_SETFL, O_NONBLOCK); }

  int reader() const { return pipe_.reader.get(); }
  // Negative if there is no sink, so that the child writes to /dev/null.
  int writer() const { return sink_ ? pipe_.writer.get() : -1; }
  void close_writer() { pipe_.writer = {}; }

  // Returns whether there was anything to pass on.
  bool pump() {
    if (!pipe_.reader) return false;
    buffer_.resize(read_size);
    const ssize_t count = ::read(reader(), buffer_.data(), buffer_.size());
    if (count == 0) pipe_.reader = {};
    if (count > 0) sink_({buffer_.data(), static_cast<std::size_t>(count)});
    return count > 0;
  }

  // Bounded by the largest size of a pipe, since an escaped grandchild may write for ever.
  void drain() {
    for (int reads = 0; reads < 32 && pump(); ++reads) {
    }
  }

 private:
  const ByteSink& sink_;
  Pipe pipe_;
  std::string buffer_;
};

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

class Spawner {
 public:
  explicit Spawner(bool own_session) {
    ::posix_spawn_file_actions_init(&actions_);
    ::posix_spawnattr_init(&attributes_);
    // We block and ignore signals; a child must start without that.
    sigset_t signals;
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes_, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes_, &signals);
    const int flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | (own_session ? POSIX_SPAWN_SETSID : 0);
    ::posix_spawnattr_setflags(&attributes_, static_cast<short>(flags));
  }
  ~Spawner() {
    ::posix_spawn_file_actions_destroy(&actions_);
    ::posix_spawnattr_destroy(&attributes_);
  }

  // `fds` maps the child's descriptors to ours, or to -1 for /dev/null. It inherits no others above 2.
  void connect(const std::map<int, int>& fds) {
    const int first_unused = std::max(3, fds.empty() ? 0 : fds.rbegin()->first + 1);
    for (const auto& [theirs, ours] : fds) {
      if (ours < 0) {
        ::posix_spawn_file_actions_addopen(&actions_, theirs, "/dev/null", O_RDWR, 0);
        continue;
      }
      // Through a high copy, so that filling one slot cannot overwrite the source of another.
      const Fd& copy = copies_.emplace_back(::fcntl(ours, F_DUPFD_CLOEXEC, first_unused));
      if (!copy) throw_errno("duplicate", "a descriptor");
      ::posix_spawn_file_actions_adddup2(&actions_, copy.get(), theirs);
    }
    for (int fd = 3; fd < first_unused; ++fd) {
      if (!fds.contains(fd)) ::posix_spawn_file_actions_addclose(&actions_, fd);
    }
#if __GLIBC_PREREQ(2, 34)
    ::posix_spawn_file_actions_addclosefrom_np(&actions_, first_unused);
#endif
  }

  pid_t spawn(const ProcessSpec& spec) {
    std::vector<std::string> argv = spec.argv;
#if __GLIBC_PREREQ(2, 29)
    if (!spec.cwd.empty()) ::posix_spawn_file_actions_addchdir_np(&actions_, spec.cwd.c_str());
#else
    if (!spec.cwd.empty()) argv.insert(argv.begin(), {"env", "--chdir", spec.cwd});
#endif
    std::vector<std::string> assignments;
    for (const auto& [name, value] : spec.env) assignments.push_back(name + '=' + value);
    pid_t pid = 0;
    // A child holds copies of all our files until it execs. If one is a program that another thread has just
    // written, nobody can run that yet (ETXTBSY). So each start waits for those before it.
    static std::mutex one_at_a_time;
    const std::scoped_lock turn(one_at_a_time);
    errno = ::posix_spawnp(&pid, argv.at(0).c_str(), &actions_, &attributes_, c_strings(argv).data(),
                           c_strings(assignments).data());
    if (errno != 0) throw_errno("run", spec.argv[0]);
    return pid;
  }

 private:
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  std::vector<Fd> copies_;
};

// A started process, which is killed and reaped however its owner leaves.
class Child {
 public:
  Child(pid_t pid, bool leads_group)
      : pid_(pid), target_(leads_group ? -pid : pid), exit_event_(watch_for_exit(pid)) {}
  ~Child() {
    if (pid_ != 0) reap();
  }

  // Negative before Linux 5.3.
  int exit_fd() const { return exit_event_.get(); }
  void signal(int number) const { ::kill(target_, number); }

  // Leaves the zombie, so that its id cannot be reused before its group is killed.
  bool has_exited() const {
    siginfo_t info{};
    return ::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
  }

  ProcessResult reap() {
    signal(SIGKILL);
    int status = 0;
    rusage usage{};
    while (::wait4(pid_, &status, 0, &usage) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    const auto seconds = [](timeval time) {
      return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
    };
    const int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return {.exit_code = number != 0 ? 128 + number : WEXITSTATUS(status),
            .signal = number,
            .cpu_time = seconds(usage.ru_utime) + seconds(usage.ru_stime),
            .peak_memory = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024};
  }

 private:
  pid_t pid_;
  pid_t target_;
  Fd exit_event_;
};

Ending reason_to_stop(const ProcessSpec& spec, Clock::time_point started, Clock::time_point last_output) {
  const Clock::time_point now = Clock::now();
  if (spec.cancel->requested()) return Ending::cancelled;
  if (spec.timeout && now - started > *spec.timeout) return Ending::timed_out;
  if (spec.idle_timeout && now - last_output > *spec.idle_timeout) return Ending::stalled;
  return Ending::by_itself;
}

Ending supervise(const ProcessSpec& spec, const Child& child, OutputPipe& output, OutputPipe& errors) {
  const Clock::time_point started = Clock::now();
  Clock::time_point last_output = started;
  Clock::time_point asked_to_stop;
  Ending ending = Ending::by_itself;
  while (!child.has_exited()) {
    const bool stopping = ending != Ending::by_itself;
    std::array<pollfd, 4> events{{{.fd = output.reader(), .events = POLLIN},
                                  {.fd = errors.reader(), .events = POLLIN},
                                  {.fd = child.exit_fd(), .events = POLLIN},
                                  {.fd = stopping ? -1 : spec.cancel->fd(), .events = POLLIN}}};
    ::poll(events.data(), events.size(), child.exit_fd() < 0 ? 2 : 100);
    if (events[0].revents != 0 && output.pump()) last_output = Clock::now();
    if (events[1].revents != 0 && errors.pump()) last_output = Clock::now();
    if (stopping) {
      if (Clock::now() - asked_to_stop > spec.grace) child.signal(SIGKILL);
      continue;
    }
    ending = reason_to_stop(spec, started, last_output);
    if (ending != Ending::by_itself) {
      asked_to_stop = Clock::now();
      child.signal(SIGTERM);
    }
  }
  return ending;
}

pid_t start(const ProcessSpec& spec, const OutputPipe& output, const OutputPipe& errors) {
  std::map<int, int> fds = spec.fds;
  std::vector<File> inputs;
  for (const auto& [fd, content] : spec.inputs) fds[fd] = inputs.emplace_back(File::in_memory(content)).fd();
  if (!spec.interactive) {
    fds.try_emplace(STDIN_FILENO, -1);
    fds.try_emplace(STDOUT_FILENO, output.writer());
    fds.try_emplace(STDERR_FILENO, spec.error_output ? errors.writer() : output.writer());
  }
  Spawner spawner(!spec.interactive);
  spawner.connect(fds);
  return spawner.spawn(spec);
}

}  // namespace

Environment host_environment() {
  Environment variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const auto parts = split_once(*entry, "=")) variables.emplace(parts->first, parts->second);
  }
  return variables;
}

std::optional<std::string> host_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<fs::path> find_program(const std::string& name) {
  for (const std::string& folder :
       split(host_variable("PATH").value_or("/usr/local/bin:/usr/bin:/bin"), ':')) {
    const fs::path candidate = fs::path(folder) / name;
    if (!folder.empty() && ::access(candidate.c_str(), X_OK) == 0 && !fs::is_directory(candidate)) {
      return fs::absolute(candidate);
    }
  }
  return std::nullopt;
}

Fd watch_for_exit(pid_t pid) {
  // The same on every architecture. The headers of manylinux_2_28 are too old to name it.
  constexpr long pidfd_open_call = 434;
  return Fd(static_cast<int>(::syscall(pidfd_open_call, pid, 0)));
}

ProcessResult run_process(const ProcessSpec& spec) {
  // Only the program's name: arguments may hold credentials.
  log_debug("starting " + spec.argv.at(0));
  OutputPipe output(spec.output);
  OutputPipe errors(spec.error_output);
  Child child(start(spec, output, errors), !spec.interactive);
  output.close_writer();
  errors.close_writer();

  const Ending ending = supervise(spec, child, output, errors);
  ProcessResult result = child.reap();
  result.ending = ending;
  output.drain();
  errors.drain();
  return result;
}

CapturedProcess capture_process(ProcessSpec spec) {
  CapturedProcess captured;
  if (!spec.output) spec.output = [&](std::string_view piece) { captured.output += piece; };
  spec.error_output = [&](std::string_view piece) { captured.error_output += piece; };
  static_cast<ProcessResult&>(captured) = run_process(spec);
  spec.cancel->check();
  return captured;
}

}  // namespace ww
