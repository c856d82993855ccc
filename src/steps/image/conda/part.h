// An assembled image is made of parts. Each is one set of conda-forge packages, solved and pinned on its own.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/lock/lock.h"
#include "model/recipe/recipe.h"

namespace ww::image {

namespace paths {
inline const std::string shell = "/opt/shell";
inline const std::string toolchain = "/opt/toolchain";
inline const std::string toolchain_runtime = "/opt/toolchain/runtime";  // libgomp and its kin
inline const std::string tools = "/opt/tools";
inline const std::string ccache_compilers = "/opt/tools/ccache";
inline const std::string git = "/build/git";  // where any root has room for it
inline const std::string ccache = "/build/ccache";
inline const std::string pythons = "/opt/python";
}  // namespace paths

enum class Role : std::uint8_t { system, shell, toolchain, python, tools, library, git, ccache };

// "linux-64" for "x86_64".
std::string conda_platform(const std::string& architecture);

struct Part {
  Role role = Role::tools;
  std::string name;  // "toolchain", "cp312"
  std::string architecture;
  std::string target;                // that its compilers are for
  std::string glibc;                 // "2.17": no package may need a later one
  std::vector<std::string> specs;    // "gcc_impl_linux-64=14"
  std::vector<std::string> without;  // names of packages that the solver must not bring in

  std::string platform() const { return conda_platform(architecture); }
  // The question that the lock answers.
  std::vector<std::string> asked() const;
  // Whether a spec names the package, as opposed to its being needed by another.
  bool names(const std::string& package) const { return recipe::names_package(specs, package); }
  // Whether the image has the package elsewhere, or no build needs it.
  bool does_without(const std::string& package) const;
};

// A package's name and perhaps a version: no option, channel, file or URL.
bool is_package_spec(std::string_view spec);

// Whether any of a part's packages was built with a C++ compiler.
bool needs_cxx_runtime(const std::vector<lock::PinnedFile>& files);

struct PackageName {
  std::string name;
  std::string version;
  std::string build;

  // Of "linux-64/make-4.4.1-hb9d3cd8_2.conda".
  static PackageName of_file(const std::string& file);
};

}  // namespace ww::image
