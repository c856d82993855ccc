// The executor that needs no daemon and no root: bubblewrap.
#include <fmt/core.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "exec/sandbox/embedded.h"
#include "exec/sandbox/emulation.h"
#include "exec/sandbox/launch.h"
#include "exec/sandbox/root_layout.h"

namespace ww::sandbox {
namespace {

#ifdef __x86_64__
constexpr std::uint32_t own_architecture = AUDIT_ARCH_X86_64;
constexpr std::initializer_list<std::uint32_t> pretended{SYS_chown, SYS_lchown, SYS_fchown, SYS_fchownat};
#else
constexpr std::uint32_t own_architecture = AUDIT_ARCH_AARCH64;
constexpr std::initializer_list<std::uint32_t> pretended{SYS_fchown, SYS_fchownat};
#endif

constexpr sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

// A seccomp program under which changing a file's owner succeeds and does nothing. Trees hold no owners. A
// user namespace made without privileges has one user, so a package manager's chown would fail in it.
std::string pretend_ownership_filter() {
  // A jump's last two numbers say how many instructions to skip if its test holds, and if it does not.
  std::vector<sock_filter> program{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, own_architecture, 1, 0), allow,
                                   BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const std::uint32_t call : pretended) {
    program.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    program.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO));  // with the number 0
  }
  program.push_back(allow);
  return {reinterpret_cast<const char*>(program.data()), program.size() * sizeof(sock_filter)};
}

constexpr int options_fd = 3;
constexpr int status_fd = 4;
constexpr int filter_fd = 5;
constexpr int lifeline_fd = 6;
constexpr int certificates_fd = 7;
constexpr int cpuinfo_fd = 8;

enum class User : std::uint8_t { builder, root };

std::vector<std::string> isolation_options(const Command& command, bool interactive) {
  // With its own process 1, bubblewrap would exit without waiting for it, and so lose the times.
  std::vector<std::string> options{"--unshare-all", "--unshare-user", "--die-with-parent", "--as-pid-1"};
  append(options, {"--cap-drop", "ALL", "--hostname", host_name});
  if (command.network) options.emplace_back("--share-net");
  // Or a script's `kill 0` would reach bubblewrap itself.
  if (!interactive) options.emplace_back("--new-session");
  return options;
}

std::vector<std::string> user_options(User user) {
  if (user == User::builder) return {"--uid", std::to_string(user_id), "--gid", std::to_string(user_id)};
  std::vector<std::string> options{"--uid", "0", "--gid", "0", "--seccomp", std::to_string(filter_fd)};
  // Enough for a package manager, and none that could change a mount.
  for (const char* right :
       {"CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_FSETID", "CAP_SETFCAP", "CAP_SYS_CHROOT"}) {
    append(options, {"--cap-add", right});
  }
  return options;
}

std::vector<std::string> mount_options(const Command& command, User user) {
  std::vector<std::string> options{user == User::root ? "--bind" : "--ro-bind", command.root, "/"};
  append(options, {"--proc", "/proc", "--dev", "/dev"});
  if (!emulated_cpuinfo(command.architecture).empty())
    append(options, {"--ro-bind-data", std::to_string(cpuinfo_fd), cpuinfo_file});
  for (const Mount& mount : command.mounts) {
    append(options, {mount.writable ? "--bind" : "--ro-bind", mount.source, mount.target});
  }
  if (command.network) {
    append(options, {"--ro-bind-try", resolver_file, resolver_file, "--ro-bind-try", hosts_file, hosts_file});
  }
  if (!command.certificates.empty())
    append(options, {"--ro-bind-data", std::to_string(certificates_fd), certificates_file});
  return options;
}

// For --args, which keeps them off the command line.
std::string packed(const std::vector<std::string>& options) {
  std::string bytes;
  for (const std::string& option : options) {
    if (option.find('\0') != std::string::npos) throw Error(Fault::step, "a variable holds a NUL character");
    bytes.append(option).push_back('\0');
  }
  return bytes;
}

