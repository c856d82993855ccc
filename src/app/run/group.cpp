#include "app/run/group.h"

#include <unistd.h>

#include <csignal>

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/log.h"

namespace ww::run {
namespace {

// The file holds `ticket` for as long as no newer run has asked for the group. Returns whether one has.
bool signal_if_superseded(const fs::path& file, const std::string& ticket) try {
  return read_file_if_present(file).value_or(ticket) != ticket && ::kill(::getpid(), SIGUSR1) == 0;
} catch (const Error&) {
  // A ticket that cannot be read just now is no reason to end a build.
  return false;
}

void watch_ticket(const std::stop_token& stop, const fs::path& file, const std::string& ticket) {
  Cancellation ended;
  const std::stop_callback on_stop(stop, [&] { ended.request(); });
  while (!ended.wait_for(Seconds(0.1)) && !signal_if_superseded(file, ticket)) continue;
}

}  // namespace

RunGroup::RunGroup(const Request& request, const Cancellation& cancel) {
  const std::string& name = request.group;
  const bool supersede = request.supersede;
  if (name.empty()) return;
  // A name may hold anything, such as the slashes of a branch.
  const std::string stem = make_folders(request.state_dir / "groups") / Digest::of(name).short_hex();
  const fs::path ticket_file = stem + ".ticket";
  const std::string ticket = supersede ? unique_name() : read_file_if_present(ticket_file).value_or("");
  if (supersede) write_file_atomically(ticket_file, ticket);
  watcher_ = std::jthread(watch_ticket, ticket_file, ticket);

  lock_ = FileLock::try_acquire(stem + ".lock", FileLock::Mode::exclusive);
  if (!lock_) {
    if (!request.quiet)
      print(std::string(supersede ? "Superseding" : "Waiting for") + " another run of group " + name + "\n");
    lock_ = FileLock::acquire(stem + ".lock", FileLock::Mode::exclusive, cancel);
  }
  // The lock falls free just when the group is superseded, often before the watcher's next look.
  if (signal_if_superseded(ticket_file, ticket)) {
    while (!cancel.wait_for(Seconds(1))) continue;
  }
  cancel.check();
}

}  // namespace ww::run
