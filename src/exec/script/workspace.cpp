#include "exec/script/workspace.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/base/lines.h"
#include "core/base/log.h"
#include "core/base/ownership.h"
#include "core/base/text.h"
#include "core/base/variables.h"
#include "exec/compiler_cache/launcher.h"
#include "exec/planner/trees.h"
#include "exec/sandbox/emulation.h"
#include "exec/sandbox/root_layout.h"
#include "exec/script/left_libraries.h"
#include "exec/script/trace_times.h"
#include "formats/wheel/linked_code.h"
#include "formats/wheel/package_notes.h"

namespace ww::script {
namespace {

constexpr const char* key_file = "key";

fs::path kept_folder(const engine::StepContext& context) {
  return context.store.layout().areas() / "failed" / Digest::of(context.info.name).short_hex();
}

fs::path make_open_folder(const fs::path& path) {
  fs::permissions(make_folders(path), static_cast<fs::perms>(0755));
  return path;
}

compiler_cache::Launcher launcher_of(const ScriptSpec& spec) {
  return {.root_input = root_input,
          .search_path = spec.env.at("PATH"),
          // A script that runs as root may install a compiler if it finds none.
          .names = spec.as_root ? std::vector<std::string>{} : spec.compilers,
          .cache = spec.compiler_cache,
          .cache_owner = spec.cache_owner};
}

Environment environment_for(const ScriptSpec& spec, unsigned jobs) {
  Environment own = spec.env;
  for (const char* name : {"JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", "CARGO_BUILD_JOBS", "MAX_JOBS"}) {
    own.try_emplace(name, std::to_string(jobs));
  }
  Environment all = own;
  for (const auto& [name, value] : spec.recipe_env) all[name] = expand_variables(value, own);
  return all;
}

fs::path lasting_cache(const engine::StepContext& context, const std::string& owner,
                       const std::string& name) {
  const fs::path folder =
      make_folders(context.store.area("caches") / fmt::format("{}@{}@{}", context.info.recipe, name, owner));
  fs::last_write_time(folder, fs::file_time_type::clock::now());
  return folder;
}

// Folders that already stood there are dropped too; Tree::add brings back those that new files need.
store::Tree changes_since(const store::Tree& before, const store::Tree& after) {
  store::Tree changes;
  for (const auto& [path, entry] : after.entries()) {
    const store::TreeEntry* old = before.find(path);
    if (old == nullptr || *old != entry) changes.add(path, entry);
  }
  return changes;
}

// git rewrites its index whenever it looks, and source/helpers/ready_git.sh leaves files of its own. So a
// .git stays as it was, unless the script committed, tagged, switched branches, or changed a setting or the
// index.
void forget_idle_git_writes(const store::Tree& before, store::Tree& after) {
  const auto state = [](const store::Tree& tree, const std::string& dot_git) {
    store::Tree part = tree.subtree(dot_git);
    part.erase("refs/replace");
    std::map<std::string, Digest> files;
    for (const auto& [path, entry] : part.entries()) {
      if (entry.is_file() && (path.starts_with("refs/") || path == "HEAD" || path == "packed-refs" ||
                              path == "config" || path == "wheelworks-edited"))
        files[path] = entry.blob.digest;
    }
    return files;
  };
  for (const auto& [path, entry] : before.entries()) {
    if (!entry.is_folder() || (path != ".git" && !path.ends_with("/.git"))) continue;
    if (state(before, path) != state(after, path) || after.find(path) == nullptr) continue;
    after.erase(path);
    after.graft(path, before.subtree(path));
  }
}

}  // namespace

std::string notes_in_output(const ScriptSpec& spec) {
  return spec.as_root ? traces::root + wheel::built_notes_folder + "/prepare"
                      : left_folder + wheel::built_notes_folder + "/build";
}

void refuse_overwriting(const std::string& what) {
  throw Error(Fault::step, "the script wrote over " + what + ", and the build would not use its file",
              "install it below /usr/local");
}

Environment read_secrets(const std::vector<std::string>& names) {
  Environment secrets;
  for (const std::string& name : names) {
    const std::optional<std::string> value = host_variable(name);
    if (!value) {
      throw Error(Fault::input, fmt::format("the secret {} is not set", name),
                  fmt::format("export {} in the environment that runs wheelworks", name));
    }
    secrets[name] = *value;
  }
  return secrets;
}

Workspace::Workspace(const ScriptSpec& spec, const engine::StepContext& context)
    : spec_(spec), context_(context), temporary_(context.store.temp_folder()), folder_(temporary_->path()) {
  populate();
}

Workspace::Workspace(const ScriptSpec& spec, const engine::StepContext& context, fs::path kept)
    : spec_(spec),
      context_(context),
      folder_(std::move(kept)),
      in_use_(FileLock::acquire(folder_ / key_file, FileLock::Mode::shared, context.cancel)) {}

std::optional<Workspace> Workspace::reopen(const ScriptSpec& spec, const engine::StepContext& context) {
  const fs::path kept = kept_folder(context);
  if (read_file_if_present(kept / key_file) != context.key.hex()) return std::nullopt;
  return Workspace(spec, context, kept);
}

fs::path Workspace::on_host(const std::string& path) const {
  return folder_ / fs::path(path).relative_path();
}

const InputMount* Workspace::source_mount() const {
  const auto found = std::ranges::find(spec_.mounts, source_input, &InputMount::input);
  return found == spec_.mounts.end() ? nullptr : &*found;
}

const InputMount* Workspace::source_alias() const {
  const auto found = std::ranges::find_if(spec_.mounts, [&](const InputMount& mount) {
    return mount.input == source_input && &mount != source_mount();
  });
  return found == spec_.mounts.end() ? nullptr : &*found;
}

std::string Workspace::aliased_folder() const {
  return spec_.env.at("SOURCE").substr(source_mount()->target.size() + 1);
}

// Everything is written now. Once a script has run, any path in here may be a symlink to the host's files.
void Workspace::populate() const {
  std::vector<std::string> folders{"/tmp",      paths::work,    paths::in, paths::out,  paths::prefix,
                                   paths::home, paths::helpers, spec_.cwd, spec_.output};
  for (const InputMount& mount : spec_.mounts) {
    if (!mount.writable && mount.target.starts_with(paths::work + "/")) folders.push_back(mount.target);
  }
  for (const std::string& name : spec_.caches) folders.push_back(fmt::format("{}/{}", paths::caches, name));
  if (const InputMount* source = source_mount();
      source != nullptr && spec_.cwd.starts_with(source->target + '/'))
    planner::require_subdir(context_.input(source_input), spec_.cwd.substr(source->target.size() + 1));
  for (const std::string& path : folders) make_open_folder(on_host(path));

  for (const InputMount& mount : spec_.mounts) {
    if (!mount.writable) continue;
    store::Tree files = &mount == source_alias() ? store::Tree() : context_.input(mount.input);
    if (&mount == source_mount() && source_alias() != nullptr) {
      // The aliased folder lies apart, where no script can put a symlink in its place before it is mounted
      // again.
      context_.store.copy_tree(files.subtree(aliased_folder()), aliased_on_host());
      files.erase(aliased_folder());
      files.add(aliased_folder(), store::TreeEntry::folder());
    }
    context_.store.copy_tree(files, on_host(mount.target));
  }
  if (!spec_.compilers.empty()) launcher_of(spec_).write(context_, on_host(compiler_cache::launcher_folder));
  std::map<std::string, std::string> files = spec_.helper_files;
  files["script"] = spec_.script;
  if (!spec_.rescue.empty()) files["rescue"] = spec_.rescue;
  if (!spec_.always.empty()) files["always"] = spec_.always;
  for (const auto& [name, content] : files) {
    const fs::path path = on_host(paths::helpers) / name;
    if (contains(name, "/")) make_folders(path.parent_path());
    write_file(path, content, content.starts_with("#!") ? 0777 : 0666);
  }
}

sandbox::Command Workspace::command() const {
  const Digest& root = context_.inputs.at(root_input);
  sandbox::Command command{
      .root = context_.store.checkout(root),
      .root_digest = root,
      .architecture = spec_.emulated.empty() ? spec_.architecture : spec_.emulated,
      .cwd = spec_.cwd,
      .env = environment_for(
          spec_, spec_.compilers.empty() || !context_.is_elastic ? context_.jobs : context_.budget.cpus),
      .secrets = read_secrets(spec_.secrets),
      .network = spec_.network == recipe::Network::host};
  for (const auto& [name, value] : spec_.recipe_env) command.chosen_variables.insert(name);
  for (const std::string& path : {paths::work, std::string("/tmp")}) {
    command.mounts.push_back({.source = on_host(path), .target = path, .writable = true});
  }
  if (const InputMount* source = source_mount(); source != nullptr && source->target == paths::project)
    command.mounts.push_back({.source = on_host(paths::project), .target = paths::project, .writable = true});
  if (const InputMount* alias = source_alias()) {
    for (const std::string& target : {alias->target, spec_.env.at("SOURCE")})
      command.mounts.push_back({.source = aliased_on_host(), .target = target, .writable = true});
  }
  for (const InputMount& mount : spec_.mounts) {
    if (mount.writable) continue;
    // These change with each edit, so a lasting copy would never be used again.
    const bool is_passing = mount.input == source_input || mount.input == "wheels" || mount.input == "build";
    const Digest& tree = context_.inputs.at(mount.input);
    command.mounts.push_back(
        {.source = is_passing ? context_.store.checkout_for_run(tree) : context_.store.checkout(tree),
         .target = mount.target});
  }
  if (!spec_.compilers.empty())
    std::ranges::move(launcher_of(spec_).mounts(context_), std::back_inserter(command.mounts));
  // `verify` must not see what the lasting caches hold, so the workspace's own empty folders take their
  // place.
  if (context_.cache_use == engine::CacheUse::bypass) return command;
  for (const std::string& name : spec_.caches) {
    command.mounts.push_back({.source = lasting_cache(context_, spec_.cache_owner, name),
                              .target = fmt::format("{}/{}", paths::caches, name),
                              .writable = true});
  }
  return command;
}

std::vector<std::string> Workspace::argv_for(const std::string& script) const {
  std::vector<std::string> argv = sandbox::personality_prefix(spec_.architecture);
  argv.insert(argv.end(), {"bash", "-e", "-o", "pipefail", paths::helpers + "/" + script});
  return argv;
}

bool Workspace::looked_up_a_host() const {
  return fs::exists(fs::symlink_status(on_host(sandbox::lookup_mark)));
}

engine::Findings Workspace::findings() const {
  constexpr std::string_view prefix = ".finding.";
  engine::Findings found;
  for (const std::string& name : list_folder(on_host(paths::work))) {
    if (!name.starts_with(prefix)) continue;
    const auto parts = split_once(std::string_view(name).substr(prefix.size()), ".");
    const std::string text = head_of(on_host(paths::work) / name);
    if (parts) found.push_back({std::string(parts->first), std::string(parts->second), first_line(text)});
  }
  return found;
}

void Workspace::keep_libraries(store::Tree& output) const {
  const sandbox::Command seen = command();
  wheel::LibraryView view{.mounts = {{.host = seen.root, .path = "/"}}};
  for (const sandbox::Mount& mount : seen.mounts)
    view.mounts.push_back({.host = mount.source, .path = mount.target});
  // A repair has the recipe's libraries from their own steps, which say where they came from.
  std::erase_if(view.mounts, [](const wheel::Mount& mount) { return mount.path == paths::prefix; });
  keep_left_libraries(output, std::move(view), {paths::work, paths::project, "/tmp"}, spec_.cwd,
                      context_.store);
  store::Tree left = output.subtree(left_folder);
  left.erase(wheel::built_notes_folder.substr(1));
  if (std::ranges::any_of(left.entries(), [](const auto& each) { return each.second.is_file(); }))
    note_libraries(left, output);
}

std::vector<fs::path> Workspace::work_folders() const {
  std::vector<fs::path> folders{on_host("/tmp"), on_host(paths::home), aliased_on_host()};
  if (const InputMount* source = source_mount()) folders.push_back(on_host(source->target));
  return folders;
}

void Workspace::note_libraries(const store::Tree& made, store::Tree& output) const {
  const bool is_aliased = source_alias() != nullptr && spec_.cwd.starts_with(spec_.env.at("SOURCE"));
  const fs::path project =
      is_aliased ? fs::path(aliased_on_host().native() + spec_.cwd.substr(spec_.env.at("SOURCE").size()))
                 : on_host(spec_.cwd);
  if (const store::Tree notes = note_built_libraries(made, work_folders(), project, context_.store);
      !notes.empty())
    output.graft(notes_in_output(spec_), notes);
}

store::Tree Workspace::take_traces(const Digest& root) const {
  const store::Store& store = context_.store;
  store::Tree system = store.read_tree(root);
  sandbox::prepare_root(system, store);
  store::Tree left;
  for (const std::string& part : {traces::root, traces::tmp, traces::home, traces::source})
    left.add(part, store::TreeEntry::folder());
  const store::Tree original = context_.input(root_input);
  wheel::mark_static_libraries(system, "", store, original);
  const store::Tree installed = changes_since(original, system);
  for (const auto& [path, entry] : installed.entries()) {
    const store::TreeEntry* old = original.find(path);
    if (old != nullptr && entry.is_file() && old->target.starts_with(paths::prefix))
      refuse_overwriting("/" + path + " of a ready-built library");
  }
  left.graft(traces::root, system);
  left.graft(traces::root, date_after_source(installed));
  note_libraries(installed, left);
  const InputMount* source = source_mount();
  const TraceTimes times(work_folders(), made_);
  const auto take = [&](const fs::path& folder) { return times.dated(store.ingest_folder(folder), folder); };
  const auto marked = [&](store::Tree tree, const std::string& folder, const store::Tree& before = {}) {
    wheel::mark_static_libraries(tree, folder, store, before);
    return tree;
  };
  left.graft(traces::tmp, marked(take(on_host("/tmp")), "/tmp"));
  left.erase(sandbox::lookup_mark.substr(1));
  left.graft(traces::home, marked(take(on_host(paths::home)), paths::home));
  std::string removed;
  if (source != nullptr) {
    const store::Tree before = context_.input(source_input);
    store::Tree after = take(on_host(source->target));
    if (source_alias() != nullptr) {
      after.erase(aliased_folder());
      after.graft(aliased_folder(), take(aliased_on_host()));
    }
    forget_idle_git_writes(before, after);
    left.graft(traces::source, marked(changes_since(before, after), source->target, before));
    for (const auto& [path, entry] : before.entries()) {
      if (after.find(path) == nullptr) removed += path + '\0';
    }
  }
  left.add(traces::removed, store.put_entry(removed));
  return left;
}

store::Tree Workspace::take_output() const {
  store::Tree output = context_.store.ingest_folder(on_host(spec_.output));
  if (spec_.keeps_libraries) keep_libraries(output);
  for (const InputMount& mount : spec_.mounts) {
    if (spec_.output_changes_only && mount.target == spec_.output)
      output = changes_since(context_.input(mount.input), output);
  }
  if (spec_.output == paths::prefix) wheel::mark_static_libraries(output, paths::prefix, context_.store);
  return output;
}

void Workspace::keep() const {
  // The step's own failure is the one to report.
  try_or_log([&] {
    write_file(folder_ / key_file, context_.key.hex());
    forget_kept(context_);
    make_folders(kept_folder(context_).parent_path());
    fs::rename(folder_, kept_folder(context_));
  });
}

void Workspace::forget_kept(const engine::StepContext& context) {
  // The folder is removed by a rename, because another run may be doing the same.
  try_or_log([&] {
    const fs::path kept = kept_folder(context);
    if (!fs::exists(kept)) return;
    if (const auto unused = FileLock::try_acquire(kept / key_file, FileLock::Mode::exclusive)) {
      fs::rename(kept, context.store.temp_folder() / "discarded");
    } else {
      // An open shell's mounts follow the folder to its new name. It goes when the cache is trimmed.
      fs::rename(kept, kept.parent_path() / unique_name());
    }
  });
}

}  // namespace ww::script
