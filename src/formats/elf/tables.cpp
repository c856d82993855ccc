#include "formats/elf/tables.h"

#include <elf.h>
#include <fmt/core.h>

namespace ww::elf {
namespace {

constexpr std::size_t most_dynamic_entries = 8192;
constexpr std::size_t most_versions = 0x8000;  // a symbol has 15 bits to name one
// No address space is larger, and sums of a few such numbers cannot overflow.
constexpr std::uint64_t largest_extent = std::uint64_t{1} << 56U;

// `what` names a record in messages.
template <class Record>
std::vector<Record> read_table(std::string_view bytes, Encoding encoding, std::uint64_t offset,
                               std::uint64_t count, std::uint64_t size, const std::string& what) {
  if (count == 0) return {};
  if (size != encoding.encode_record(Record{}).size()) throw_damaged("its " + what + "s have the wrong size");
  Cursor fields(encoding, slice(bytes, offset, count * size, "the " + what + " table"));
  std::vector<Record> records(count);
  for (Record& record : records) fields.read_record(record);
  return records;
}

void check_load(const Segment& segment, std::string_view bytes) {
  if (segment.file_size > 0) slice(bytes, segment.offset, segment.file_size, "a segment");
  if (segment.file_size > segment.memory_size) throw_damaged("a segment is larger on disk than in memory");
  if (segment.memory_size > largest_extent || segment.offset > largest_extent) {
    throw_damaged("a segment is larger than any memory");
  }
}

}  // namespace

Tables::Tables(std::string_view bytes)
    : bytes_(bytes), header_(Header::parse(bytes)), budget_((4 * bytes.size()) + 0x10000) {
  segments_ = read_table<Segment>(bytes, encoding(), header_.segments_offset, header_.segment_count,
                                  header_.segment_size, "program header");
  for (const Segment& segment : segments_) {
    if (segment.type == PT_LOAD) check_load(segment, bytes);
  }
  if (header_.sections_offset != 0) {
    sections_ = read_table<Section>(bytes, encoding(), header_.sections_offset, header_.section_count,
                                    header_.section_size, "section header");
  }
  read_dynamic();
}

void Tables::read_dynamic() {
  const Segment* segment = find_segment(PT_DYNAMIC);
  // A file of debugging information keeps the header of this segment, and nothing of its content.
  if (segment == nullptr || segment->file_size == 0) return;
  const std::string_view table = slice(bytes_, segment->offset, segment->file_size, "the dynamic section");
  if (mapped_from(segment->address, "the dynamic section").data() != table.data()) {
    throw_damaged("the dynamic section's address and offset disagree");
  }
  Cursor fields(encoding(), table);
  while (dynamic_.size() < table.size() / encoding().dynamic_size()) {
    DynamicEntry entry;
    fields.read_record(entry);
    if (entry.tag == DT_NULL) break;
    if (dynamic_.size() == most_dynamic_entries) throw_damaged("the dynamic section has no end");
    dynamic_.push_back(entry);
  }
  if (const auto address = find_dynamic(DT_STRTAB)) {
    strings_ = slice(mapped_from(*address, "the string table"), 0, find_dynamic(DT_STRSZ).value_or(0),
                     "the string table");
  }
}

const Segment* Tables::find_segment(std::uint32_t type) const {
  const Segment* found = nullptr;
  for (const Segment& segment : segments_) {
    if (segment.type == type) found = &segment;
  }
  return found;
}

std::optional<std::uint64_t> Tables::find_dynamic(std::uint64_t tag) const {
  std::optional<std::uint64_t> found;
  for (const DynamicEntry& entry : dynamic_) {
    if (entry.tag == tag) found = entry.value;
  }
  return found;
}

std::string_view Tables::mapped_from(std::uint64_t address, std::string_view what) const {
  for (const Segment& segment : segments_) {
    if (segment.type == PT_LOAD && address >= segment.address &&
        address - segment.address < segment.file_size) {
      return bytes_.substr(segment.offset, segment.file_size).substr(address - segment.address);
    }
  }
  throw_damaged(fmt::format("{} lies in no segment", what));
}

std::string_view Tables::string_in(std::string_view table, std::uint64_t offset) const {
  const std::size_t end = table.find('\0', offset);
  if (end == std::string_view::npos) throw_damaged("a name lies outside its string table");
  spend(end - offset);
  return table.substr(offset, end - offset);
}

std::string_view Tables::dynamic_string(std::uint64_t offset) const {
  return string_in(strings_, offset);
}

std::string_view Tables::section_name(const Section& section) const {
  if (header_.names_section == SHN_UNDEF || header_.names_section >= sections_.size()) return {};
  const Section& names = sections_[header_.names_section];
  return string_in(slice(bytes_, names.offset, names.size, "the table of section names"), section.name);
}

std::string_view Tables::section_content(std::string_view name) const {
  for (const Section& section : sections_) {
    if ((section.type == SHT_PROGBITS || section.type == SHT_NOTE) && section.offset <= bytes_.size() &&
        section_name(section) == name)
      return bytes_.substr(section.offset, section.size);
  }
  return {};
}

std::vector<VersionRecord> Tables::version_records() const {
  const auto address = find_dynamic(DT_VERNEED);
  if (!address) return {};
  const std::string_view table = mapped_from(*address, "the table of needed versions");
  const auto table_offset = static_cast<std::uint64_t>(table.data() - bytes_.data());
  const auto field = [&](std::uint64_t at) { return Cursor(encoding(), table, at).u32(); };

  // The loader follows both chains to a link of zero, and reads neither count. The layout is that of both
  // classes.
  std::vector<VersionRecord> records;
  std::size_t total = 0;
  for (std::uint64_t at = 0, step = 1; step != 0; at += step) {
    const std::uint64_t library_at = at + offsetof(Elf64_Verneed, vn_file);
    VersionRecord record{.library = field(library_at), .library_field = table_offset + library_at};
    std::uint64_t item = at + field(at + offsetof(Elf64_Verneed, vn_aux));
    for (std::uint64_t item_step = 1; item_step != 0; item += item_step) {
      if (++total > most_versions) throw_damaged("the table of needed versions has no end");
      Cursor fields(encoding(), table, item + offsetof(Elf64_Vernaux, vna_other));
      const std::uint16_t index = fields.u16();
      record.versions.push_back({.name = fields.u32(), .index = index, .offset = table_offset + item});
      item_step = fields.u32();
    }
    records.push_back(std::move(record));
    step = field(at + offsetof(Elf64_Verneed, vn_next));
  }
  return records;
}

void Tables::spend(std::uint64_t amount) const {
  if (amount > budget_) throw_damaged("its tables repeat far more data than the file holds");
  budget_ -= amount;
}

}  // namespace ww::elf
