// Numbers as an ELF file of either class and byte order stores them. Every read is checked for bounds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ww::elf {

// Throws Fault::input.
[[noreturn]] void throw_damaged(std::string_view reason);

// The part of `bytes` that holds `what`, which must lie wholly inside.
std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size,
                       std::string_view what);

constexpr std::uint64_t align_up(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

struct Encoding {
  bool wide = true;  // ELFCLASS64
  bool big_endian = false;

  // Of an address, an offset or a size.
  unsigned word_size() const { return wide ? 8 : 4; }
  unsigned header_size() const { return wide ? 64 : 52; }
  unsigned segment_size() const { return wide ? 56 : 32; }
  unsigned section_size() const { return wide ? 64 : 40; }
  unsigned symbol_size() const { return wide ? 24 : 16; }
  unsigned symbol_info_offset() const { return wide ? 4 : 12; }  // of st_info
  unsigned dynamic_size() const { return 2 * word_size(); }

  std::uint64_t read(std::string_view bytes, std::uint64_t offset, unsigned size) const {
    if (offset > bytes.size() || size > bytes.size() - offset) throw_damaged("a table is cut short");
    std::uint64_t value = 0;
    for (unsigned i = 0; i < size; ++i) {
      value = (value << 8U) | static_cast<std::uint8_t>(bytes[offset + (big_endian ? i : size - 1 - i)]);
    }
    return value;
  }

  // Throws if `value` does not fit.
  std::string encode(std::uint64_t value, unsigned size) const;

  // A record, such as a Segment, lists its fields once for reading and for writing: its visit_fields() passes
  // them in the file's order. A field has the size of its type, but one of 64 bits is a word.
  unsigned size_of(auto field) const { return sizeof field == 8 ? word_size() : sizeof field; }
  std::string encode_record(auto record) const {
    std::string bytes;
    record.visit_fields(wide, [&](auto... fields) { ((bytes += encode(fields, size_of(fields))), ...); });
    return bytes;
  }
};

// Reads the fields of a record in turn.
class Cursor {
 public:
  Cursor(Encoding encoding, std::string_view bytes, std::uint64_t offset = 0)
      : encoding_(encoding), bytes_(bytes), offset_(offset) {}

  std::uint16_t u16() { return static_cast<std::uint16_t>(next(2)); }
  std::uint32_t u32() { return static_cast<std::uint32_t>(next(4)); }
  void read_record(auto& record) {
    record.visit_fields(encoding_.wide, [&]<class... Field>(Field&... fields) {
      ((fields = static_cast<Field>(next(encoding_.size_of(fields)))), ...);
    });
  }

 private:
  std::uint64_t next(unsigned size) {
    const std::uint64_t value = encoding_.read(bytes_, offset_, size);
    offset_ += size;
    return value;
  }

  Encoding encoding_;
  std::string_view bytes_;
  std::uint64_t offset_;
};

}  // namespace ww::elf
