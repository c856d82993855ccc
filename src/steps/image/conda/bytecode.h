// The header of a .pyc file (PEP 552). It ties bytecode to its source's time, which trees do not keep.
#pragma once

#include <cstdint>
#include <string>

namespace ww::image {

bool is_bytecode(const std::string& path);
// "a/b.py" for "a/__pycache__/b.cpython-312.pyc".
std::string source_of(const std::string& bytecode_path);

// Valid whatever its source is.
std::string as_unchecked(std::string bytecode);
// Valid for a checked-out source, if it was made from one of this size.
std::string with_fixed_time(std::string bytecode, std::uint64_t source_size);

}  // namespace ww::image
