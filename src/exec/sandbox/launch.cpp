#include "exec/sandbox/launch.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "core/base/text.h"
#include "exec/sandbox/certificates.h"

namespace ww::sandbox {
namespace {

struct Symptoms {
  std::string complaint;  // in lower case
  fs::path system;

  bool says(std::initializer_list<std::string_view> phrases) const {
    return contains_any(complaint, phrases);
  }

  bool setting_is(const char* file, std::string_view value) const {
    const fs::path path = system / file;
    return ::access(path.c_str(), R_OK) == 0 && trim(read_file(path)) == value;
  }
};

std::string cure_for_namespaces(const Symptoms& seen) {
  if (seen.setting_is("proc/sys/user/max_user_namespaces", "0")) {
    return "user namespaces are turned off; an administrator can run `sysctl user.max_user_namespaces=15000`";
  }
  if (seen.setting_is("proc/sys/kernel/unprivileged_userns_clone", "0")) {
    return "user namespaces are for root only; an administrator can run "
           "`sysctl kernel.unprivileged_userns_clone=1`";
  }
  if (seen.setting_is("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1")) {
    return "AppArmor restricts user namespaces, as on Ubuntu 24.04; an administrator can give bwrap a "
           "profile "
           "(see docs/engines.md) or run `sysctl kernel.apparmor_restrict_unprivileged_userns=0`";
  }
  return "user namespaces are refused here; inside a container, start that with `--security-opt "
         "seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`; on a "
         "host, check AppArmor's rule and the sysctls in docs/engines.md";
}

std::string cure_for_containers(const std::string& engine, const Symptoms& seen) {
  if (seen.says({"permission denied while trying to connect"})) {
    return "this user may not reach the daemon; add it to the group `docker` and log in again, or use "
           "bubblewrap, which needs no daemon";
  }
  if (seen.says({"cannot connect to", "daemon running", "error during connect"})) {
    return fmt::format("start the daemon (`systemctl start {}`), or correct DOCKER_HOST", engine);
  }
  if (seen.says({"xdg_runtime_dir", "/run/user/", "systemd user session", "sd-bus"})) {
    return "a rootless engine needs a session, which cron and Jenkins lack; run `loginctl enable-linger` for "
           "this user";
  }
  if (seen.says({"subuid", "newuidmap", "insufficient uids"})) {
    return "install `uidmap`, and give this user ranges in /etc/subuid and /etc/subgid";
  }
  if (seen.says({"rlimit"})) return "lower `default_ulimits` in containers.conf to what this host allows";
  return {};
}

}  // namespace

Environment full_environment(const Command& command, const std::string& certificates) {
  Environment env = command.secrets;
  env.insert(command.env.begin(), command.env.end());
  if (!command.certificates.empty()) name_certificates(env, certificates);
  return env;
}

void decode_signal(ProcessResult& result) {
  const int number = result.exit_code - 128;
  if (number >= 1 && number <= SIGSYS) result.signal = number;
}

ProcessSpec controlled_process(std::vector<std::string> argv, const RunControl& control, std::string& head) {
  const ByteSink output = [&](std::string_view piece) {
    constexpr std::size_t kept = 2048;
    head += piece.substr(0, kept - head.size());
    if (control.output) control.output(piece);
  };
  return {.argv = std::move(argv),
          .output = control.interactive ? ByteSink() : output,
          .interactive = control.interactive,
          .timeout = control.timeout,
          .idle_timeout = control.idle_timeout,
          .cancel = control.cancel};
}

std::string cure_for(const std::string& engine, std::string_view complaint, const fs::path& system) {
  const Symptoms seen{.complaint = to_lower(complaint), .system = system};
  if (seen.says({"binfmt_misc"})) {
    return "emulating without root needs Linux 6.7; on an older one, an administrator can install "
           "`qemu-user-static` with `binfmt-support`";
  }
  if (seen.says({"exec format error"})) {
    return "the image is for another architecture; under docker or podman, an administrator must register "
           "qemu-user with the kernel (`qemu-user-static` with `binfmt-support`); --engine bwrap needs no "
           "such change";
  }
  if (engine != "bwrap") {
    if (std::string cure = cure_for_containers(engine, seen); !cure.empty()) return cure;
  }
  if (seen.says({"uid map", "loopback", "namespace", "mount proc", "make / slave", "cannot clone"})) {
    return cure_for_namespaces(seen);
  }
  if (seen.says({"unknown option", "unknown flag"})) {
    return fmt::format("check the engine options, or install a newer {}", engine);
  }
  if (seen.says({"permission denied", "relabel", "lsetxattr"})) {
    if (seen.setting_is("sys/fs/selinux/enforce", "1")) {
      return "SELinux is enforcing; keep the cache on a local file system that takes labels, and look for "
             "the "
             "denial with `ausearch -m avc -ts recent`";
    }
    if (seen.says({"exec"})) return "the cache may be mounted `noexec`; move it with --cache-dir";
  }
  if (seen.says({"/bin/sh"})) return "the image needs a working /bin/sh and bash";
  return "docs/engines.md lists what each engine needs; or try another --engine";
}

Error no_sandbox(std::string message, std::string hint) {
  return Error(Fault::unreachable, std::move(message), std::move(hint)).about(Topic::sandbox);
}

Error start_failure(const std::string& engine, std::string_view complaint) {
  const std::string_view said = trim(complaint);
  return no_sandbox(
      fmt::format("{} did not start a sandbox: {}", engine, said.empty() ? "it gave no reason" : said),
      cure_for(engine, complaint));
}

}  // namespace ww::sandbox
