#include "exec/script/compilers.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include <fcntl.h>
#include "core/base/text.h"
#include "core/base/version.h"

namespace ww::script {

std::string_view launch_program();

namespace {

bool uses_cache(const ScriptSpec& spec, const engine::StepContext& context) {
  return !spec.compiler_cache.empty() && context.cache_use != engine::CacheUse::bypass;
}

// ccache only stores: helpers/compiler_cache.inc makes the key, which names the image's files by their paths.
std::string ccache_settings(const engine::StepContext& context) {
  Hasher image;
  image.update(code_version());
  for (const auto& [name, tree] : context.inputs) {
    if (name == root_input || name == "toolchain" || name == "tools") image.update(name + tree.hex());
  }
  return fmt::format(
      "cache_dir = {}/cache/ccache\ntemporary_dir = /dev/shm\nnamespace = {}\nmax_size = 4G\n"
      "direct_mode = false\ninode_cache = false\ncompiler_check = none\ncompiler_type = other\n"
      // The launcher compares contents after compiling. By times, a file that was just generated would seem
      // to change.
      "sloppiness = include_file_mtime,include_file_ctime\n",
      paths::compilers, image.finish().hex());
}

// Under whatever names the tools and a pulled image have them, such as x86_64-linux-gnu-gcc-12.
std::set<std::string> compilers_on_path(const ScriptSpec& spec, const engine::StepContext& context) {
  static const RE2 compiler(
      R"((\w+(-\w+){1,3}-)?(cc|c\+\+|gcc|g\+\+|gfortran|clang|clang\+\+|icp?[cx])(-[\d.]+)?)");
  std::set<std::string> names;
  const auto take_from = [&](const store::Tree& tree, const std::string& folder) {
    const store::Tree programs = tree.subtree(folder);
    for (const auto& [name, entry] : programs.entries()) {
      if (RE2::FullMatch(name, compiler)) names.insert(name);
    }
  };
  if (context.inputs.contains("tools")) take_from(context.input("tools"), "bin");
  if (context.inputs.contains("toolchain")) return names;
  const store::Tree root = context.input(root_input);
  for (const std::string& folder : split(spec.env.at("PATH"), ':')) {
    if (folder.starts_with('/') && folder.size() > 1) take_from(root, folder.substr(1));
  }
  return names;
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
  std::set<std::string> names = compilers_on_path(spec, context);
  // A script that runs as root may install a compiler if it finds none.
  if (!spec.as_root) names.insert(spec.compilers.begin(), spec.compilers.end());
  for (const std::string& name : names) write_file(folder / "bin" / name, launch_program(), 0777);
  if (!uses_cache(spec, context)) return;
  write_file(folder / "compile", launch_program(), 0777);
  write_file(folder / "ccache.conf", ccache_settings(context));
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
