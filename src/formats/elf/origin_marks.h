// Marks that say whose code a binary holds. A linker takes only the members of an archive that it needs, so a
// mark in each member reaches just the binaries that have some of that archive's code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/elf/tables.h"

namespace ww::elf {

// The archive with `text` in each of its objects. Nothing for a thin or damaged archive, or any other file.
std::optional<std::string> mark_archive(std::string_view archive, std::string_view text);

// The texts in a linked file, sorted and each once.
std::vector<std::string> read_origin_marks(const Tables& tables);

}  // namespace ww::elf
