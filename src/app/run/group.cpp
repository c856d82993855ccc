#include "app/run/group.h"

#include <unistd.h>

#include <csignal>

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/log.h"

namespace ww::run {

class RunGroup::TicketWatcher {
 public:
  // `ticket` is what the file holds for as long as no newer run has asked for the group.
  TicketWatcher(fs::path file, std::string ticket)
      : file_(std::move(file)), ticket_(std::move(ticket)), thread_([this] { watch(); }) {}
  TicketWatcher(const TicketWatcher&) = delete;
  TicketWatcher& operator=(const TicketWatcher&) = delete;
  ~TicketWatcher() {
    ended_.request();
    thread_.join();
  }

  // Returns whether it did.
  bool signal_if_replaced() const { return replaced() && ::kill(::getpid(), SIGUSR1) == 0; }

 private:
  void watch() const {
    while (!ended_.wait_for(Seconds(0.1))) {
      if (signal_if_replaced()) return;
    }
  }

  bool replaced() const {
    try {
      return read_file_if_present(file_).value_or(ticket_) != ticket_;
    } catch (const Error&) {
      // A ticket that cannot be read just now is no reason to end a build.
      return false;
    }
  }

  fs::path file_;
  std::string ticket_;
  Cancellation ended_;
  std::thread thread_;
};

RunGroup::RunGroup(const Request& request, const Cancellation& cancel) {
  const std::string& name = request.group;
  const bool supersede = request.supersede;
  if (name.empty()) return;
  // A name may hold anything, such as the slashes of a branch.
  const std::string stem = make_folders(request.state_dir / "groups") / Digest::of(name).short_hex();
  const fs::path ticket_file = stem + ".ticket";
  const std::string ticket = supersede ? unique_name() : read_file_if_present(ticket_file).value_or("");
  if (supersede) write_file_atomically(ticket_file, ticket);
  watcher_ = std::make_unique<TicketWatcher>(ticket_file, ticket);

  lock_ = FileLock::try_acquire(stem + ".lock", FileLock::Mode::exclusive);
  if (!lock_) {
    if (!request.quiet)
      print(std::string(supersede ? "Superseding" : "Waiting for") + " another run of group " + name + "\n");
    lock_ = FileLock::acquire(stem + ".lock", FileLock::Mode::exclusive, cancel);
  }
  // The lock falls free just when the group is superseded, often before the watcher's next look.
  if (watcher_->signal_if_replaced()) {
    while (!cancel.wait_for(Seconds(1))) continue;
  }
  cancel.check();
}

RunGroup::~RunGroup() = default;

void RunGroup::refuse_superseding() {
  watcher_.reset();
}

std::string superseded_line() {
  return "wheelworks: this run was superseded by a newer one of its group\n";
}

}  // namespace ww::run
