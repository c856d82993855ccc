#include "exec/script/debugging.h"

#include <fmt/core.h>

#include "exec/script/embedded.h"

namespace ww::script {
namespace {

constexpr const char* handler_folder = "/build/crash-handler";

// Such a step's shell is a program of the host's architecture, and cannot load the handler.
bool has_two_architectures(const ScriptSpec& spec) {
  return !spec.emulated.empty() && spec.emulated != spec.architecture;
}

}  // namespace

// This wraps the compilers instead of setting CFLAGS, which would displace a backend's own flags and yield to
// a project's -g0 or `strip`.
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
  for (const char* name : {"crash_stack.c", "build_crash_handler.sh"})
    spec.helper_files[name] = embedded_files().at(name);
  spec.script = paths::helpers + "/build_crash_handler.sh";
  if (has_two_architectures(spec)) spec.script += " -DPRELOADED_BY_QEMU";
}

void use_crash_handler(ScriptSpec& test, const std::string& wheels_folder,
                       const std::optional<std::string>& tools_folder) {
  test.mounts.push_back({.input = crash_handler_input, .target = handler_folder});
  test.helper_files["use_crash_handler.sh"] = embedded_files().at("use_crash_handler.sh");
  std::string arguments = has_two_architectures(test) ? "qemu" : "native";
  if (tools_folder) {
    test.helper_files["add_lines.sh"] = embedded_files().at("add_lines.sh");
    arguments += fmt::format(" {} {}", wheels_folder, *tools_folder);
  }
  // The command goes on the script's first line, so that the shell's messages keep their line numbers.
  test.script.insert(0, fmt::format("source {}/use_crash_handler.sh {}; ", paths::helpers, arguments));
}

}  // namespace ww::script
