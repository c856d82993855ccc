#include "formats/elf/encoding.h"

#include <fmt/core.h>

#include "core/base/bytes.h"
#include "core/base/error.h"

namespace ww::elf {

void throw_damaged(std::string_view reason) {
  throw Error(Fault::input, fmt::format("damaged ELF file: {}", reason),
              "build the file again, or leave it out of the wheel");
}

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size,
                       std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw_damaged(fmt::format("{} is cut short", what));
  }
  return bytes.substr(offset, size);
}

std::string Encoding::encode(std::uint64_t value, unsigned size) const {
  if (size < sizeof value && value >> (8 * size) != 0) throw_damaged("it has no room left to grow");
  return big_endian ? ww::big_endian(value, size) : little_endian(value, size);
}

}  // namespace ww::elf
