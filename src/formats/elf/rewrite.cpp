#include "formats/elf/rewrite.h"

#include <algorithm>

#include "formats/elf/encoding.h"

namespace ww::elf {
namespace {

void place(std::span<char> output, std::uint64_t to, std::string_view bytes) {
  if (to > output.size() || bytes.size() > output.size() - to) throw_damaged("a table lies outside the file");
  std::copy_n(bytes.data(), bytes.size(), output.subspan(to).data());
}

}  // namespace

void Rewrite::write_to(std::span<char> output) const {
  for (const Copy& copy : copies) place(output, copy.to, copy.bytes);
  for (const Patch& patch : patches) place(output, patch.to, patch.bytes);
}

std::string Rewrite::to_string() const {
  std::string output(size, '\0');
  write_to(output);
  return output;
}

}  // namespace ww::elf
