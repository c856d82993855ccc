#include "steps/image/conda/cross.h"

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/host.h"
#include "core/base/text.h"
#include "steps/image/conda/install.h"
#include "steps/image/conda/part.h"
#include "steps/image/embedded.h"

namespace ww::image {

std::string_view other_uname_program();

namespace {

// Among the tools. It compiles and links the parts of a Rust project that run on the host.
const std::string host_compiler = "libexec/host-gcc";

std::string host_tool(std::string_view name) {
  return fmt::format("{}/bin/{}-conda-linux-gnu-{}", paths::tools, host_architecture(), name);
}

// The loaders of both architectures would read /etc/ld.so.preload, and one would complain of the other's
// library. So the host's loader gets a file of its own, whose name must be as long.
void preload_into_host_programs(store::Tree& root, const std::string& library, const store::Store& store) {
  constexpr std::string_view usual_list = "/etc/ld.so.preload";
  constexpr std::string_view own_list = "/etc/ld.so.forhost";
  static_assert(usual_list.size() == own_list.size());
  const std::string folder = "lib64/" + host_architecture();
  const store::Tree libraries = root.subtree(folder);
  bool found = false;
  for (const auto& [name, entry] : libraries.entries()) {
    if (!name.starts_with("ld-") || !entry.is_file()) continue;
    const std::string loader = store.read_blob(entry.blob.digest);
    found = found || contains(loader, usual_list);
    root.add(fmt::format("{}/{}", folder, name),
             store.put_entry(replace_all(loader, usual_list, own_list), true));
  }
  if (!found) throw Error(Fault::step, "the image's `system` has no loader of glibc's for the host");
  root.add(std::string(own_list.substr(1)), store.put_entry(library + '\n'));
}

// %Config holds what Perl found of the machine when it was built.
void disguise_perl(store::Tree& tools, const std::string& architecture, const store::Store& store) {
  const store::Tree libraries = tools.subtree("lib/perl5");
  for (const auto& [path, entry] : libraries.entries()) {
    if (!entry.is_file() || !matches_any(path, {"*/core_perl/Config.pm", "*/core_perl/Config_heavy.pl"}))
      continue;
    const std::string text =
        replace_all(store.read_blob(entry.blob.digest), host_architecture(), architecture);
    tools.add("lib/perl5/" + path, store.put_entry(text));
  }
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
  const std::string library = paths::shell + "/lib/other-uname.so";
  root.add(library.substr(1), store.put_entry(other_uname_program(), true));
  preload_into_host_programs(root, library, store);
  root.add("usr/bin/arch", store.put_entry(fmt::format("#!/bin/bash\necho {}\n", architecture), true));
}

Environment machine_variables(const std::string& architecture) {
  const std::string triple = architecture + "-unknown-linux-gnu";
  return {{"HOSTTYPE", architecture}, {"MACHTYPE", triple}, {"MAKE_HOST", triple}};
}

void disguise_tools(store::Tree& tools, const std::string& architecture, const store::Store& store) {
  disguise_perl(tools, architecture, store);
  wrap_program(tools, "go", "cross_go.sh", store);
  wrap_program(tools, "bazel", "cross_bazel.sh", store);
  // check_toolchain.sh goes on to it.
  if (tools.find("bin/rustc") == nullptr) return;
  tools.add(wrapped_programs + "/cross-rustc", embedded_script("cross_rustc.sh", store));
  // A step's LIBRARY_PATH leads to the libraries of the image's architecture.
  tools.add(host_compiler,
            store.put_entry(
                fmt::format("#!/bin/bash\nunset LIBRARY_PATH\nexec {} \"$@\"\n", host_tool("gcc")), true));
}

void heed_library_paths(store::Tree& toolchain, const std::string& triple, const store::Store& store) {
  const std::string specs = "share/library-path.specs";
  toolchain.add(specs, store.put_entry("*link:\n+ -rpath-link %:getenv(LD_LIBRARY_PATH :/usr/lib64)\n\n"));
  const std::string wrapper =
      replace_all(embedded_files().at("cross_compiler.sh"), "@SPECS@", paths::toolchain + '/' + specs);
  for (const char* name : {"cc", "gcc", "c++", "g++", "gfortran"}) {
    if (toolchain.find(fmt::format("bin/{}", name)) == nullptr) continue;
    const std::string compiler = fmt::format("{}/bin/{}-{}", paths::toolchain, triple, name);
    toolchain.add(fmt::format("bin/{}", name),
                  store.put_entry(replace_all(wrapper, "@COMPILER@", compiler), true));
  }
}

void add_cross_rust(const std::string& architecture, std::vector<std::string>& tools, Environment& env) {
  const std::string target = architecture + "-unknown-linux-gnu";
  // Older ones do not say which compiler they are for.
  tools.push_back("rust-std-" + target + ">=1.72");
  // Macros, and the build scripts of dependencies, are linked for the host.
  const std::string host = conda_platform(host_architecture());
  for (const char* package :
       {"gcc_impl_{}=14", "binutils_impl_{}", "ld_impl_{}", "libgcc-devel_{}", "sysroot_{}=2.17", "libgcc"})
    tools.push_back(fmt::format(fmt::runtime(package), host));
  const std::string host_gcc = paths::tools + '/' + host_compiler;
  env.merge(
      Environment{{"CARGO_BUILD_TARGET", target},
                  {"CARGO_TARGET_" + to_upper(host_architecture()) + "_UNKNOWN_LINUX_GNU_LINKER", host_gcc},
                  {"HOST_CC", host_gcc},
                  {"HOST_AR", host_tool("ar")},
                  {"TARGET_CC", "gcc"},
                  {"TARGET_CXX", "g++"},
                  {"TARGET_AR", "ar"},
                  {"PKG_CONFIG_ALLOW_CROSS", "1"}});
}

}  // namespace ww::image
