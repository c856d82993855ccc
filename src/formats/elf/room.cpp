#include "formats/elf/room.h"

#include <elf.h>

#include <algorithm>

#include "core/base/error.h"

namespace ww::elf {
namespace {

constexpr std::uint64_t most_padding = std::uint64_t{1} << 30U;
constexpr std::uint64_t highest_address = std::uint64_t{1} << 56U;

bool is_movable(const Tables& tables, const Section& section) {
  for (const unsigned type : {SHT_HASH, SHT_GNU_HASH, SHT_DYNSYM, SHT_GNU_versym, SHT_GNU_verdef}) {
    if (section.type == type) return true;
  }
  // Other notes may hold offsets from themselves.
  const std::string_view name = tables.section_name(section);
  return name == ".interp" || name.starts_with(".note.gnu.") || name == ".note.ABI-tag" ||
         name == ".note.package";
}

struct Part {
  std::uint64_t offset;
  std::uint64_t size;
  bool movable;
};

// Sections, and segments that only describe, by offset.
std::vector<Part> parts_of(const Tables& tables) {
  std::vector<Part> parts;
  for (const Section& section : tables.sections()) {
    if (section.type != SHT_NOBITS)
      parts.push_back({section.offset, section.size, is_movable(tables, section)});
  }
  for (const Segment& segment : tables.segments()) {
    if (segment.type == PT_LOAD || segment.type == PT_PHDR) continue;
    const bool movable =
        segment.type == PT_INTERP || segment.type == PT_NOTE || segment.type == property_segment;
    parts.push_back({segment.offset, segment.file_size, movable});
  }
  parts.push_back(
      {tables.header().sections_offset, tables.sections().size() * tables.header().section_size, false});
  std::erase_if(parts, [](const Part& part) { return part.size == 0; });
  std::ranges::sort(parts, {}, &Part::offset);
  return parts;
}

}  // namespace

std::optional<Block> block_after_headers(const Tables& tables) {
  const Header& header = tables.header();
  if (tables.sections().empty() || header.segments_offset != header.encoding.header_size())
    return std::nullopt;
  const std::uint64_t table_end = header.segments_offset + (tables.segments().size() * header.segment_size);
  const std::uint64_t grown_end = table_end + header.segment_size;

  std::optional<std::uint64_t> start;
  std::uint64_t end = 0;
  for (const Part& part : parts_of(tables)) {
    if (part.offset >= std::max(end, grown_end)) break;
    if (!part.movable || part.offset < table_end || part.size > tables.bytes().size()) return std::nullopt;
    if (!start) start = part.offset;
    end = std::max(end, part.offset + part.size);
  }
  for (const Segment& load : tables.segments()) {
    if (load.type != PT_LOAD || load.offset != 0 || load.file_size < std::max(end, grown_end)) continue;
    return start ? Block{.offset = *start, .address = load.address + *start, .size = end - *start} : Block{};
  }
  return std::nullopt;
}

Segment place_new_segment(const Tables& tables, bool with_headers) {
  const Architecture* architecture = tables.header().architecture();
  if (architecture == nullptr) throw Error(Fault::step, "it is not for an architecture that wheels support");
  const std::uint64_t page = architecture->largest_page;
  std::uint64_t offset = align_up(tables.bytes().size(), block_alignment);
  std::uint64_t free_address = 0;
  std::optional<std::uint64_t> base;
  for (const Segment& load : tables.segments()) {
    if (load.type != PT_LOAD) continue;
    if (load.address > highest_address) throw_damaged("a segment lies beyond any memory");
    if (!base) base = load.address - load.offset;
    free_address = std::max(free_address, align_up(load.address + load.memory_size, page));
    // glibc takes the headers from the first segment that maps their page, even if it has zeroed that part.
    if (with_headers) offset = std::max(offset, align_up(load.offset + load.file_size, page));
  }
  std::uint64_t address = free_address + (offset % page);
  if (with_headers && tables.find_segment(PT_INTERP) != nullptr) {
    // Before Linux 5.18 a program's headers are taken to lie as far from its start in memory as in the file.
    offset = std::max(offset, free_address - base.value_or(0));
    address = base.value_or(0) + offset;
  }
  if (offset - tables.bytes().size() > most_padding) {
    throw Error(Fault::step, "editing it would add over 1 GiB of padding, to pass its static arrays",
                "link its libraries statically, or allocate those arrays at run time");
  }
  return {.type = PT_LOAD,
          .flags = PF_R,
          .offset = offset,
          .address = address,
          .physical_address = address,
          .alignment = page};
}

}  // namespace ww::elf
