#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "exec/script/processor_marks.h"
#include "formats/wheel/linked_code.h"
#include "steps/image/conda/assemble.h"
#include "steps/image/conda/cross.h"
#include "steps/image/conda/install.h"
#include "steps/image/embedded.h"

namespace ww::image {
namespace {

using store::Tree;
using store::TreeEntry;

// Libraries that a build may link to and repair then bundles.
bool is_runtime_library(const std::string& path) {
  return matches_any(path, {"lib/libgomp.so*", "lib/libatomic.so*", "lib/libquadmath.so*", "lib/libitm.so*",
                            "lib/libgfortran.so*", "lib/lib*san.so*"});
}

bool wanted_of_toolchain(const std::string& /*package*/, const std::string& path) {
  if (is_runtime_library(path)) return true;
  // The toolchain's shared C++ library is newer than any policy allows: see cxx_runtime.cpp.
  return !is_for_linking(path) &&
         !matches_any(path, {"lib/gcc/*/libstdc++.so*", "lib/gcc/*/libgcc_s.so*", "lib/gcc/*/lib*san.a",
                             "lib/gcc/*/plugin/*", "*/install-tools/*", "*/cc1obj*", "*libcc1.*",
                             "*/sysroot/*", "bin/*zstd*", "bin/*.cfg", "*/ldscripts/*", "share/*"});
}

void mend_specs(Tree& tree, const std::string& path, const store::Store& store) {
  std::string specs = store.read_blob(tree.find(path)->blob.digest);
  specs = replace_all(specs, "%include_noerr <conda.specs>", "");
  specs = replace_all(specs, fmt::format("-rpath {}/lib", paths::toolchain), "");
  // An exported copy of the C++ runtime would be mixed up with the system's, in a process that loads both.
  specs =
      fmt::format("{}\n\n*link:\n+ {} -rpath-link {}\n\n", trim(specs),
                  "--exclude-libs libstdc++_nonshared.a:libstdc++.a:libstdc++fs.a:libstdc++exp.a:libsupc++.a",
                  paths::toolchain_runtime);
  // The static part of the C++ runtime calls dladdr and dlvsym, which old glibcs keep in a library of its
  // own.
  specs += "*lib:\n+ --push-state --as-needed -ldl --pop-state\n\n";
  specs += fmt::format("%include_noerr <{}>\n\n", script::paths::processor_specs);
  tree.add(path, store.put_entry(specs));
}

void add_short_names(Tree& tree, const std::string& triple) {
  const Tree programs = tree.subtree("bin");
  for (const auto& [name, entry] : programs.entries()) {
    if (name.starts_with(triple + '-'))
      tree.add("bin/" + name.substr(triple.size() + 1), TreeEntry::symlink(name));
  }
}

void add_runtime_folder(Tree& tree, const fs::path& from) {
  const fs::path folder = fs::path(paths::toolchain_runtime).filename();
  tree.add(folder, TreeEntry::folder());
  const Tree libraries = tree.subtree(from);
  for (const auto& [name, entry] : libraries.entries()) {
    if (is_runtime_library("lib/" + name) && !name.ends_with(".so")) {
      tree.add(folder / name, TreeEntry::symlink(".." / from / name));
    }
  }
}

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

// clang takes its headers, start files and C++ runtime from the image's gcc, and links as gcc does.
void point_clang_at_gcc(Tree& tools, const std::string& architecture, const store::Store& store) {
  const Tree programs = tools.subtree("bin");
  for (const auto& [name, entry] : programs.entries()) {
    if (name.ends_with(".cfg")) tools.erase("bin/" + name);
  }
  const TreeEntry settings = store.put_entry(fmt::format(
      "--sysroot=/ --gcc-toolchain={0} --gcc-triple={1}-conda-linux-gnu --target={1}-conda-linux-gnu\n"
      "$-Wl,--exclude-libs,libstdc++_nonshared.a,-rpath-link,{2},--push-state,--as-needed,-ldl,--pop-state\n",
      paths::toolchain, architecture, paths::toolchain_runtime));
  for (const char* name : {"bin/clang.cfg", "bin/clang++.cfg", "bin/clang-cpp.cfg"})
    tools.add(name, settings);
  if (tools.find("bin/clang++") == nullptr) tools.add("bin/clang++", TreeEntry::symlink("clang"));
}

// The newer part of the C++ runtime counts as the archive that it was taken from, whose package is known.
void mark_toolchain(Tree& tree, const fs::path& compiler, const store::Store& store) {
  const std::string whole = compiler / "libstdc++.a";
  const std::string newer = compiler / "libstdc++_nonshared.a";
  const std::string accessors = compiler / "libstdc++_accessors.a";
  Tree derived;
  Tree renamed;
  if (const TreeEntry* entry = tree.find(newer)) {
    derived.add(newer, *entry);
    derived.add(accessors, *tree.find(accessors));
    renamed.add(whole, *entry);
  }
  wheel::mark_static_libraries(tree, paths::toolchain, store, derived);
  wheel::mark_static_libraries(renamed, paths::toolchain, store);
  if (const TreeEntry* entry = renamed.find(whole)) tree.add(newer, *entry);
}

}  // namespace

Tree assemble_toolchain(const AssemblyContext& assembly, const Tree& packages, const TargetSystem& system) {
  Tree tree = install_packages(assembly, packages, paths::toolchain, wanted_of_toolchain);
  const fs::path compiler = compiler_folder(tree);
  const std::string triple = compiler.parent_path().filename();
  mend_specs(tree, compiler / "specs", assembly.store);
  // Arithmetic helpers come from the archive, since their shared versions may be too new. The unwinder stays
  // the system's: exceptions cannot cross between libraries that each have their own.
  tree.add(compiler / "libgcc_s.so", assembly.store.put_entry("GROUP ( -lgcc /usr/lib64/libgcc_s.so.1 )\n"));
  tree.add(triple + "/sysroot", TreeEntry::symlink("../../.."));
  add_short_names(tree, triple);
  if (system.is_cross) heed_library_paths(tree, triple, assembly.store);
  add_runtime_folder(tree, system.is_cross ? compiler : "lib");
  drop_debugging(assembly, tree);
  // Marks change the sizes of an archive's members, by which share_cxx_runtime() chooses among them.
  share_cxx_runtime(assembly, system, compiler, tree);
  mark_toolchain(tree, compiler, assembly.store);
  return tree;
}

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
  tree.graft("", assembly.run({.root_digest = root,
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
  if (part.target != part.architecture) disguise_tools(tree, part.target, assembly.store);
  for (const char* program : {"cargo", "rustc"})
    wrap_program(tree, program, "check_toolchain.sh", assembly.store);
  // A distribution's Go compiles cgo files with gcc. Without that, it would take a project's stubs in
  // silence. Without -trimpath, Go would look for time zones in our folder for tools.
  if (const TreeEntry* settings = tree.find("go/go.env")) {
    const std::string text = assembly.store.read_blob(settings->blob.digest) +
                             "\nCGO_ENABLED=1\nCC=gcc\nCXX=g++\nGOFLAGS=-trimpath\n";
    tree.add("go/go.env", assembly.store.put_entry(text));
  }
  if (part.names("clang")) point_clang_at_gcc(tree, part.target, assembly.store);
  if (part.names("ccache")) {
    const fs::path folder = fs::path(paths::ccache_compilers).filename();
    for (const char* name : {"cc", "c++", "gcc", "g++"})
      tree.add(folder / name, TreeEntry::symlink("../bin/ccache"));
  }
  return tree;
}

Tree assemble_program(const AssemblyContext& assembly, const Part& part, const Tree& packages) {
  const auto wanted = [&](const std::string& /*package*/, const std::string& path) {
    return path == "bin/" + part.name ||
           matches_any(path, {"lib/lib*.so.*", "libexec/git-core/git-sh-*", "libexec/git-core/git-submodule*",
                              "libexec/git-core/git"});
  };
  return install_packages(assembly, packages, part.role == Role::git ? paths::git : paths::ccache, wanted);
}

}  // namespace ww::image
