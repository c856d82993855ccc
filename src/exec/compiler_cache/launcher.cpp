#include "exec/compiler_cache/launcher.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/version.h"

namespace ww::compiler_cache {

std::string_view launch_program();

namespace {

bool uses_cache(const Launcher& launcher, const engine::StepContext& context) {
  return !launcher.cache.empty() && context.cache_use != engine::CacheUse::bypass;
}

// ccache only stores: helpers/compiler_cache.h makes the key, which names the image's files by their paths.
std::string ccache_settings(const Launcher& launcher, const engine::StepContext& context) {
  Hasher image;
  image.update(code_version());
  for (const auto& [name, tree] : context.inputs) {
    if (name == launcher.root_input || name == "toolchain" || name == "tools")
      image.update(name + tree.hex());
  }
  return fmt::format(
      "cache_dir = {}/cache/ccache\ntemporary_dir = /dev/shm\nnamespace = {}\nmax_size = 4G\n"
      "direct_mode = false\ninode_cache = false\ncompiler_check = none\ncompiler_type = other\n"
      // The launcher compares contents after compiling. By times, a file that was just generated would seem
      // to change.
      "sloppiness = include_file_mtime,include_file_ctime\n",
      launcher_folder, image.finish().hex());
}

// Under whatever names the tools and a pulled image have them, such as x86_64-linux-gnu-gcc-12.
std::set<std::string> compilers_on_path(const Launcher& launcher, const engine::StepContext& context) {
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
  const store::Tree root = context.input(launcher.root_input);
  for (const std::string& folder : split(launcher.search_path, ':')) {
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

void Launcher::write(const engine::StepContext& context, const fs::path& folder) const {
  for (const char* name : {"bin", "cache", "slots"}) make_folders(folder / name);
  std::set<std::string> replaced = compilers_on_path(*this, context);
  replaced.insert(names.begin(), names.end());
  for (const std::string& name : replaced) write_file(folder / "bin" / name, launch_program(), 0777);
  if (!uses_cache(*this, context)) return;
  write_file(folder / "compile", launch_program(), 0777);
  write_file(folder / "ccache.conf", ccache_settings(*this, context));
}

std::vector<sandbox::Mount> Launcher::mounts(const engine::StepContext& context) const {
  std::vector<sandbox::Mount> all{{.source = slots_folder(context), .target = launcher_folder + "/slots"}};
  if (!uses_cache(*this, context)) return all;
  const std::string name = fmt::format("{}@{}@{}", context.info.recipe, cache, cache_owner);
  const fs::path folder = context.cache_use == engine::CacheUse::refresh
                              ? context.store.run_folder(name)
                              : make_folders(context.store.area("compilations") / name);
  fs::last_write_time(folder, fs::file_time_type::clock::now());
  all.push_back(
      {.source = folder, .target = launcher_folder + "/cache", .writable = true, .is_optional = true});
  return all;
}

}  // namespace ww::compiler_cache
