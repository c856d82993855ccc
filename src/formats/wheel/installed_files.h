// Sorts what a wheel installs into modules, data files and binaries, under names that are the same in another
// build of it.
#pragma once

#include <map>
#include <set>

#include "formats/elf/build_traits.h"
#include "formats/wheel/sbom.h"

namespace ww::wheel {

// "a.b" for the member "a/b.cpython-313-x86_64-linux-gnu.so". Nothing if it is not named as such a module is.
std::optional<std::string> compiled_module_of(const std::string& member);

// "libz" and "1.3.1" for the member "a.libs/libz-1a2b3c4d.so.1.3.1". The version may be only a soname's.
std::optional<Component> bundled_library_of(const std::string& member);

struct InstalledFiles {
  struct Binary {
    std::set<std::string> exports;
    elf::BuildTraits traits;
  };

  std::set<std::string> modules;  // in Python, or compiled
  std::set<std::string> compiled_modules;
  std::set<std::string> programs;  // compiled ones that can be run, by file name
  std::set<std::string> data;
  std::map<std::string, Binary> binaries;        // the wheel's own, by module or path
  std::map<std::string, std::string> libraries;  // the versions of bundled ones, by name
  std::map<std::string, std::string> releases;  // those that some have in their names, as libldap-2.5.so does
  std::vector<Component> components;

  // Throws Fault::input if the wheel is damaged.
  explicit InstalledFiles(const WheelFile& wheel);

 private:
  void add_binary(const std::string& path, const zip::Member& member);
};

}  // namespace ww::wheel
