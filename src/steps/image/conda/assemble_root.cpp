// The root is laid out like any Linux system, so that build systems find libc where they look for it.
#include <fmt/core.h>

#include <array>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/store/store.h"
#include "exec/needs/stand_ins.h"
#include "exec/sandbox/root_layout.h"
#include "exec/script/operation.h"
#include "formats/wheel/linked_code.h"
#include "steps/image/conda/assemble.h"
#include "steps/image/conda/cross.h"
#include "steps/image/conda/install.h"
#include "steps/image/embedded.h"

namespace ww::image {
namespace {

using store::Tree;
using store::TreeEntry;

std::string_view slice(std::string_view bytes, std::size_t offset, std::size_t size) {
  return offset > bytes.size() ? std::string_view() : bytes.substr(offset, size);
}

// The `index`th of the numbers at `offset`, or 0 past the end.
std::size_t number_at(std::string_view bytes, std::size_t offset, std::size_t index) {
  return from_little_endian(slice(bytes, offset + index * 4, 4));
}

// glibc's packages hold every locale in one archive of 100 MB or more, of which an image needs one.
// The files of the locale's own folder. None if the archive lacks it, or is no archive.
//
// A header leads to a table of (hash, name, record). A record has a count, then a place and a size for each
// category.
store::Tree extract_locale(std::string_view archive, const std::string& name, const store::Store& store) {
  constexpr std::size_t magic = 0xde020109;
  constexpr std::array categories{"LC_CTYPE",
                                  "LC_NUMERIC",
                                  "LC_TIME",
                                  "LC_COLLATE",
                                  "LC_MONETARY",
                                  "LC_MESSAGES/SYS_LC_MESSAGES",
                                  "",
                                  "LC_PAPER",
                                  "LC_NAME",
                                  "LC_ADDRESS",
                                  "LC_TELEPHONE",
                                  "LC_MEASUREMENT",
                                  "LC_IDENTIFICATION"};
  store::Tree files;
  if (number_at(archive, 0, 0) != magic) return files;
  const std::string_view table = slice(archive, number_at(archive, 0, 2), number_at(archive, 0, 4) * 12);
  for (std::size_t row = 0; row < table.size(); row += 12) {
    if (slice(archive, number_at(table, row, 1), name.size() + 1) != name + '\0') continue;
    const std::size_t record = number_at(table, row, 2);
    for (std::size_t i = 0; i < categories.size(); ++i) {
      const std::string_view bytes =
          slice(archive, number_at(archive, record, 1 + 2 * i), number_at(archive, record, 2 + 2 * i));
      if (*categories.at(i) != '\0') files.add(categories.at(i), store.put_entry(bytes));
    }
  }
  return files;
}

bool wanted_of_system(const std::string& package, const std::string& path) {
  if (matches_any(package, {"sysroot_*", "kernel-headers_*"})) {
    return matches_any(path, {"*/sysroot/lib64/*", "*/sysroot/usr/lib64/*", "*/sysroot/usr/include/*",
                              "*/sysroot/usr/bin/*", "*/sysroot/sbin/ldconfig", "*/i18n/charmaps/UTF-8*",
                              "*/i18n/locales/i18n", "*/i18n/locales/translit_*", "*/i18n/locales/POSIX"}) &&
           !matches_any(path, {"*/rtkaio/*", "*/audit/*"});
  }
  // Of the compiler's libraries, only those that a wheel may expect of any system, and only for loading.
  if (matches_any(package, {"libgcc*", "libstdcxx*"})) {
    return matches_any(path, {"lib/libgcc_s.so.*", "lib/libstdc++.so.*", "lib/libatomic.so.*"});
  }
  return !path.ends_with(".a");
}

bool wanted_of_shell(const std::string& package, const std::string& path) {
  if (matches_any(path, {"share/terminfo/*"})) {
    return matches_any(
        path, {"*/ansi", "*/dumb", "*/linux", "*/vt???", "*/xterm", "*/screen", "*/tmux", "*/*-256color"});
  }
  if (package == "ncurses" && path.starts_with("bin/")) return matches_any(path, {"bin/clear", "bin/tput"});
  return !is_for_linking(path) && !matches_any(path, {"lib/bash/*", "lib/libquadmath*", "lib/libitm*"});
}

void add_system(Tree& root, const Tree& system) {
  for (const auto& [path, entry] : system.entries()) {
    if (entry.is_folder()) continue;
    if (const auto parts = split_once(path, "/sysroot/")) {
      root.add(std::string(parts->second), entry);
    } else {
      root.add(path.starts_with("lib/") ? "usr/lib64" + path.substr(3) : "usr/" + path, entry);
    }
  }
  if (root.find("lib64/libc.so.6") == nullptr) {
    throw Error(Fault::step, "the image's `system` has no glibc",
                "add a package such as sysroot_{platform}=2.28");
  }
}

// The tools keep a prefix of their own, which is not on PATH, so that no build finds their libraries.
void add_shell(Tree& root, const Tree& shell) {
  if (shell.find("bin/bash") == nullptr)
    throw Error(Fault::step, "the image's `shell` has no bash", "add it");
  root.graft(paths::shell.substr(1), shell);
  const Tree programs = shell.subtree("bin");
  for (const auto& [name, entry] : programs.entries()) {
    const std::string link = "usr/bin/" + name;
    if (contains(name, "/") || root.find(link) != nullptr) continue;
    root.add(link, TreeEntry::symlink("../.." + paths::shell + "/bin/" + name));
  }
}

void add_links(Tree& root) {
  for (const auto& [path, target] :
       {std::pair("bin", "usr/bin"),
        {"lib", "lib64"},
        {"usr/lib", "lib64"},
        {"usr/bin/sh", "bash"},
        // Scripts look for yum here. The link dangles in a step with no stand-ins.
        {"usr/bin/yum", "../../build/wheelworks/stand-ins/yum"},
        {"var/tmp", "../tmp"},
        {"root", "build/home"}}) {
    root.add(path, TreeEntry::symlink(target));
  }
  // The headers that the official images have are links to stand-ins too.
  for (const auto& [path, stand_in] : needs::standard_files())
    root.add(path, TreeEntry::symlink("/build/wheelworks/" + stand_in));
  // See script::paths::local_libraries.
  root.add(script::paths::local_libraries.substr(1), TreeEntry::folder());
  root.add(script::paths::local_libraries.substr(1) + "64", TreeEntry::symlink("/usr/local/lib"));
  for (const std::string folder : {"bin", "include", "lib", "lib64", "share"})
    root.add("usr/local/" + folder, TreeEntry::folder());
}

void keep_one_locale(Tree& root, const store::Store& store) {
  const std::string folder = "usr/lib64/locale/";
  for (const char* name : {"locale-archive", "locale-archive.tmpl"}) {
    const TreeEntry* archive = root.find_file(folder + name);
    if (archive == nullptr) continue;
    const MappedFile file(store.verified_path(archive->blob.digest));
    root.graft(folder + "en_US.utf8", extract_locale(file.bytes(), "en_US.utf8", store));
    root.erase(folder + name);
  }
}

void add_settings(Tree& root, const packaging::Platform& platform, const store::Store& store) {
  const bool is_old = platform.minor < 28;
  const int alma_release = platform.minor < 34 ? 8 : 9;
  const std::map<std::string, std::string> files{
      {"nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\nprotocols: files\nservices: files\n"},
      {"protocols", std::string(embedded_files().at("protocols.txt"))},
      {"services", std::string(embedded_files().at("services.txt"))},
      // auditwheel looks there too, so it finds what yum installed whatever LD_LIBRARY_PATH says.
      {"ld.so.conf",
       "include /etc/ld.so.conf.d/*.conf\n/usr/local/lib64\n/usr/local/lib\n/build/prefix/lib\n"},
      // Scripts go by the ID of the official image, whose glibc this is.
      {"redhat-release",
       is_old ? "CentOS Linux release 7\n" : fmt::format("AlmaLinux release {}\n", alma_release)},
      {"os-release",
       fmt::format("NAME=wheelworks\nID={}\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID={}\n"
                   "PRETTY_NAME=\"wheelworks {}\"\n",
                   is_old ? "centos" : "almalinux", is_old ? 7 : alma_release, platform.level())}};
  for (const auto& [name, text] : files) root.add("etc/" + name, store.put_entry(text));
  root.add("etc/ld.so.conf.d", TreeEntry::folder());
}

// The loader's cache and the locale can only be made by the image's own programs.
void finish(Tree& root, const AssemblyContext& assembly, const std::string& architecture) {
  const TempFolder draft = assembly.store.temp_folder();
  assembly.store.copy_tree(root, draft / "root");
  root.graft("", assembly.run({.root = draft / "root",
                               .root_digest = assembly.store.put_tree(root),
                               .architecture = architecture,
                               .argv = {"bash", "-c", std::string(embedded_files().at("finish_root.sh"))}}));
  root.erase("usr/share/i18n");
}

}  // namespace

Tree assemble_root(const AssemblyContext& assembly, const packaging::Platform& platform, const Tree& system,
                   const Tree& shell, const Tree& host_system, const std::vector<std::string>& mount_points) {
  Tree root;
  add_system(root, install_packages(assembly, system, "/usr", wanted_of_system));
  wheel::mark_static_libraries(root, "", assembly.store);
  add_shell(root, install_packages(assembly, shell, paths::shell, wanted_of_shell));
  add_links(root);
  root.add("usr/bin/uname", embedded_script("uname.sh", assembly.store));
  if (!host_system.empty()) {
    add_host_libraries(root, install_packages(assembly, host_system, "/usr", wanted_of_system));
    disguise_machine(root, platform.architecture, assembly.store);
  }
  keep_one_locale(root, assembly.store);
  add_settings(root, platform, assembly.store);
  sandbox::prepare_root(root, assembly.store);
  finish(root, assembly, platform.architecture);
  for (const std::string& folder : mount_points) root.add(folder.substr(1), TreeEntry::folder());
  return root;
}

}  // namespace ww::image
