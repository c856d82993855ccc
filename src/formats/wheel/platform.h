// Tells which C library an ELF file is for, and which of its libraries are the loader and libpython.
#pragma once

#include <optional>
#include <string_view>

#include "formats/elf/summary.h"
#include "formats/packaging/platform.h"

namespace ww::wheel {

using packaging::level_name;
using packaging::Libc;
using packaging::Platform;

// The C library that a file is bound to, if it shows.
std::optional<Libc> libc_of(const elf::Summary& file);

// The dynamic loader is there on every system, and is never judged or bundled.
bool is_loader(std::string_view library);
bool is_libpython(std::string_view library);

}  // namespace ww::wheel
