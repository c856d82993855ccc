// What a project says that it needs of the system, outside its commands.
#pragma once

#include "app/cibuildwheel/notes.h"
#include "formats/packaging/toml.h"
#include "model/catalog/catalog.h"

namespace ww::cibuildwheel {

// Of PEP 725's [external] table: `build-requires` and `host-requires`.
std::vector<catalog::Package> declared_packages(const packaging::Toml& pyproject,
                                                const catalog::Catalog& catalog, Notes& notes);

}  // namespace ww::cibuildwheel
