// The recipe's `libraries`: the ready-built ones together, and each of the others, are one step for an image,
// whose output is what it adds to $PREFIX.
#pragma once

#include "formats/wheel/library_view.h"
#include "steps/builder/builder.h"
#include "steps/requirements/install_target.h"
#include "steps/source/remote_source.h"
#include "steps/source/source.h"

namespace ww::system {

// An input in which libraries are looked for, at the place where the build saw it.
struct LibraryInput {
  std::string input;
  std::string mounted_at;
  std::optional<wheel::LibraryOrigin> provenance;  // without its licences
  std::string licence_input;                       // the tree that holds them, if any
  std::vector<std::string> licence_files;          // in that tree; when empty, those with the usual names
};

class Libraries {
 public:
  // `main` is the recipe's own source, if it has one.
  Libraries(const builder::Builder& builder, source::LocalSources& locals, const source::PlannedSource& main);

  // A step whose output is the image's root with the ready-built libraries linked into /usr. Nothing if the
  // root stays as it is.
  std::optional<StepId> linked_root() const;
  // Mounts all of them, read-only at $PREFIX.
  void mount_in(script::ScriptStep& step) const;
  // A test has no $PREFIX, so it gets only the libraries that a wheel may expect of any system.
  void mount_system_libraries_in(script::ScriptStep& test) const;
  // Makes them inputs of a repair step, and lists them in the order in which it should look.
  std::vector<LibraryInput> offer_to(engine::Step& repair) const;

 private:
  struct Planned {
    StepId files{};
    StepId licences{};
    std::set<std::string> closure;  // itself, and all that it needs
    wheel::LibraryOrigin provenance;
    std::vector<std::string> licence_files;
  };

  void plan_built(const recipe::Library& library, const source::PlannedSource& main, Planned& planned);
  std::optional<StepId> merge(const std::set<std::string>& names, const std::string& purpose) const;
  std::optional<StepId> ready_built_among(const std::set<std::string>& names) const;
  std::string input_name(const std::string& name) const;

  const builder::Builder& builder_;
  source::LocalSources& locals_;
  std::map<std::string, Planned> planned_;  // those that are built from source
  image::ReadyBuilt ready_built_;
  std::optional<StepId> packages_;  // all that are ready-built
  std::optional<StepId> all_;
};

// The system in which a matrix record builds: a builder, its native libraries, and the supply of its
// requirements.
struct BuildSystem {
  builder::Builder builder;
  const Libraries& libraries;
  requirements::WheelSupply& supply;

  requirements::InstallTarget install_target(const image::Python& python) const {
    return {builder, supply, python};
  }
};

}  // namespace ww::system
