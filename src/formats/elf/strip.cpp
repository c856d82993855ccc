#include "formats/elf/strip.h"

#include <elf.h>

#include <algorithm>

#include "core/base/bytes.h"
#include "formats/elf/tables.h"

namespace ww::elf {
namespace {

constexpr std::uint64_t largest_alignment = 64;  // worth keeping for a section that is never loaded

bool is_loaded(const Section& section) {
  return (section.flags & SHF_ALLOC) != 0;
}

bool is_dispensable(const Tables& tables, std::size_t index) {
  const Section& section = tables.sections()[index];
  if (index == 0 || index == tables.header().names_section || is_loaded(section)) return false;
  for (const unsigned type : {SHT_SYMTAB, SHT_SYMTAB_SHNDX, SHT_REL, SHT_RELA}) {
    if (section.type == type) return true;
  }
  const std::string_view name = tables.section_name(section);
  return is_debugging_section(name) || name == ".strtab";
}

// The stretches of the file that the loader reads, sorted and apart.
std::vector<Rewrite::Copy> loaded_parts(const Tables& tables) {
  const Header& header = tables.header();
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges{{0, tables.encoding().header_size()}};
  const auto add = [&](std::uint64_t offset, std::uint64_t size) {
    if (size > 0)
      ranges.emplace_back(offset, offset + slice(tables.bytes(), offset, size, "a segment").size());
  };
  add(header.segments_offset, std::uint64_t{header.segment_count} * header.segment_size);
  for (const Segment& segment : tables.segments()) add(segment.offset, segment.file_size);
  std::ranges::sort(ranges);

  std::vector<Rewrite::Copy> parts;
  std::uint64_t done = 0;
  for (const auto& [start, end] : ranges) {
    const std::uint64_t from = std::max(start, done);
    if (from < end) parts.push_back({.to = from, .bytes = tables.bytes().substr(from, end - from)});
    done = std::max(done, end);
  }
  return parts;
}

class Stripper {
 public:
  explicit Stripper(const Tables& tables)
      : tables_(tables), rewrite_{.copies = loaded_parts(tables)}, new_index_(tables.sections().size()) {
    rewrite_.size = rewrite_.copies.back().to + rewrite_.copies.back().bytes.size();
  }

  Rewrite run() {
    choose_sections();
    for (Section& section : kept_) relink(section);
    write_tables();
    return std::move(rewrite_);
  }

 private:
  // Dynamic symbols refer to loaded sections by number, so a gap before one of those stays as a null section.
  void choose_sections() {
    const std::vector<Section>& sections = tables_.sections();
    std::size_t last_loaded = 0;
    for (std::size_t i = 0; i < sections.size(); ++i) {
      if (is_loaded(sections[i])) last_loaded = i;
    }
    for (std::size_t i = 0; i < sections.size(); ++i) {
      if (i > 0 && !is_dispensable(tables_, i)) {
        keep(i);
      } else if (i <= last_loaded) {
        kept_.emplace_back();
      }
    }
  }

  void keep(std::size_t index) {
    Section section = tables_.sections()[index];
    const std::string_view name = tables_.section_name(section);
    section.name = static_cast<std::uint32_t>(names_.size());
    names_.append(name).push_back('\0');
    const bool has_content = section.type != SHT_NOBITS && section.type != SHT_NULL;
    if (!is_loaded(section) && has_content && index != tables_.header().names_section) {
      const std::string_view content = slice(tables_.bytes(), section.offset, section.size, "a section");
      tables_.spend(content.size());
      section.offset =
          reserve(content.size(), std::clamp<std::uint64_t>(section.alignment, 1, largest_alignment));
      rewrite_.copies.push_back({.to = section.offset, .bytes = content});
    }
    new_index_[index] = static_cast<std::uint16_t>(kept_.size());
    kept_.push_back(section);
  }

  void relink(Section& section) const {
    const auto renumbered = [&](std::uint32_t index) -> std::uint32_t {
      return index < new_index_.size() ? new_index_[index] : 0;
    };
    section.link = renumbered(section.link);
    if ((section.flags & SHF_INFO_LINK) != 0) section.info = renumbered(section.info);
  }

  void write_tables() {
    const Encoding encoding = tables_.encoding();
    Header header = tables_.header();
    header.names_section = new_index_[header.names_section];
    Section& names = kept_[header.names_section];
    names.offset = reserve(names_.size(), 1);
    names.size = names_.size();
    header.section_count = static_cast<std::uint16_t>(kept_.size());
    header.sections_offset = reserve(kept_.size() * encoding.section_size(), encoding.word_size());
    rewrite_.patches = {{.to = names.offset, .bytes = names_},
                        {.to = header.sections_offset, .bytes = encode_all(kept_, encoding)},
                        {.to = 0, .bytes = header.encode(tables_.bytes())}};
  }

  std::uint64_t reserve(std::uint64_t size, std::uint64_t alignment) {
    const std::uint64_t offset = align_up(rewrite_.size, alignment);
    rewrite_.size = offset + size;
    return offset;
  }

  const Tables& tables_;
  Rewrite rewrite_;
  std::vector<std::uint16_t> new_index_;
  std::vector<Section> kept_;
  std::string names_ = std::string(1, '\0');
};

}  // namespace

bool is_debugging_section(std::string_view name) {
  return name.starts_with(".debug") || name.starts_with(".zdebug") || name.starts_with(".stab") ||
         name == ".gdb_index";
}

std::string build_id(const Tables& tables) {
  constexpr std::size_t note_header = 16;  // three words, and "GNU"
  const std::string_view note = tables.section_content(".note.gnu.build-id");
  return to_hex(note.substr(std::min(note.size(), note_header)));
}

bool has_debugging_sections(const Tables& tables) {
  return std::ranges::any_of(tables.sections(), [&](const Section& section) {
    return is_debugging_section(tables.section_name(section));
  });
}

bool is_strippable(const Tables& tables) {
  const std::size_t names = tables.header().names_section;
  if (names == SHN_UNDEF || names >= tables.sections().size()) return false;
  // A separate file of debugging information is shipped for that information alone.
  const Segment* dynamic = tables.find_segment(PT_DYNAMIC);
  if (dynamic != nullptr && dynamic->file_size == 0) return false;
  for (std::size_t i = 0; i < tables.sections().size(); ++i) {
    if (is_dispensable(tables, i)) return true;
  }
  return false;
}

Rewrite strip(std::string_view bytes) {
  const Tables tables(bytes);
  if (!is_strippable(tables)) return {.size = bytes.size(), .copies = {{.to = 0, .bytes = bytes}}};
  return Stripper(tables).run();
}

}  // namespace ww::elf
