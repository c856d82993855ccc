#include "steps/image/conda/library_prefix.h"

#include <algorithm>

#include "core/base/text.h"
#include "formats/elf/summary.h"
#include "formats/wheel/linked_code.h"
#include "formats/wheel/policy.h"
#include "steps/image/conda/install.h"
#include "steps/image/conda/package.h"
#include "steps/image/conda/part.h"

namespace ww::image {
namespace {

// Distributions keep every library where the loader looks, and MariaDB's lies in lib/mariadb here.
void link_from_subfolders(store::Tree& prefix) {
  const store::Tree libraries = prefix.subtree("lib");
  for (const auto& [path, entry] : libraries.entries()) {
    const std::string link = "lib/" + fs::path(path).filename().native();
    if (matches_any(path, {"*/lib*.so.[0-9]*"}) && std::ranges::count(path, '/') == 1 &&
        prefix.find(link) == nullptr)
      prefix.add(link, store::TreeEntry::symlink(path));
  }
}

// The prefix has no Python of its own, so scripts such as glib-mkenums get the one on the step's PATH.
void use_steps_python(store::Tree& tree, const std::string& prefix, const store::Store& store) {
  const store::Tree programs = tree.subtree("bin");
  for (const auto& [name, entry] : programs.entries()) {
    if (!entry.is_file()) continue;
    const MappedFile file(store.verified_path(entry.blob.digest));
    const auto lines = split_once(file.bytes().starts_with("#!") ? file.bytes() : "", "\n");
    if (lines && lines->first.starts_with("#!" + prefix + "/bin/python"))
      tree.add("bin/" + name, store.put_entry("#!/usr/bin/env python3\n" + std::string(lines->second), true));
  }
}

}  // namespace

store::Tree select_packages(const AssemblyContext& assembly, const store::Tree& packages,
                            const std::vector<std::string>& names) {
  std::map<std::string, std::string> files;
  for (const auto& [path, entry] : packages.entries()) {
    if (entry.is_file()) files[PackageName::of_file(path).name] = path;
  }
  store::Tree selected;
  for (std::vector<std::string> pending = names; !pending.empty();) {
    const auto file = files.extract(pending.back());
    pending.pop_back();
    if (!file) continue;
    const store::TreeEntry& entry = *packages.find(file.mapped());
    selected.add(file.mapped(), entry);
    append(pending, describe_package(assembly, entry.blob.digest).needs);
  }
  return selected;
}

store::Tree assemble_libraries(const AssemblyContext& assembly, const store::Tree& packages,
                               const std::string& prefix, bool with_python) {
  store::Tree tree =
      install_packages(assembly, packages, prefix, [&](const std::string& package, const std::string& path) {
        // This Python's headers and python3-config would be taken for those of the Python that the wheel is
        // for.
        if (package == "python" && !with_python) return matches_any(path, {"lib/libpython*.so.*"});
        // The linker would prefer these to the toolchain's, which meet the policy.
        return !matches_any(path, {"lib/libstdc++.so", "lib/libgcc_s.so", "lib/libgcc_s_asneeded.so"});
      });
  if (!with_python) use_steps_python(tree, prefix, assembly.store);
  drop_debugging(assembly, tree);
  wheel::mark_static_libraries(tree, prefix, assembly.store);
  link_from_subfolders(tree);
  return tree;
}

store::Tree link_into_root(store::Tree root, const store::Tree& prefix, const std::string& place) {
  for (const auto& [path, entry] : prefix.entries()) {
    // CMake's files go by their own place.
    if (!matches_any(path, {"include/*", "lib/*"}) || matches_any(path, {"lib/cmake", "lib/python*"}))
      continue;
    const std::string link = real_place(root, "usr/" + path);
    const store::TreeEntry* parent = root.find(fs::path(link).parent_path().native());
    if (parent != nullptr && parent->is_folder() && root.find(link) == nullptr)
      root.add(link, entry.is_folder() ? entry : store::TreeEntry::symlink(place + '/' + path));
  }
  return root;
}

store::Tree system_libraries_in(const store::Tree& prefix, const packaging::Platform& platform,
                                const store::Store& store) {
  const wheel::Policy policy = wheel::Policy::of(packaging::Libc::glibc, platform.architecture);
  std::vector<std::string> pending(policy.levels.back().libraries.begin(),
                                   policy.levels.back().libraries.end());
  store::Tree found;
  while (!pending.empty()) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    const store::TreeEntry* entry = prefix.resolve_file("lib/" + name);
    if (entry == nullptr || found.find(name) != nullptr ||
        matches_any(name,
                    {"libstdc++.*", "libgcc_s.*", "libatomic.*", "libz.*", "libexpat.*", "libg*-2.0.*"}))
      continue;
    found.add(name, *entry);
    append(pending, elf::summarize(MappedFile(store.verified_path(entry->blob.digest)).bytes()).needed);
  }
  return found;
}

}  // namespace ww::image
