#include <doctest/doctest.h>
#include <unistd.h>

#include "core/base/folder.h"
#include "core/base/text.h"
#include "exec/sandbox/container_options.h"
#include "exec/sandbox/engine_client.h"
#include "exec/sandbox/launch.h"

namespace ww::sandbox {
namespace {

std::string cure_with_setting(const std::string& complaint, const std::string& file,
                              const std::string& value) {
  const TempFolder system;
  write_file(make_folders((system / file).parent_path()) / fs::path(file).filename(), value + "\n");
  return cure_for("bwrap", complaint, system.path());
}

TEST_CASE("a refused namespace is explained by the kernel's settings") {
  const std::string apparmor = "proc/sys/kernel/apparmor_restrict_unprivileged_userns";
  CHECK(contains(cure_with_setting("bwrap: setting up uid map: Permission denied", apparmor, "1"),
                 "Ubuntu 24.04"));
  CHECK(contains(
      cure_with_setting("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", apparmor, "1"),
      "Ubuntu 24.04"));
  CHECK(contains(
      cure_with_setting("bwrap: Creating new namespace failed", "proc/sys/user/max_user_namespaces", "0"),
      "max_user_namespaces="));
  CHECK(contains(cure_with_setting("bwrap: No permissions to create new namespace",
                                   "proc/sys/kernel/unprivileged_userns_clone", "0"),
                 "unprivileged_userns_clone=1"));
  CHECK(contains(cure_with_setting("bwrap: No permissions to create new namespace", apparmor, "0"),
                 "inside a container"));
}

TEST_CASE("a denial is put down to SELinux only where that is enforcing") {
  const std::string complaint = "bwrap: execvp /bin/sh: Permission denied";
  CHECK(contains(cure_with_setting(complaint, "sys/fs/selinux/enforce", "1"), "SELinux"));
  CHECK(contains(cure_with_setting(complaint, "sys/fs/selinux/enforce", "0"), "noexec"));
}

TEST_CASE("a rootless engine without a session is told to linger") {
  CHECK(contains(cure_for("podman", "Error: creating tmpdir: mkdir /run/user/1001: permission denied"),
                 "loginctl enable-linger"));
}

TEST_CASE("an engine's kind comes from its answer, not from its name") {
  const EngineTraits podman =
      EngineTraits::parse(R"({"host": {"security": {"rootless": true, "selinuxEnabled": true}}})");
  CHECK((podman.podman && podman.rootless && podman.selinux));
  const EngineTraits rootless =
      EngineTraits::parse(R"({"SecurityOptions": ["name=seccomp,profile=default", "name=rootless"]})");
  CHECK((!rootless.podman && rootless.rootless && !rootless.selinux));
  const EngineTraits rootful = EngineTraits::parse(R"({"SecurityOptions": ["name=selinux"]})");
  CHECK((!rootful.podman && !rootful.rootless && rootful.selinux));
}

TEST_CASE("a container runs as the user whose files are ours") {
  CHECK(ContainerUser::choose({.rootless = true}, false).user == 0);
  CHECK(ContainerUser::choose({}, true).user == 0);
  CHECK(ContainerUser::choose({}, false).user == ::getuid());
  const std::string options =
      join(container_options({}, {.cwd = "/build"}, {.user = 1234, .group = 99}, false), " ");
  CHECK(contains(options, "--user=1234:99"));
  CHECK(contains(options, "--userns=host"));
  CHECK_FALSE(contains(join(container_options({.rootless = true}, {}, {}, false), " "), "--userns"));
}

TEST_CASE("mounts get the shared label under SELinux, and are not relabelled elsewhere") {
  CHECK(bind_option({.selinux = true}, "/cache/a", "/opt/a", false) == "--volume=/cache/a:/opt/a:ro,z");
  CHECK(bind_option({}, "/cache/a", "/opt/a", false) ==
        "--mount=type=bind,source=/cache/a,target=/opt/a,readonly");
  CHECK(bind_option({}, "/a,b:c", "/tmp", true) == R"(--mount=type=bind,"source=/a,b:c",target=/tmp)");
}

}  // namespace
}  // namespace ww::sandbox
