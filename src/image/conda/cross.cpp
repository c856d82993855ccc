#include "image/conda/cross.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/host.h"
#include "base/text.h"
#include "image/conda/install.h"
#include "image/conda/part.h"

namespace ww::image {
namespace {

store::TreeEntry script_entry(const std::string& body, const store::Store& store) {
  return store::TreeEntry::file(store.put_bytes("#!/bin/bash\n" + body), true);
}

std::string linker_variable(const std::string& architecture) {
  std::string name = fmt::format("cargo_target_{}_unknown_linux_gnu_linker", architecture);
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return name;
}

}  // namespace

// glibc's loader looks first in a subfolder named after its processor, and passes over libraries for another.
void add_host_libraries(store::Tree& root, const store::Tree& host_system) {
  const std::string folder = host_architecture();
  for (const auto& [path, entry] : host_system.entries()) {
    const fs::path file(path);
    const std::string name = file.filename();
    if (entry.is_folder() || !contains(name, ".so") ||
        !matches_any(file.parent_path().string(), {"*-gnu/sysroot/lib64", "lib"}))
      continue;
    root.add(fmt::format("lib64/{}/{}", folder, name), entry);
    if (name.starts_with("ld-linux"))
      root.add("lib64/" + name, store::TreeEntry::symlink(folder + '/' + name));
  }
}

void disguise_machine(store::Tree& root, const std::string& architecture, const store::Store& store) {
  root.add("usr/bin/uname",
           script_entry(fmt::format(R"(answer=$({}/bin/uname "$@") && echo "${{answer//{}/{}}}")"
                                    "\n",
                                    paths::shell, host_architecture(), architecture),
                        store));
  root.add("usr/bin/arch", script_entry(fmt::format("echo {}\n", architecture), store));
}

void heed_library_paths(store::Tree& toolchain, const std::string& triple, const store::Store& store) {
  const std::string specs = "share/library-path.specs";
  toolchain.add(specs, store::TreeEntry::file(store.put_bytes(
                           "*link:\n+ -rpath-link %:getenv(LD_LIBRARY_PATH :/usr/lib64)\n\n")));
  for (const char* name : {"cc", "gcc", "c++", "g++", "gfortran"}) {
    if (toolchain.find(fmt::format("bin/{}", name)) == nullptr) continue;
    toolchain.add(fmt::format("bin/{}", name),
                  script_entry(fmt::format(R"sh(IFS=: read -ra folders <<<"$LIBRARY_PATH"
for folder in "${{folders[@]}}"; do [[ ! $folder ]] || set -- "$@" "-B$folder/"; done
LD_LIBRARY_PATH=${{LD_LIBRARY_PATH:-/lib64}} exec {0}/bin/{1}-{2} "$@" -specs={0}/{3}
)sh",
                                           paths::toolchain, triple, name, specs),
                               store));
  }
}

void add_cross_rust(const std::string& architecture, std::vector<std::string>& tools, Environment& env) {
  const std::string target = architecture + "-unknown-linux-gnu";
  // Older ones do not say which compiler they are for.
  tools.push_back("rust-std-" + target + ">=1.72");
  // Build scripts and macros are linked for the host.
  const std::string host = conda_platform(host_architecture());
  for (const char* package :
       {"gcc_impl_{}=14", "binutils_impl_{}", "ld_impl_{}", "libgcc-devel_{}", "sysroot_{}=2.17", "libgcc"})
    tools.push_back(fmt::format(fmt::runtime(package), host));
  const std::string host_tool = fmt::format("{}/bin/{}-conda-linux-gnu-", paths::tools, host_architecture());
  env.merge(Environment{{"CARGO_BUILD_TARGET", target},
                        {linker_variable(host_architecture()), host_tool + "gcc"},
                        {"HOST_CC", host_tool + "gcc"},
                        {"HOST_AR", host_tool + "ar"},
                        {"TARGET_CC", "gcc"},
                        {"TARGET_CXX", "g++"},
                        {"TARGET_AR", "ar"},
                        {"PKG_CONFIG_ALLOW_CROSS", "1"}});
}

}  // namespace ww::image
