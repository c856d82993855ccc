// Removes the symbol table and debugging information. Nothing that is loaded moves.
#pragma once

#include "formats/elf/rewrite.h"

namespace ww::elf {

class Tables;

bool is_debugging_section(std::string_view name);
bool has_debugging_sections(const Tables& tables);
bool is_strippable(const Tables& tables);
// In hexadecimal. Empty if the file has none.
std::string build_id(const Tables& tables);

// Throws Fault::input if the file is damaged.
Rewrite strip(std::string_view bytes);

}  // namespace ww::elf
