// What a project says that it needs of the system, outside its commands.
#pragma once

#include "cibuildwheel/notes.h"
#include "external/catalog.h"
#include "packaging/toml.h"

namespace ww::cibuildwheel {

// Of PEP 725's [external] table: `build-requires` and `host-requires`.
std::vector<external::Package> declared_packages(const packaging::Toml& pyproject,
                                                 const external::Catalog& catalog, Notes& notes);

}  // namespace ww::cibuildwheel
