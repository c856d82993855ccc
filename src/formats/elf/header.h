// The start of an ELF file, and the architectures that wheels are made for.
#pragma once

#include <span>

#include "formats/elf/encoding.h"

namespace ww::elf {

struct Architecture {
  std::string_view name;  // as wheel tags spell it
  std::uint16_t machine;
  bool wide;
  bool big_endian;
  std::uint64_t largest_page;        // that any of its kernels uses
  bool executable_stack_by_default;  // for a file that does not say
};

std::span<const Architecture> architectures();
const Architecture* find_architecture(std::string_view name);

bool has_magic(std::string_view bytes);

struct Header {
  Encoding encoding;
  std::uint8_t os_abi = 0;
  std::uint16_t type = 0;
  std::uint16_t machine = 0;
  std::uint32_t version = 0;
  std::uint64_t entry_point = 0;
  std::uint32_t flags = 0;
  std::uint16_t own_size = 0;
  std::uint64_t segments_offset = 0;
  std::uint64_t sections_offset = 0;
  std::uint16_t segment_size = 0;
  std::uint16_t segment_count = 0;
  std::uint16_t section_size = 0;
  std::uint16_t section_count = 0;
  std::uint16_t names_section = 0;

  void visit_fields(bool /*wide*/, auto visit) {
    visit(type, machine, version, entry_point, segments_offset, sections_offset, flags, own_size,
          segment_size, segment_count, section_size, section_count, names_section);
  }

  static Header parse(std::string_view bytes);
  // The identification that precedes the fields is copied from the file `original`.
  std::string encode(std::string_view original) const;

  // A program or a shared library, unlike an object file or a core dump.
  bool is_loadable() const;
  // Null for a machine or a system that no Linux wheel tag names.
  const Architecture* architecture() const;
};

}  // namespace ww::elf
