#include "formats/elf/linking.h"

#include <elf.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>

#include "core/base/text.h"
#include "formats/elf/strip.h"
#include "formats/elf/tables.h"

namespace ww::elf {
namespace {

// One ELF file, which may lie inside an archive.
class EditableFile {
 public:
  EditableFile(std::string& whole, std::string_view file) : whole_(whole), tables_(file) {}

  const Tables& tables() const { return tables_; }

  std::string_view content(const Section& section) const {
    return slice(tables_.bytes(), section.offset, section.size, "a section");
  }

  // From the string table that `owner` links to.
  std::string_view name(const Section& owner, std::uint64_t offset) const {
    if (owner.link >= tables_.sections().size()) throw_damaged("a table has no names");
    const std::string_view names = content(tables_.sections()[owner.link]);
    const std::string_view rest = names.substr(std::min<std::uint64_t>(offset, names.size()));
    return rest.substr(0, rest.find('\0'));
  }

  void put(std::uint64_t offset, const std::string& bytes) {
    const std::string_view old = slice(tables_.bytes(), offset, bytes.size(), "a table");
    std::ranges::copy(bytes, whole_.begin() + (old.data() - whole_.data()));
  }

 private:
  std::string& whole_;
  Tables tables_;
};

void for_each_object(std::string& bytes, const std::function<void(EditableFile&)>& edit) {
  const auto visit = [&](std::string_view member) {
    if (!has_magic(member) || Header::parse(member).type != ET_REL) return;
    EditableFile object(bytes, member);
    edit(object);
  };
  constexpr std::string_view archive_magic = "!<arch>\n";
  constexpr std::size_t member_header = 60;
  if (!bytes.starts_with(archive_magic)) {
    visit(bytes);
    return;
  }
  for (std::uint64_t at = archive_magic.size(); at + member_header <= bytes.size();) {
    const std::uint64_t size = parse_unsigned(trim(std::string_view(bytes).substr(at + 48, 10))).value_or(0);
    visit(slice(bytes, at + member_header, size, "an archive's member"));
    at += member_header + align_up(size, 2);
  }
}

struct SymbolRow {
  std::uint64_t index = 0;
  std::string_view name;
  bool is_shared_instance = false;  // weak and visible, as those of templates and inline functions are
};

std::vector<SymbolRow> global_definitions(const EditableFile& file, const Section& table) {
  const Encoding encoding = file.tables().encoding();
  const std::string_view symbols = file.content(table);
  std::vector<SymbolRow> rows;
  // The local symbols come first, and `info` counts them.
  for (std::uint64_t index = table.info; index < symbols.size() / encoding.symbol_size(); ++index) {
    const std::uint64_t at = index * encoding.symbol_size();
    if (encoding.read(symbols, at + encoding.symbol_info_offset() + 2, 2) == SHN_UNDEF) continue;
    const std::uint64_t info = encoding.read(symbols, at + encoding.symbol_info_offset(), 1);
    const std::uint64_t other = encoding.read(symbols, at + encoding.symbol_info_offset() + 1, 1);
    rows.push_back(
        {.index = index,
         .name = file.name(table, encoding.read(symbols, at, 4)),
         .is_shared_instance = ELF64_ST_BIND(info) == STB_WEAK && ELF64_ST_VISIBILITY(other) == STV_DEFAULT});
  }
  return rows;
}

void for_each_definition(std::string& archive,
                         const std::function<void(EditableFile&, const Section&, const SymbolRow&)>& visit) {
  for_each_object(archive, [&](EditableFile& object) {
    for (const Section& table : object.tables().sections()) {
      if (table.type != SHT_SYMTAB) continue;
      for (const SymbolRow& symbol : global_definitions(object, table)) visit(object, table, symbol);
    }
  });
}

void make_reference(EditableFile& object, const Section& table, const SymbolRow& symbol) {
  const Encoding encoding = object.tables().encoding();
  const std::uint64_t at = table.offset + (symbol.index * encoding.symbol_size());
  const std::uint64_t info_at = at + encoding.symbol_info_offset();
  const bool is_thread_local = ELF64_ST_TYPE(encoding.read(object.tables().bytes(), info_at, 1)) == STT_TLS;
  // All but its name.
  object.put(at + 4, std::string(encoding.symbol_size() - 4, '\0'));
  object.put(info_at, encoding.encode(ELF64_ST_INFO(STB_GLOBAL, is_thread_local ? STT_TLS : STT_NOTYPE), 1));
}

const Section& section_of_type(const Tables& tables, std::uint32_t type) {
  const auto found = std::ranges::find(tables.sections(), type, &Section::type);
  if (found == tables.sections().end()) throw_damaged("it has no versioned symbols");
  return *found;
}

// By the number that symbols refer to them with.
std::map<std::uint64_t, std::string_view> defined_versions(const EditableFile& file) {
  const Encoding encoding = file.tables().encoding();
  const Section& section = section_of_type(file.tables(), SHT_GNU_verdef);
  const std::string_view table = file.content(section);
  std::map<std::uint64_t, std::string_view> versions;
  for (std::uint64_t at = 0, next = 1; next != 0; at += next) {
    const std::uint64_t names = at + encoding.read(table, at + offsetof(Elf64_Verdef, vd_aux), 4);
    versions[encoding.read(table, at + offsetof(Elf64_Verdef, vd_ndx), 2)] =
        file.name(section, encoding.read(table, names, 4));
    next = encoding.read(table, at + offsetof(Elf64_Verdef, vd_next), 4);
  }
  return versions;
}

// The table of needed versions, with each library's entries right after it. The layout is that of both
// classes.
std::string encode_needs(const Tables& tables, const std::vector<VersionRecord>& records) {
  constexpr std::uint64_t entry_size = sizeof(Elf64_Verneed);
  const Encoding encoding = tables.encoding();
  std::string table;
  for (const VersionRecord& record : records) {
    const std::uint64_t count = record.versions.size();
    table += encoding.encode(VER_NEED_CURRENT, 2) + encoding.encode(count, 2) +
             encoding.encode(record.library, 4) + encoding.encode(entry_size, 4) +
             encoding.encode(&record == &records.back() ? 0 : entry_size * (count + 1), 4);
    for (const VersionRecord::Version& version : record.versions) {
      table += tables.bytes().substr(version.offset, offsetof(Elf64_Vernaux, vna_next));
      table += encoding.encode(&version == &record.versions.back() ? 0 : entry_size, 4);
    }
  }
  return table;
}

void set_count_of_needs(EditableFile& file, std::uint64_t count, std::uint64_t size) {
  const Tables& tables = file.tables();
  std::vector<DynamicEntry> dynamic = tables.dynamic();
  for (DynamicEntry& entry : dynamic) {
    if (entry.tag == DT_VERNEEDNUM) entry.value = count;
  }
  std::vector<Section> sections = tables.sections();
  Section& needs = *std::ranges::find(sections, std::uint32_t{SHT_GNU_verneed}, &Section::type);
  needs.info = static_cast<std::uint32_t>(count);
  needs.size = size;
  file.put(tables.find_segment(PT_DYNAMIC)->offset, encode_all(dynamic, tables.encoding()));
  file.put(tables.header().sections_offset, encode_all(sections, tables.encoding()));
}

}  // namespace

void drop_needed_versions(std::string& library, const Names& versions) {
  EditableFile file(library, library);
  const Tables& tables = file.tables();
  std::vector<VersionRecord> records = tables.version_records();
  std::set<std::uint64_t> dropped;
  for (VersionRecord& record : records) {
    std::erase_if(record.versions, [&](const VersionRecord::Version& version) {
      return versions.contains(tables.dynamic_string(version.name)) && dropped.insert(version.index).second;
    });
  }
  if (dropped.empty()) return;
  std::erase_if(records, [](const VersionRecord& record) { return record.versions.empty(); });
  const std::string table = encode_needs(tables, records);
  const Section& needs = section_of_type(tables, SHT_GNU_verneed);
  if (table.empty() || table.size() > needs.size) throw_damaged("its table of needed versions cannot shrink");
  file.put(needs.offset, table + std::string(needs.size - table.size(), '\0'));
  set_count_of_needs(file, records.size(), table.size());

  const Section& numbers = section_of_type(tables, SHT_GNU_versym);
  for (std::uint64_t at = 0; at + 2 <= numbers.size; at += 2) {
    if (dropped.contains(tables.encoding().read(file.content(numbers), at, 2)))
      file.put(numbers.offset + at, tables.encoding().encode(VER_NDX_GLOBAL, 2));
  }
}

Names keep_only_versions(std::string& library, const Names& versions) {
  // A linker binds only to a symbol's default version, which is the one without this bit.
  constexpr std::uint64_t not_default = 0x8000;
  EditableFile file(library, library);
  const Encoding encoding = file.tables().encoding();
  const Section& numbers = section_of_type(file.tables(), SHT_GNU_versym);
  std::map<std::uint64_t, std::string_view> names = defined_versions(file);
  Names kept;
  for (const SymbolRow& symbol : global_definitions(file, section_of_type(file.tables(), SHT_DYNSYM))) {
    const std::uint64_t number = encoding.read(file.content(numbers), 2 * symbol.index, 2);
    if (versions.contains(names[number])) {
      kept.emplace(symbol.name);
    } else {
      file.put(numbers.offset + (2 * symbol.index), encoding.encode(number | not_default, 2));
    }
  }
  return kept;
}

void undefine(std::string& archive, const Names& symbols) {
  for_each_definition(archive, [&](EditableFile& object, const Section& table, const SymbolRow& symbol) {
    if (symbols.contains(symbol.name)) make_reference(object, table, symbol);
  });
}

void undefine_repeats(std::string& archive) {
  std::map<std::string_view, std::string_view> smallest;
  for_each_definition(archive, [&](EditableFile& object, const Section& /*table*/, const SymbolRow& symbol) {
    const std::string_view member = object.tables().bytes();
    std::string_view& known = smallest.try_emplace(symbol.name, member).first->second;
    if (member.size() < known.size()) known = member;
  });
  for_each_definition(archive, [&](EditableFile& object, const Section& table, const SymbolRow& symbol) {
    if (symbol.is_shared_instance && smallest.at(symbol.name).data() != object.tables().bytes().data())
      make_reference(object, table, symbol);
  });
}

void exclude_debugging(std::string& object_or_archive) {
  for_each_object(object_or_archive, [](EditableFile& object) {
    const Tables& tables = object.tables();
    std::vector<Section> sections = tables.sections();
    for (Section& section : sections) {
      if (is_debugging_section(tables.section_name(section))) section.flags |= SHF_EXCLUDE;
    }
    object.put(tables.header().sections_offset, encode_all(sections, tables.encoding()));
  });
}

}  // namespace ww::elf
