#include "formats/elf/summary.h"

#include <elf.h>

#include <algorithm>
#include <bit>
#include <map>

#include "core/base/text.h"
#include "formats/elf/origin_marks.h"
#include "formats/elf/strip.h"
#include "formats/elf/tables.h"

namespace ww::elf {
namespace {

constexpr std::uint32_t x86_isa_needed = 0xc0008002;  // older <elf.h> lack it
constexpr std::uint64_t version_index_mask = 0x7fff;
constexpr std::ptrdiff_t most_search_folders = 4096;

// The table does not store the count: it ends with the chain of the last bucket in use.
std::uint64_t count_by_gnu_hash(Encoding encoding, std::string_view table) {
  Cursor fields(encoding, table);
  const std::uint64_t bucket_count = fields.u32();
  const std::uint64_t first_hashed = fields.u32();
  const std::uint64_t buckets = 16 + (std::uint64_t{fields.u32()} * encoding.word_size());
  std::uint64_t last = 0;
  for (std::uint64_t i = 0; i < bucket_count; ++i) {
    last = std::max(last, encoding.read(table, buckets + (4 * i), 4));
  }
  if (last < first_hashed) return first_hashed;
  const std::uint64_t chains = buckets + (4 * bucket_count);
  while (encoding.read(table, chains + (4 * (last - first_hashed)), 4) % 2 == 0) ++last;
  return last + 1;
}

std::uint64_t count_symbols(const Tables& tables, std::uint64_t address) {
  const Encoding encoding = tables.encoding();
  for (const Section& section : tables.sections()) {
    if (section.type == SHT_DYNSYM && section.address == address)
      return section.size / encoding.symbol_size();
  }
  if (const auto hash = tables.find_dynamic(DT_HASH)) {
    const unsigned size = tables.header().machine == EM_S390 ? encoding.word_size() : 4;
    return encoding.read(tables.mapped_from(*hash, "the hash table"), size, size);
  }
  const auto hash = tables.find_dynamic(DT_GNU_HASH);
  return hash ? count_by_gnu_hash(encoding, tables.mapped_from(*hash, "the hash table")) : 0;
}

// Returns, for each index that symbols use, the place in `summary.versions`.
std::map<std::uint64_t, std::size_t> read_versions(const Tables& tables, Summary& summary) {
  std::map<std::uint64_t, std::size_t> places;
  for (const VersionRecord& record : tables.version_records()) {
    for (const auto& version : record.versions) {
      places[version.index & version_index_mask] = summary.versions.size();
      summary.versions.push_back({.library = std::string(tables.dynamic_string(record.library)),
                                  .version = std::string(tables.dynamic_string(version.name))});
    }
  }
  return places;
}

void read_symbols(const Tables& tables, Summary& summary) {
  const auto places = read_versions(tables, summary);
  const auto address = tables.find_dynamic(DT_SYMTAB);
  if (!address) return;
  const Encoding encoding = tables.encoding();
  const std::string_view symbols = tables.mapped_from(*address, "the symbol table");
  const auto indexes_address = tables.find_dynamic(DT_VERSYM);
  const std::string_view indexes =
      indexes_address ? tables.mapped_from(*indexes_address, "the table of symbol versions") : "";
  const std::uint64_t info_at = encoding.symbol_info_offset();

  const std::uint64_t count = count_symbols(tables, *address);
  for (std::uint64_t i = 1; i < count; ++i) {
    const std::uint64_t at = i * encoding.symbol_size();
    const auto name = [&] { return tables.dynamic_string(encoding.read(symbols, at, 4)); };
    const bool undefined = encoding.read(symbols, at + info_at + 2, 2) == SHN_UNDEF;
    if (undefined && encoding.read(symbols, at + info_at, 1) >> 4U == STB_GLOBAL) {
      summary.required_symbols.emplace_back(name());
    }
    if (!undefined && has_python_prefix(name())) summary.python_exports.emplace_back(name());
    if (indexes.empty()) continue;
    const auto place = places.find(encoding.read(indexes, 2 * i, 2) & version_index_mask);
    if (place != places.end()) summary.versions[place->second].symbols.emplace_back(name());
  }
}

std::vector<std::string> read_search_path(const Tables& tables, std::uint64_t tag) {
  const auto offset = tables.find_dynamic(tag);
  if (!offset) return {};
  const std::string_view text = tables.dynamic_string(*offset);
  if (std::ranges::count(text, ':') >= most_search_folders)
    throw_damaged("its library search path has no end");
  return split(text, ':');
}

void read_names(const Tables& tables, Summary& summary) {
  for (const DynamicEntry& entry : tables.dynamic()) {
    if (entry.tag == DT_NEEDED) summary.needed.emplace_back(tables.dynamic_string(entry.value));
    if (entry.tag == DT_SONAME) summary.soname = tables.dynamic_string(entry.value);
  }
  summary.uses_runpath = tables.find_dynamic(DT_RUNPATH).has_value();
  summary.search_path = read_search_path(tables, summary.uses_runpath ? DT_RUNPATH : DT_RPATH);
  if (summary.uses_runpath) summary.ignored_rpath = read_search_path(tables, DT_RPATH);
  if (const Segment* segment = tables.find_segment(PT_INTERP); segment != nullptr && segment->file_size > 0) {
    const std::string_view text =
        slice(tables.bytes(), segment->offset, segment->file_size, "the interpreter");
    summary.interpreter = text.substr(0, text.find('\0'));
  }
}

// One bit for each level, from the baseline up.
std::uint64_t isa_bits_in_properties(Encoding encoding, std::string_view properties) {
  std::uint64_t bits = 0;
  for (std::uint64_t at = 0; at + 12 <= properties.size();) {
    Cursor fields(encoding, properties, at);
    const std::uint32_t type = fields.u32();
    const std::uint32_t size = fields.u32();
    if (type == x86_isa_needed && size == 4) bits |= fields.u32();
    at += 8 + align_up(size, 8);
  }
  return bits;
}

// The loader passes over notes that it cannot read, and so does this.
std::uint64_t isa_bits_in_notes(Encoding encoding, std::string_view notes, std::uint64_t alignment) {
  std::uint64_t bits = 0;
  for (std::uint64_t at = 0; at + 12 <= notes.size();) {
    Cursor fields(encoding, notes, at);
    const std::uint32_t name_size = fields.u32();
    const std::uint32_t size = fields.u32();
    const std::uint64_t content = align_up(at + 12 + name_size, alignment);
    if (content + size > notes.size()) break;
    if (fields.u32() == NT_GNU_PROPERTY_TYPE_0 && name_size == 4 && notes.substr(at + 12, 3) == "GNU") {
      bits |= isa_bits_in_properties(encoding, notes.substr(content, size));
    }
    at = align_up(content + size, alignment);
  }
  return bits;
}

unsigned read_x86_64_level(const Tables& tables) {
  std::uint64_t bits = 1;
  for (const Segment& segment : tables.segments()) {
    if ((segment.type != PT_NOTE && segment.type != property_segment) || segment.file_size == 0) continue;
    const std::string_view notes = slice(tables.bytes(), segment.offset, segment.file_size, "a note");
    tables.spend(notes.size());
    bits |= isa_bits_in_notes(tables.encoding(), notes, segment.alignment == 8 ? 8 : 4);
  }
  return static_cast<unsigned>(std::bit_width(bits));
}

bool has_executable_stack(const Tables& tables) {
  if (const Segment* stack = tables.find_segment(PT_GNU_STACK)) return (stack->flags & PF_X) != 0;
  const Architecture* architecture = tables.header().architecture();
  return !tables.dynamic().empty() && architecture != nullptr && architecture->executable_stack_by_default;
}

std::vector<std::string> read_processor_marks(const Tables& tables) {
  std::vector<std::string> marks;
  for (const std::string_view section : {native_marks_section, processor_marks_section}) {
    for (std::string_view rest = tables.section_content(section);
         const auto parts = split_once(rest, processor_mark_start);) {
      rest = parts->second;
      rest.remove_prefix(marks.emplace_back(rest.substr(0, rest.find('\0'))).size());
    }
  }
  const std::string_view go_settings = tables.section_content(".go.buildinfo");
  for (const std::string name : {"GOAMD64=", "GOARM64="}) {
    const auto parts = split_once(go_settings, "build\t" + name);
    const std::string level(parts ? parts->second.substr(0, parts->second.find_first_of(",\n")) : "");
    if (parts && level != "v1" && level != "v2" && level != "v8.0") marks.push_back(name + level);
  }
  return marks;
}

}  // namespace

std::vector<std::string> exported_symbols(std::string_view bytes) {
  const Tables tables(bytes);
  const auto address = tables.find_dynamic(DT_SYMTAB);
  if (!address) return {};
  const Encoding encoding = tables.encoding();
  const std::string_view symbols = tables.mapped_from(*address, "the symbol table");
  std::vector<std::string> names;
  for (std::uint64_t i = 1, count = count_symbols(tables, *address); i < count; ++i) {
    const std::uint64_t info_at = (i * encoding.symbol_size()) + encoding.symbol_info_offset();
    const std::uint64_t section = encoding.read(symbols, info_at + 2, 2);
    if (section != SHN_UNDEF && section != SHN_ABS && encoding.read(symbols, info_at, 1) >> 4U == STB_GLOBAL)
      names.emplace_back(tables.dynamic_string(encoding.read(symbols, i * encoding.symbol_size(), 4)));
  }
  return names;
}

bool has_python_prefix(std::string_view symbol) {
  return symbol.starts_with("Py") || symbol.starts_with("_Py");
}

Summary summarize(std::string_view bytes) {
  const Tables tables(bytes);
  Summary summary{.architecture = tables.header().architecture()};
  read_names(tables, summary);
  read_symbols(tables, summary);
  // Some libraries name an interpreter so that they can be run to print their version.
  summary.is_program = tables.header().type == ET_EXEC ||
                       (tables.find_dynamic(DT_FLAGS_1).value_or(0) & DF_1_PIE) != 0 ||
                       (!summary.interpreter.empty() && summary.soname.empty());
  summary.executable_stack = has_executable_stack(tables);
  if (tables.header().machine == EM_X86_64) summary.x86_64_level = read_x86_64_level(tables);
  summary.processor_marks = read_processor_marks(tables);
  summary.origin_marks = read_origin_marks(tables);
  summary.has_rust = contains(tables.section_content(".comment"), "rustc version");
  summary.strippable = is_strippable(tables);
  return summary;
}

}  // namespace ww::elf
