// Image files: the built-in ones of containers/, and a user's own.
#pragma once

#include "core/base/diagnostic.h"
#include "core/base/host.h"
#include "core/base/process.h"
#include "formats/packaging/version.h"
#include "model/lock/lock.h"
#include "model/recipe/recipe.h"
#include "steps/image/conda/part.h"
#include "steps/image/oci/origin.h"

namespace ww::image {

// The part that holds the system of an image that is cross-compiled for.
inline constexpr const char* cross_system_name = "system-for-cross";

struct Python : packaging::Interpreter {
  std::string executable;             // inside the sandbox; it has pip
  std::vector<std::string> packages;  // in an assembled image
  std::string release;                // "3.12.11", in a pulled image
  std::string bare_library;           // there, its standard library, if that has no bytecode

  // "/opt/python/cp314-cp314t", as in the official images.
  std::string prefix() const { return paths::pythons + '/' + python_tag() + '-' + abi(); }
};

struct SetupStep {
  std::string script;
  recipe::Network network = recipe::Network::unstated;
  std::vector<std::string> secrets;  // names of host variables
};

struct Definition {
  std::string name;
  fs::path file;  // empty if it is built in
  std::string architecture;
  bool architecture_is_default = true;  // neither the file nor its user has named one
  bool is_retargeted = false;           // only its user has, and it is not the host's
  // Its programs run outside a sandbox, so a stranger's lock must not choose its packages.
  bool ignores_lock = false;
  std::string policy;  // "manylinux_2_17"; a pulled image may leave it and the Pythons to be found
  Environment env;
  std::vector<Python> pythons;

  // A pulled image has these,
  std::optional<Origin> origin;
  std::vector<SetupStep> setup;
  std::vector<packaging::Interpreter> wanted_pythons;  // by its user; it may have to install them
  // and an assembled one these.
  std::vector<std::string> system;
  std::vector<std::string> shell;
  std::vector<std::string> toolchain;
  std::vector<std::string> cross_system;

  // Whether its shell, compilers and tools are the host's, and all else is for another architecture.
  bool is_cross() const { return is_retargeted && !origin; }
  // The architecture that those run on.
  std::string machine() const { return is_cross() ? host_architecture() : architecture; }

  Part part(Role role, std::string part_name, std::vector<std::string> specs) const;
  Part system_part() const;
  // The libc for the host's programs in a cross image.
  Part host_system_part() const;
  Part python_part(const Python& python) const { return part(Role::python, python.tag(), python.packages); }
  // git or ccache. One serves every image with glibc.
  Part program_part(Role role) const;
  // The system, the shell, the toolchain, git, ccache and each Python.
  std::vector<Part> parts() const;
  // The name of the lock's entry for something of this image.
  lock::Key lock_key(const Part& part) const;
};

std::vector<std::string> built_in_names();
// `architecture` is for an image whose file names none. Empty, it is the host's.
std::optional<Definition> built_in(const std::string& name, const std::string& architecture = {});
// The result means nothing if it added a diagnostic.
Definition load_definition(const fs::path& file, Diagnostics& diagnostics,
                           const std::string& architecture = {}, const recipe::HostFiles& files = {});

// The image that a recipe names directly, with no image file.
Definition definition_of(const Origin& origin, const std::string& architecture);
// An official image by a name such as "musllinux_1_2", "manylinux_2_39_x86_64", "pypa-manylinux2014" or
// "pypa-manylinux2014:2026.03.01-1". Without a tag it is the one that cibuildwheel pins.
std::optional<Definition> official_image(const std::string& reference, const std::string& architecture);
// "manylinux_2_28" for the assembled image of that name, and for the official one with any tag.
std::string name_for_cibuildwheel(const std::string& image_name);
// Whether an image can be assembled for it.
bool can_assemble_for(const std::string& architecture);

fs::path lock_path(const Definition& definition);

// Answers that come with an image: those of the lock beside its file, and of the built-in locks.
class Presets {
 public:
  explicit Presets(const Definition& definition);

  // Reads a lock only when those before it lack the answer.
  std::optional<lock::Entry> find(const std::vector<std::string>& asked);

 private:
  std::vector<std::function<lock::Lock()>> loaders_;
  std::map<std::size_t, lock::Lock> loaded_;
};

}  // namespace ww::image
