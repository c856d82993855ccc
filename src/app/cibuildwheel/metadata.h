// What a project declares about itself, read without running any of its code.
#pragma once

#include "app/cibuildwheel/files.h"
#include "app/cibuildwheel/notes.h"
#include "formats/packaging/toml.h"
#include "model/catalog/catalog.h"

namespace ww::cibuildwheel {

struct Metadata {
  std::string name;  // normalised, and so fit for a recipe
  std::string requires_python;
  packaging::Toml pyproject;
};

Metadata read_metadata(const Files& files);

// The requirements of one of [dependency-groups], with those of the groups it includes.
std::vector<std::string> dependency_group(const packaging::Toml& pyproject, const std::string& name);

// What a project says that it needs of the system, outside its commands.
// Of PEP 725's [external] table: `build-requires` and `host-requires`.
std::vector<catalog::Package> declared_packages(const packaging::Toml& pyproject,
                                                const catalog::Catalog& catalog, Notes& notes);

}  // namespace ww::cibuildwheel
