// A Workspace holds the writable folders of one script step on the host, and makes the Command that mounts
// them.
#pragma once

#include "core/base/file_lock.h"
#include "exec/sandbox/executor.h"
#include "exec/script/spec.h"

namespace ww::script {

// The secrets' values on the host. Throws Fault::input if one is not set.
Environment read_secrets(const std::vector<std::string>& names);

// Where the output of `prepare`, or of a wheel's build, has the notes of left_libraries.h.
std::string notes_in_output(const ScriptSpec& spec);

// For a script that wrote over one of our links in /usr. Later steps would not take its file.
[[noreturn]] void refuse_overwriting(const std::string& what);

class Workspace {
 public:
  // Makes a fresh workspace, with private copies of the writable inputs, the helper files and the scripts.
  Workspace(const ScriptSpec& spec, const engine::StepContext& context);
  // The workspace as the step left it when it last failed, if that was with the same key.
  static std::optional<Workspace> reopen(const ScriptSpec& spec, const engine::StepContext& context);

  // The command's `argv` is left for the caller.
  sandbox::Command command() const;
  // Runs "script", "rescue" or "always".
  std::vector<std::string> argv_for(const std::string& script) const;

  bool looked_up_a_host() const;
  // A helper in the sandbox leaves a finding as the file /build/.finding.KIND.SUBJECT, which holds its text.
  engine::Findings findings() const;
  fs::path helper_on_host(const std::string& name) const { return on_host(paths::helpers) / name; }
  store::Tree take_output() const;
  // The output of a script that ran as root. `root` is the system as the script left it.
  store::Tree take_traces(const Digest& root) const;
  // Keeps the workspace for `wheelworks shell`, in place of the step's earlier failure.
  void keep() const;
  static void forget_kept(const engine::StepContext& context);
  const fs::path& folder() const { return folder_; }

 private:
  Workspace(const ScriptSpec& spec, const engine::StepContext& context, fs::path kept);

  void populate() const;
  void keep_libraries(store::Tree& output) const;
  void note_libraries(const store::Tree& made, store::Tree& output) const;
  // The folders of the host in which a script may leave files outside its output.
  std::vector<fs::path> work_folders() const;
  const InputMount* source_mount() const;
  // A second mount of the source, which shows the folder $SOURCE of the first at another path too.
  const InputMount* source_alias() const;
  std::string aliased_folder() const;
  fs::path aliased_on_host() const { return folder_ / "aliased"; }
  fs::path on_host(const std::string& path) const;

  const ScriptSpec& spec_;
  const engine::StepContext& context_;
  std::optional<TempFolder> temporary_;
  fs::path folder_;
  // Tells other runs that a shell is open in the kept workspace.
  std::optional<FileLock> in_use_;
  fs::file_time_type made_ = fs::file_time_type::clock::now();
};

}  // namespace ww::script
