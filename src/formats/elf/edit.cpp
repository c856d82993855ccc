#include "formats/elf/edit.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/elf/room.h"

namespace ww::elf {
namespace {

void cover(Segment& segment, const Block& block) {
  segment.offset = block.offset;
  segment.address = segment.physical_address = block.address;
  segment.file_size = segment.memory_size = block.size;
}

void cover(Section& section, const Block& block) {
  section.offset = block.offset;
  section.address = block.address;
  section.size = block.size;
}

class Editor {
 public:
  explicit Editor(std::string_view bytes)
      : tables_(bytes),
        segments_(tables_.segments()),
        sections_(tables_.sections()),
        dynamic_(tables_.dynamic()),
        rewrite_{.size = bytes.size(), .copies = {{.to = 0, .bytes = bytes}}} {}

  Rewrite run(const Edit& changes) {
    const Segment* old = tables_.find_segment(PT_DYNAMIC);
    if (old == nullptr || tables_.dynamic_strings().empty()) {
      throw Error(Fault::step, "it is not dynamically linked");
    }
    change_needed(changes);
    change_version_records(changes);
    if (changes.soname) set(DT_SONAME, offset_of(*changes.soname));
    if (changes.search_path) change_search_path(*changes.search_path);

    const bool fits = dynamic_table().size() <= old->file_size;
    if (!added_.empty() || !fits) add_segment(!fits);
    if (fits) {
      std::string table = dynamic_table();
      table.resize(std::max(table.size(), tables_.dynamic().size() * tables_.encoding().dynamic_size()),
                   '\0');
      rewrite_.patches.push_back({.to = old->offset, .bytes = std::move(table)});
    }
    return std::move(rewrite_);
  }

 private:
  // Any string that ends as `text` does will serve, which often spares the file a new segment.
  std::uint64_t offset_of(const std::string& text) {
    const auto [known, is_new] = offsets_.try_emplace(text);
    if (!is_new) return known->second;
    known->second = tables_.dynamic_strings().find(text + '\0');
    if (known->second == std::string_view::npos) {
      known->second = tables_.dynamic_strings().size() + added_.size();
      added_.append(text).push_back('\0');
    }
    return known->second;
  }

  void change_needed(const Edit& changes) {
    std::vector<DynamicEntry> kept;
    for (DynamicEntry entry : dynamic_) {
      if (entry.tag == DT_NEEDED) {
        const std::string name(tables_.dynamic_string(entry.value));
        if (changes.remove_needed.contains(name)) continue;
        if (changes.rename_needed.contains(name)) entry.value = offset_of(changes.rename_needed.at(name));
      }
      kept.push_back(entry);
    }
    if (changes.last_needed) kept.push_back({.tag = DT_NEEDED, .value = offset_of(*changes.last_needed)});
    dynamic_ = std::move(kept);
  }

  void change_version_records(const Edit& changes) {
    for (const VersionRecord& record : tables_.version_records()) {
      const std::string name(tables_.dynamic_string(record.library));
      if (changes.remove_needed.contains(name)) {
        throw Error(Fault::step, fmt::format("it needs versioned symbols of {}, so the link must stay", name),
                    fmt::format("link it without {}", name));
      }
      if (!changes.rename_needed.contains(name)) continue;
      const std::uint64_t offset = offset_of(changes.rename_needed.at(name));
      rewrite_.patches.push_back({.to = record.library_field, .bytes = tables_.encoding().encode(offset, 4)});
    }
  }

  void change_search_path(const std::vector<std::string>& folders) {
    std::erase_if(dynamic_,
                  [](const auto& entry) { return entry.tag == DT_RPATH || entry.tag == DT_RUNPATH; });
    if (!folders.empty()) set(DT_RPATH, offset_of(join(folders, ":")));
  }

  void set(std::uint64_t tag, std::uint64_t value) {
    bool found = false;
    for (DynamicEntry& entry : dynamic_) {
      if (entry.tag != tag) continue;
      entry.value = value;
      found = true;
    }
    if (!found) dynamic_.push_back({.tag = tag, .value = value});
  }

  std::string dynamic_table() const {
    return encode_all(dynamic_, tables_.encoding()) + tables_.encoding().encode_record(DynamicEntry{});
  }

  // The program header table grows where it is if it can, since GNU strip breaks a file that has it
  // elsewhere.
  void add_segment(bool with_dynamic) {
    const std::uint64_t headers_size = (segments_.size() + 1) * tables_.encoding().segment_size();
    const std::optional<Block> in_the_way = block_after_headers(tables_);
    load_ = place_new_segment(tables_, !in_the_way);
    if (in_the_way) move_block(*in_the_way);
    const Block headers =
        in_the_way ? Block{.offset = tables_.header().segments_offset} : reserve(headers_size, 0);
    for (Segment& segment : segments_) {
      if (segment.type != PT_PHDR) continue;
      cover(segment, {headers.offset, in_the_way ? segment.address : headers.address, headers_size});
    }
    move_strings();
    if (with_dynamic) move_dynamic();
    write_tables(headers.offset);
  }