// The number after "key": in bubblewrap's status lines.
std::optional<std::uint64_t> status_field(const File& status, std::string_view key) {
  std::array<char, 4096> buffer{};
  if (::pread(status.fd(), buffer.data(), buffer.size() - 1, 0) <= 0) return std::nullopt;
  const auto parts = split_once(buffer.data(), fmt::format("\"{}\": ", key));
  if (!parts) return std::nullopt;
  return parse_unsigned(parts->second.substr(0, parts->second.find_first_not_of("0123456789")));
}

// Once bubblewrap is killed, the kernel ends the sandbox in its own time. Its folders are not ours to
// remove before that.
void await_exit(std::uint64_t pid) {
  const Fd process = watch_for_exit(static_cast<pid_t>(pid));
  pollfd exited{.fd = process.get(), .events = POLLIN};
  if (process) ::poll(&exited, 1, 2000);
}

// --die-with-parent misses a parent that died while bubblewrap was starting. So the sandbox first writes to a
// pipe that only we hold open, and gives up if it cannot.
const std::string lifeline_check = fmt::format("echo >&{0} || exit; exec {0}>&-", lifeline_fd);

class Bubblewrap : public Executor {
 public:
  Bubblewrap(fs::path program, std::vector<std::string> options, const store::Store& store)
      : program_(std::move(program)), extra_options_(std::move(options)), store_(store) {}

  std::string name() const override { return "bwrap"; }

  ProcessResult run(const Command& command, const RunControl& control) override {
    return run_as(User::builder, command, control);
  }

  ChangedRoot change_root(const Command& command, const RunControl& control) override {
    const TempFolder scratch = store_.temp_folder();
    Command in_copy = command;
    in_copy.root = scratch / "root";
    store_.copy_tree(store_.read_tree(command.root_digest), in_copy.root);
    ChangedRoot changed{.process = run_as(User::root, in_copy, control)};
    if (changed.process.succeeded()) changed.root = store_.ingest_folder(in_copy.root);
    return changed;
  }

 private:
  ProcessResult run_as(User user, const Command& command, const RunControl& control) const {
    const File status = File::in_memory("");
    const Pipe lifeline;
    std::string head;
    ProcessSpec spec = controlled_process(arguments(command), control, head);
    spec.env = Environment();
    spec.fds = {{status_fd, status.fd()}, {lifeline_fd, lifeline.writer.get()}};
    spec.inputs[options_fd] = packed(all_options(user, command, control.interactive));
    if (user == User::root) spec.inputs[filter_fd] = pretend_ownership_filter();
    if (!command.certificates.empty()) spec.inputs[certificates_fd] = command.certificates;
    if (const std::string text = emulated_cpuinfo(command.architecture); !text.empty())
      spec.inputs[cpuinfo_fd] = text;

    ProcessResult result = run_process(spec);
    if (status_field(status, "exit-code")) {
      decode_signal(result);
    } else if (result.signal != 0 || result.ending != ProcessResult::Ending::by_itself) {
      if (const auto pid = status_field(status, "child-pid")) await_exit(*pid);
    } else {
      throw start_failure(name(), head);
    }
    return result;
  }

  std::vector<std::string> all_options(User user, const Command& command, bool interactive) const {
    std::vector<std::string> options = isolation_options(command, interactive);
    append(options, user_options(user));
    append(options, mount_options(command, user));
    for (const auto& [name, value] : full_environment(command, certificates_file)) {
      append(options, {"--setenv", name, value});
    }
    append(options, {"--chdir", command.cwd, "--json-status-fd", std::to_string(status_fd)});
    append(options, extra_options_);
    return options;
  }

  std::vector<std::string> arguments(const Command& command) const {
    std::vector<std::string> argv = emulation_prefix(command.architecture);
    append(argv, {program_, "--args", std::to_string(options_fd)});
    const std::string start = fmt::format("{}\n{}{}", lifeline_check, embedded_files().at("fix_limits.sh"),
                                          embedded_files().at("run_as_child.sh"));
    append(argv, {"/bin/sh", "-c", start, "sh"});
    append(argv, command.argv);
    return argv;
  }

  fs::path program_;
  std::vector<std::string> extra_options_;
  const store::Store& store_;
};

}  // namespace

std::unique_ptr<Executor> make_bubblewrap(fs::path program, std::vector<std::string> options,
                                          const store::Store& store) {
  return std::make_unique<Bubblewrap>(std::move(program), std::move(options), store);
}

}  // namespace ww::sandbox
