#include "formats/elf/header.h"

#include <elf.h>

#include <algorithm>
#include <array>

namespace ww::elf {
namespace {

constexpr std::uint16_t loongarch = 258;  // older <elf.h> lack it
constexpr std::uint64_t small_page = 0x1000;
constexpr std::uint64_t large_page = 0x10000;

constexpr std::array<Architecture, 9> known{{
    {"x86_64", EM_X86_64, true, false, small_page, true},
    {"i686", EM_386, false, false, small_page, true},
    {"aarch64", EM_AARCH64, true, false, large_page, false},
    {"armv7l", EM_ARM, false, false, large_page, true},
    {"ppc64", EM_PPC64, true, true, large_page, false},
    {"ppc64le", EM_PPC64, true, false, large_page, false},
    {"s390x", EM_S390, true, true, small_page, true},
    {"riscv64", EM_RISCV, true, false, small_page, false},
    {"loongarch64", loongarch, true, false, large_page, false},
}};

bool is_hard_float_eabi5(std::uint32_t flags) {
  return (flags & EF_ARM_EABIMASK) == EF_ARM_EABI_VER5 && (flags & EF_ARM_ABI_FLOAT_HARD) != 0;
}

Encoding parse_encoding(std::string_view bytes) {
  if (!has_magic(bytes)) throw_damaged("it does not start as one");
  const std::string_view ident = slice(bytes, 0, EI_NIDENT, "the header");
  if (ident[EI_CLASS] != ELFCLASS32 && ident[EI_CLASS] != ELFCLASS64) {
    throw_damaged("it is neither 32-bit nor 64-bit");
  }
  if (ident[EI_DATA] != ELFDATA2LSB && ident[EI_DATA] != ELFDATA2MSB) throw_damaged("it has no byte order");
  return {.wide = ident[EI_CLASS] == ELFCLASS64, .big_endian = ident[EI_DATA] == ELFDATA2MSB};
}

}  // namespace

std::span<const Architecture> architectures() {
  return known;
}

const Architecture* find_architecture(std::string_view name) {
  const auto* const found = std::ranges::find(known, name, &Architecture::name);
  return found == known.end() ? nullptr : found;
}

bool has_magic(std::string_view bytes) {
  return bytes.starts_with(ELFMAG);
}

Header Header::parse(std::string_view bytes) {
  Header header{.encoding = parse_encoding(bytes)};
  Cursor fields(header.encoding, slice(bytes, 0, header.encoding.header_size(), "the header"), EI_NIDENT);
  header.os_abi = static_cast<std::uint8_t>(bytes[EI_OSABI]);
  fields.read_record(header);
  return header;
}

std::string Header::encode(std::string_view original) const {
  return std::string(original.substr(0, EI_NIDENT)) + encoding.encode_record(*this);
}

bool Header::is_loadable() const {
  return type == ET_DYN || type == ET_EXEC;
}

const Architecture* Header::architecture() const {
  if (os_abi != ELFOSABI_SYSV && os_abi != ELFOSABI_GNU) return nullptr;
  if (machine == EM_ARM && !is_hard_float_eabi5(flags)) return nullptr;
  for (const Architecture& candidate : known) {
    if (candidate.machine == machine && candidate.wide == encoding.wide &&
        candidate.big_endian == encoding.big_endian) {
      return &candidate;
    }
  }
  return nullptr;
}

}  // namespace ww::elf
