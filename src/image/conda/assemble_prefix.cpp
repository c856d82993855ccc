// The parts that stay much as conda-forge ships them: Pythons, tools and ready-built libraries.
#include "base/error.h"
#include "image/conda/assemble.h"
#include "image/conda/install.h"
#include "image/embedded.h"

namespace ww::image {
namespace {

using store::Tree;
using store::TreeEntry;

bool wanted_of_python(const Part& part, const std::string& package, const std::string& path) {
  if (package == "python" || package == "cpython") {
    // An extension must not link to libpython, so the official images have none either.
    return !matches_any(path, {"*/libpython*", "compiler_compat/*", "*compiler_compat/ld", "*.orig",
                               "*/_sysconfigdata_*_conda*", "*/idlelib/*", "*/tkinter/*", "*/turtledemo/*",
                               "*/_tkinter.*", "bin/idle*", "bin/python3.1", "lib/python3.1", "*-embed.pc"});
  }
  if (part.names(package)) return true;
  return !is_for_linking(path) && !matches_any(path, {"bin/*", "sbin/*", "share/*", "lib/terminfo",
                                                      "lib/libquadmath*", "lib/libitm*"});
}

}  // namespace

Tree assemble_python(const AssemblyContext& assembly, const Part& part, const Tree& packages,
                     const std::string& prefix, const Digest& root) {
  Tree tree =
      install_packages(assembly, packages, prefix, [&](const std::string& package, const std::string& path) {
        return wanted_of_python(part, package, path);
      });
  if (!standard_library(tree))
    throw Error(Fault::step, "these packages hold no Python", "add `python` and `pip`");
  tree.add("share/zoneinfo", TreeEntry::symlink("/usr/share/zoneinfo"));

  const TempFolder draft = assembly.store.temp_folder();
  assembly.store.copy_tree(tree, draft / "python");
  tree.graft("", assembly.run({.root = assembly.store.checkout(root),
                               .root_digest = root,
                               .architecture = part.architecture,
                               .mounts = {{.source = draft / "python", .target = prefix}},
                               .argv = {prefix + "/bin/python3", "-B", "-c",
                                        std::string(embedded_files().at("finish_python.py"))},
                               .env = {{"PYTHONHASHSEED", "0"}}}));
  return tree;
}

Tree assemble_tools(const AssemblyContext& assembly, const Part& part, const Tree& packages) {
  Tree tree = install_packages(assembly, packages, paths::tools,
                               [&](const std::string& package, const std::string& path) {
                                 if (part.names(package)) return !matches_any(path, {"share/cmake-*/Help/*"});
                                 return !is_for_linking(path) && !path.starts_with("share/terminfo/");
                               });
  if (part.names("ccache")) {
    const fs::path folder = fs::path(paths::ccache_compilers).filename();
    for (const char* name : {"cc", "c++", "gcc", "g++"})
      tree.add(folder / name, TreeEntry::symlink("../bin/ccache"));
  }
  return tree;
}

Tree assemble_git(const AssemblyContext& assembly, const Tree& packages) {
  return install_packages(
      assembly, packages, paths::git, [](const std::string& /*package*/, const std::string& path) {
        return matches_any(path, {"bin/git", "lib/lib*.so.*", "libexec/git-core/git-sh-*",
                                  "libexec/git-core/git-submodule*", "libexec/git-core/git"});
      });
}

Tree assemble_library(const AssemblyContext& assembly, const Tree& packages, const std::string& prefix) {
  Tree tree = install_packages(
      assembly, packages, prefix, [](const std::string& /*package*/, const std::string& path) {
        // The linker would prefer these to the toolchain's, which meet the policy.
        return !matches_any(path, {"lib/libstdc++.so", "lib/libgcc_s.so", "lib/libgcc_s_asneeded.so"});
      });
  drop_debugging(assembly, tree);
  return tree;
}

}  // namespace ww::image
