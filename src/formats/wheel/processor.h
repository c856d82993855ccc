// Finds code that would crash on an older processor, by the marks that script/processor_marks.h has compilers
// leave.
#pragma once

#include "formats/wheel/finding.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

// Begins the origin of Rust code.
inline constexpr std::string_view rust_origin = "the Rust code of ";
inline constexpr std::string_view baseline_words = "the baseline";

// Whether a mark's words name the processor of the machine that compiles.
bool is_native(std::string_view words);

// `words` name the option, or are `baseline_words`. `origin` says whose code it is.
std::string processor_mark(std::string_view words, std::string_view origin);

// Code for newer processors is fine beside baseline code of the same origin, which can choose it at run time.
// Code for the processor that built it never is.
Findings check_processor(const std::vector<Binary>& binaries);

}  // namespace ww::wheel
