#include "net/git/failure.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

#include "core/base/text.h"

namespace ww::git {
namespace {

// Without the lines in which git quotes the server, such as those of an error page.
std::vector<std::string> own_lines(const std::string& output) {
  std::vector<std::string> lines = split_lines(replace_all(output, "\r", "\n"));
  std::erase_if(lines,
                [](const std::string& line) { return line.starts_with("remote: ") || trim(line).empty(); });
  return lines;
}

std::string first_complaint(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    for (const std::string_view mark : {"ssh: ", "fatal: ", "error: "}) {
      if (!line.starts_with(mark)) continue;
      const auto access =
          line.starts_with("fatal: unable to access") ? split_once(line, "': ") : std::nullopt;
      return access ? std::string(access->second) : line.substr(mark.size());
    }
  }
  return lines.empty() ? "git failed" : lines.back();
}

Cause cause_in(const std::string& complaint) {
  if (contains_any(complaint, {"Authentication failed", "could not read Username", "could not read Password",
                               "returned error: 401"}))
    return Cause::needs_login;
  if (complaint.starts_with("The requested URL returned error: 30")) return Cause::redirect;
  if (complaint.ends_with("does not appear to be a git repository")) return Cause::no_folder;
  const bool lacks_repository =
      (complaint.starts_with("repository '") && complaint.ends_with("' not found")) ||
      complaint.starts_with("The requested URL returned error: 410");
  // The last is the dumb protocol's, in which an HTTP error would have come first.
  const bool lacks_object =
      contains_any(complaint, {"not our ref ", "does not allow request for unadvertised object "}) ||
      complaint.starts_with("Unable to find ");
  return lacks_repository || lacks_object ? Cause::absent : Cause::fault;
}

}  // namespace

Failure read_failure(const CapturedProcess& failed) {
  using Kind = fetch::Miss::Kind;
  if (failed.ending == ProcessResult::Ending::stalled)
    return {{.kind = Kind::transient, .reason = "stalled"}};
  const std::vector<std::string> lines = own_lines(failed.error_output);
  std::string complaint = first_complaint(lines);
  const Cause cause = cause_in(complaint);
  const bool may_pass =
      contains_any(join(lines, "\n"),
                   {"error: 408", "error: 429", "error: 5", "early EOF", "RPC failed", "Connection reset",
                    "Connection refused", "Failed to connect", "Empty reply", "too slow", "timed out",
                    "ould not resolve", "transfer closed", "bytes missing", "unexpected disconnect"});
  if (may_pass && cause != Cause::needs_login)
    return {{.kind = Kind::transient, .reason = std::move(complaint)}};
  return {{.reason = std::move(complaint)}, cause};
}

void throw_if_disk_is_full(std::string_view complaint, const fs::path& repository) {
  for (const char* words : {"No space left on device", "Disk quota exceeded", "Out of diskspace"}) {
    if (!contains(join(own_lines(std::string(complaint)), "\n"), words)) continue;
    throw error_of_system(ENOSPC, fmt::format("cannot write to {}: {}", repository.native(), words));
  }
}

}  // namespace ww::git
