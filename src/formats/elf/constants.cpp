#include "formats/elf/constants.h"

#include <algorithm>

#include "formats/elf/tables.h"

namespace ww::elf {

std::vector<Constant> constants_holding(std::string_view bytes, std::string_view part) {
  const Tables tables(bytes);
  std::vector<Constant> constants;
  for (const char* name : {".rodata", ".data"}) {
    std::string_view rest = tables.section_content(name);
    for (std::size_t at = rest.find(part); at != std::string_view::npos; at = rest.find(part)) {
      const std::size_t start = rest.rfind('\0', at) + 1;
      const std::size_t end = std::min(rest.find('\0', at), rest.size());
      const std::size_t next = std::min(rest.find_first_not_of('\0', end), rest.size());
      constants.push_back({.offset = static_cast<std::uint64_t>(rest.data() - bytes.data()) + start,
                           .text = std::string(rest.substr(start, end - start)),
                           .spare = std::max<std::size_t>(next - end, 1) - 1});
      rest.remove_prefix(end);
    }
  }
  return constants;
}

void write_constants(std::span<char> bytes, const std::vector<Constant>& constants) {
  for (const Constant& constant : constants)
    std::ranges::copy(constant.text, bytes.subspan(constant.offset, constant.text.size()).begin());
}

}  // namespace ww::elf