  // Takes the next bytes of the new segment, at an address that is aligned as `like` is.
  Block reserve(std::uint64_t size, std::uint64_t like) {
    const std::uint64_t start = align_up(load_.file_size, block_alignment) + (like % block_alignment);
    load_.file_size = load_.memory_size = start + size;
    rewrite_.size = load_.offset + load_.file_size;
    return {.offset = load_.offset + start, .address = load_.address + start, .size = size};
  }

  // The old place is cleared, so that the wheel does not hold the content twice.
  void move_bytes(std::string_view bytes, const Block& to) {
    const auto from = static_cast<std::uint64_t>(bytes.data() - tables_.bytes().data());
    rewrite_.copies.push_back({.to = to.offset, .bytes = bytes});
    rewrite_.patches.push_back({.to = from, .bytes = std::string(bytes.size(), '\0')});
  }

  void move_block(const Block& from) {
    const Block to = reserve(from.size, from.address);
    move_bytes(tables_.bytes().substr(from.offset, from.size), to);
    const auto follow = [&](std::uint64_t offset, std::uint64_t size) {
      return Block{to.offset + (offset - from.offset), to.address + (offset - from.offset), size};
    };
    for (Section& section : sections_) {
      if (from.holds_offset(section.offset)) cover(section, follow(section.offset, section.size));
    }
    for (Segment& segment : segments_) {
      if (segment.type == PT_LOAD || !from.holds_offset(segment.offset)) continue;
      cover(segment, follow(segment.offset, segment.file_size));
    }
    for (const unsigned tag : {DT_HASH, DT_GNU_HASH, DT_SYMTAB, DT_VERSYM, DT_VERDEF}) {
      const auto address = tables_.find_dynamic(tag);
      if (address && from.holds_address(*address)) set(tag, to.address + (*address - from.address));
    }
  }

  void move_strings() {
    const std::string_view strings = tables_.dynamic_strings();
    const Block to = reserve(strings.size() + added_.size(), 0);
    move_bytes(strings, to);
    rewrite_.patches.push_back({.to = to.offset + strings.size(), .bytes = added_});
    move_section(SHT_STRTAB, tables_.find_dynamic(DT_STRTAB).value_or(0), to);
    set(DT_STRTAB, to.address);
    set(DT_STRSZ, to.size);
  }

  void move_dynamic() {
    const Block to = reserve(dynamic_table().size(), 0);
    rewrite_.patches.push_back({.to = to.offset, .bytes = dynamic_table()});
    move_section(SHT_DYNAMIC, tables_.find_segment(PT_DYNAMIC)->address, to);
    load_.flags |= PF_W;  // the loader relocates the entries where they are
    for (Segment& segment : segments_) {
      if (segment.type != PT_DYNAMIC) continue;
      cover(segment, to);
      segment.flags = load_.flags;
    }
  }

  // Linkers and debuggers read sections where the loader reads segments.
  void move_section(std::uint32_t type, std::uint64_t old_address, const Block& to) {
    for (Section& section : sections_) {
      const bool is_loaded = (section.flags & SHF_ALLOC) != 0;
      if (section.type == type && section.address == old_address && is_loaded) cover(section, to);
    }
  }

  void write_tables(std::uint64_t headers_offset) {
    if (segments_.size() + 1 >= PN_XNUM) throw_damaged("it has no room for another segment");
    const auto last_load = std::ranges::find(segments_.rbegin(), segments_.rend(), PT_LOAD, &Segment::type);
    segments_.insert(last_load.base(), load_);
    Header header = tables_.header();
    header.segments_offset = headers_offset;
    header.segment_count = static_cast<std::uint16_t>(segments_.size());
    if (!sections_.empty()) {
      rewrite_.patches.push_back(
          {.to = header.sections_offset, .bytes = encode_all(sections_, header.encoding)});
    }
    rewrite_.patches.push_back({.to = headers_offset, .bytes = encode_all(segments_, header.encoding)});
    rewrite_.patches.push_back({.to = 0, .bytes = header.encode(tables_.bytes())});
  }

  Tables tables_;
  Segment load_;  // the new one
  std::vector<Segment> segments_;
  std::vector<Section> sections_;
  std::vector<DynamicEntry> dynamic_;
  std::map<std::string, std::uint64_t> offsets_;
  std::string added_;
  Rewrite rewrite_;
};

}  // namespace

Rewrite edit(std::string_view bytes, const Edit& changes) {
  return Editor(bytes).run(changes);
}

}  // namespace ww::elf
