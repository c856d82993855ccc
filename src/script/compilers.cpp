#include "script/compilers.h"

#include <fmt/core.h>

#include <algorithm>

#include <fcntl.h>
#include "base/text.h"
#include "script/embedded.h"

namespace ww::script {

std::string_view launch_program();
std::string_view watch_crates_program();

namespace {

bool uses_cache(const ScriptSpec& spec, const engine::StepContext& context) {
  return !spec.compiler_cache.empty() && context.cache_use != engine::CacheUse::bypass;
}

template <class Predicate>
std::string digest_of_inputs(const engine::StepContext& context, Predicate&& is_wanted) {
  Hasher all;
  for (const auto& [name, tree] : context.inputs) {
    if (is_wanted(name)) all.update(name + tree.hex());
  }
  return all.finish().hex();
}

// lookups.inc turns its direct mode on where that is exact. Its inode cache goes by times.
// It writes each preprocessed file out, which need not reach a disk.
// The image's headers are read-only and in the namespace, so it need not read them for each hit.
std::string ccache_settings(const engine::StepContext& context) {
  const auto holds_compiler = [](const std::string& name) {
    return name == root_input || name == "toolchain" || name == "tools";
  };
  return fmt::format(
      "cache_dir = {0}/cache/ccache\ntemporary_dir = /dev/shm\nnamespace = {1}\n"
      "direct_mode = false\ninode_cache = false\nmax_size = 4G\n"
      "ignore_headers_in_manifest = /usr:/opt/toolchain\n"
      "prefix_command = {0}/in-slot\nprefix_command_cpp = {0}/preprocess\n",
      paths::compilers, digest_of_inputs(context, holds_compiler));
}

fs::path slots_folder(const engine::StepContext& context) {
  // What a heavy C++ file takes. launch.c also holds back while memory is short.
  constexpr std::uint64_t memory_of_a_compiler = std::uint64_t{1536} << 20U;
  const std::uint64_t count = std::clamp<std::uint64_t>(context.budget.memory / memory_of_a_compiler, 1,
                                                        std::max(context.budget.cpus, context.jobs));
  const fs::path folder = context.store.run_folder("slots");
  for (std::uint64_t slot = 0; slot < count; ++slot)
    File(folder / fmt::format("{:04}", slot), O_RDONLY | O_CREAT, 0644).close();
  return folder;
}

}  // namespace

void write_launcher(const ScriptSpec& spec, const engine::StepContext& context, const fs::path& folder) {
  for (const char* name : {"bin", "cache", "slots"}) make_folders(folder / name);
  write_file(folder / "launch", launch_program(), 0777);
  for (const char* name : {"preprocess", "in-slot", "take-turn"}) fs::create_symlink("launch", folder / name);
  for (const std::string& name : spec.compilers) fs::create_symlink("../launch", folder / "bin" / name);
  const bool has_rust = std::ranges::count(spec.compilers, "rustc") > 0;
  if (has_rust) write_file(folder / "bin/cargo", embedded_files().at("cargo.sh"), 0777);
  if (!uses_cache(spec, context)) return;
  write_file(folder / "ccache.conf", ccache_settings(context));
  if (!has_rust) return;
  write_file(folder / "watch-crates", watch_crates_program(), 0777);
  const auto serves_crates = [](const std::string& name) {
    return name != source_input && name != "earlier wheels" && name != "bytecode" &&
           !contains(name, "python");
  };
  write_file(folder / "cargo-key", digest_of_inputs(context, serves_crates));
}

std::vector<sandbox::Mount> compiler_mounts(const ScriptSpec& spec, const engine::StepContext& context) {
  std::vector<sandbox::Mount> mounts{
      {.source = slots_folder(context), .target = paths::compilers + "/slots"}};
  if (!uses_cache(spec, context)) return mounts;
  const std::string name =
      fmt::format("{}@{}@{}", context.info.recipe, spec.compiler_cache, spec.cache_owner);
  const fs::path folder = context.cache_use == engine::CacheUse::refresh
                              ? context.store.run_folder(name)
                              : make_folders(context.store.area("compilations") / name);
  fs::last_write_time(folder, fs::file_time_type::clock::now());
  mounts.push_back(
      {.source = folder, .target = paths::compilers + "/cache", .writable = true, .is_optional = true});
  return mounts;
}

}  // namespace ww::script
