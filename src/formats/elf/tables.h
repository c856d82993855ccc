// The tables that give an ELF file its structure: segments, sections, dynamic entries and version needs.
// Like the loader, it finds things through segments, so a file without sections reads the same.
#pragma once

#include <optional>
#include <vector>

#include "formats/elf/header.h"

namespace ww::elf {

// PT_GNU_PROPERTY, which the headers of manylinux_2_28 lack.
constexpr std::uint32_t property_segment = 0x6474e553;

struct Segment {
  std::uint32_t type = 0;
  std::uint32_t flags = 0;
  std::uint64_t offset = 0;
  std::uint64_t address = 0;
  std::uint64_t physical_address = 0;
  std::uint64_t file_size = 0;
  std::uint64_t memory_size = 0;
  std::uint64_t alignment = 0;

  void visit_fields(bool wide, auto visit) {
    if (wide) visit(type, flags, offset, address, physical_address, file_size, memory_size, alignment);
    if (!wide) visit(type, offset, address, physical_address, file_size, memory_size, flags, alignment);
  }
};

struct Section {
  std::uint32_t name = 0;
  std::uint32_t type = 0;
  std::uint64_t flags = 0;
  std::uint64_t address = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint32_t link = 0;
  std::uint32_t info = 0;
  std::uint64_t alignment = 0;
  std::uint64_t entry_size = 0;

  void visit_fields(bool /*wide*/, auto visit) {
    visit(name, type, flags, address, offset, size, link, info, alignment, entry_size);
  }
};

struct DynamicEntry {
  std::uint64_t tag = 0;
  std::uint64_t value = 0;

  void visit_fields(bool /*wide*/, auto visit) { visit(tag, value); }
};

// What a file asks of one library.
struct VersionRecord {
  struct Version {
    std::uint32_t name = 0;
    std::uint16_t index = 0;   // by which symbols refer to it
    std::uint64_t offset = 0;  // of its entry in the file
  };

  std::uint32_t library = 0;
  std::uint64_t library_field = 0;  // where in the file `library` is stored
  std::vector<Version> versions;
};

template <class Record>
std::string encode_all(const std::vector<Record>& records, Encoding encoding) {
  std::string bytes;
  for (const Record& record : records) bytes += encoding.encode_record(record);
  return bytes;
}

// Refers to the file's bytes, which must outlive it. Throws Fault::input wherever it finds damage.
class Tables {
 public:
  explicit Tables(std::string_view bytes);

  std::string_view bytes() const { return bytes_; }
  const Header& header() const { return header_; }
  Encoding encoding() const { return header_.encoding; }
  const std::vector<Segment>& segments() const { return segments_; }
  const std::vector<Section>& sections() const { return sections_; }
  // Without the entry that ends them.
  const std::vector<DynamicEntry>& dynamic() const { return dynamic_; }
  std::string_view dynamic_strings() const { return strings_; }

  // The last of its kind, which is the one that the loader uses.
  const Segment* find_segment(std::uint32_t type) const;
  std::optional<std::uint64_t> find_dynamic(std::uint64_t tag) const;

  // From `address` to the end of what the file holds of its segment.
  std::string_view mapped_from(std::uint64_t address, std::string_view what) const;
  std::string_view dynamic_string(std::uint64_t offset) const;
  std::string_view section_name(const Section& section) const;
  // Of the first section of that name. Loaders never read sections, so one that is cut short is no damage.
  std::string_view section_content(std::string_view name) const;
  std::vector<VersionRecord> version_records() const;

  // Counts bytes examined. Tables that overlap could otherwise make a small file take hours to read.
  void spend(std::uint64_t amount) const;

 private:
  void read_dynamic();
  std::string_view string_in(std::string_view table, std::uint64_t offset) const;

  std::string_view bytes_;
  Header header_;
  std::vector<Segment> segments_;
  std::vector<Section> sections_;
  std::vector<DynamicEntry> dynamic_;
  std::string_view strings_;
  mutable std::uint64_t budget_;
};

}  // namespace ww::elf
