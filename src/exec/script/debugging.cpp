#include "exec/script/debugging.h"

#include <fmt/core.h>

#include "exec/script/embedded.h"

namespace ww::script {
namespace {

constexpr const char* handler_folder = "/build/crash-handler";
constexpr const char* stack_file = "/tmp/.native-stack";

// Its shell is the host's, and cannot load the handler.
bool has_two_architectures(const ScriptSpec& spec) {
  return !spec.emulated.empty() && spec.emulated != spec.architecture;
}

}  // namespace

// Not through CFLAGS, which would displace a backend's own flags and yield to a project's -g0 or `strip`.
void compile_for_debugging(ScriptStep& build) {
  std::vector<std::string> programs = build.spec.compilers;
  std::erase(programs, "rustc");
  programs.emplace_back("strip");
  for (const std::string& name : programs)
    build.spec.helper_files["debugging/" + name] = embedded_files().at("keep_debugging.sh");
  build.prepend_to("PATH", paths::helpers + "/debugging");
  build.spec.env["CARGO_PROFILE_RELEASE_DEBUG"] = "true";
  build.spec.env["CARGO_PROFILE_RELEASE_STRIP"] = "none";
}

void build_crash_handler(ScriptSpec& spec) {
  spec.helper_files["crash_stack.c"] = embedded_files().at("crash_stack.c");
  // With its own hidden unwinder it loads no library that the wheel under test might then lean on.
  // One that the image's programs cannot load would fail every test.
  spec.script = fmt::format(
      "${{CC:-gcc}} -std=gnu99 -O1 -shared -fPIC -static-libgcc -Wl,-z,now,--exclude-libs,ALL {3}\\\n"
      "  '-DSTACK_FILE=\"{0}\"' -o {1}/crash_stack.so {2}/crash_stack.c &&\n"
      "  LD_PRELOAD={1}/crash_stack.so env true ||\n"
      "  {{ rm -f {1}/*; echo 'tests in this image will crash without a native stack'; }}\n",
      stack_file, paths::out, paths::helpers, has_two_architectures(spec) ? "-DPRELOADED_BY_QEMU " : "");
}

void use_crash_handler(ScriptSpec& test, const std::string& wheels_folder,
                       const std::optional<std::string>& tools_folder) {
  test.mounts.push_back({.input = crash_handler_input, .target = handler_folder});
  std::string show = fmt::format("echo \"$(<{})\"", stack_file);
  if (tools_folder) {
    test.helper_files["add_lines.sh"] = embedded_files().at("add_lines.sh");
    show = fmt::format("PATH=$PATH:{} {}/add_lines.sh {} <{}", *tools_folder, paths::helpers, wheels_folder,
                       stack_file);
  }
  // On the script's first line, so that the shell's messages keep their line numbers.
  test.script.insert(
      0, fmt::format(
             "[ ! -f {0}/crash_stack.so ] || export {1}\"${{LD_PRELOAD:+$LD_PRELOAD:}}{0}/crash_stack.so\"; "
             "trap '[ ! -f {2} ] || {3}' EXIT; ",
             handler_folder,
             has_two_architectures(test) ? "QEMU_SET_ENV=LD_PRELOAD=" : "LD_PRELOAD=", stack_file, show));
}

}  // namespace ww::script
