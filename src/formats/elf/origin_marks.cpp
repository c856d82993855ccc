#include "formats/elf/origin_marks.h"

#include <elf.h>
#include <fmt/core.h>

#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"

namespace ww::elf {
namespace {

// script/helpers/mark_crates.sh writes the same.
constexpr std::string_view origin_section = ".wheelworks.origin";
constexpr std::string_view origin_start = "wheelworks: holds ";

// The mark is a loaded note, since no stripping and no garbage collection of the linker's removes those.
std::string marked_object(std::string_view object, std::string_view text) {
  std::string bytes(object);
  if (!has_magic(object) || Header::parse(object).type != ET_REL) return bytes;
  const Tables tables(object);
  Header header = tables.header();
  std::vector<Section> sections = tables.sections();
  if (header.names_section == SHN_UNDEF || header.names_section >= sections.size() ||
      sections.size() + 1 >= SHN_LORESERVE)
    return bytes;
  const auto add = [&](std::string_view content) {
    bytes.resize(align_up(bytes.size(), 8));
    bytes += content;
    return bytes.size() - content.size();
  };
  const std::string name = fmt::format("{}{}{}", origin_start, text, '\0');
  std::string note = header.encoding.encode(name.size(), 4) + std::string(8, '\0') + name;
  note.resize(align_up(note.size(), 4));

  Section& names = sections[header.names_section];
  const std::string old_names(slice(object, names.offset, names.size, "the table of section names"));
  names.offset = add(fmt::format("{}{}{}", old_names, origin_section, '\0'));
  names.size = bytes.size() - names.offset;
  sections.push_back({.name = static_cast<std::uint32_t>(old_names.size()),
                      .type = SHT_NOTE,
                      .flags = SHF_ALLOC,
                      .offset = add(note),
                      .size = note.size(),
                      .alignment = 4});
  header.section_count = static_cast<std::uint16_t>(sections.size());
  header.sections_offset = add(encode_all(sections, header.encoding));
  return bytes.replace(0, header.encoding.header_size(), header.encode(object));
}

// An archive's index is a count, and then the place of a member for each symbol.
void move_index(std::string& archive, std::size_t index, unsigned width,
                const std::map<std::uint64_t, std::uint64_t>& new_places) {
  const Encoding numbers{.big_endian = true};
  const std::uint64_t count = numbers.read(archive, index, width);
  for (std::uint64_t entry = 1; entry <= count; ++entry) {
    const std::uint64_t at = index + (entry * width);
    const std::uint64_t* place = find_value(new_places, numbers.read(archive, at, width));
    if (place == nullptr) throw_damaged("its index names no member");
    archive.replace(at, width, numbers.encode(*place, width));
  }
}

}  // namespace

std::optional<std::string> mark_archive(std::string_view archive, std::string_view text) try {
  constexpr std::string_view magic = "!<arch>\n";
  constexpr std::size_t header_size = 60;
  constexpr std::size_t size_field = 48;
  if (!archive.starts_with(magic)) return std::nullopt;
  std::string marked(magic);
  std::map<std::uint64_t, std::uint64_t> new_places;
  for (std::uint64_t at = magic.size(); at < archive.size();) {
    const std::string_view header = slice(archive, at, header_size, "a member's header");
    const std::uint64_t size = parse_unsigned(trim(header.substr(size_field, 10))).value_or(UINT64_MAX);
    const std::string member = marked_object(slice(archive, at + header_size, size, "a member"), text);
    new_places[at] = marked.size();
    marked += fmt::format("{}{:<10}`\n", header.substr(0, size_field), member.size()) + member;
    marked.resize(align_up(marked.size(), 2), '\n');
    at += header_size + align_up(size, 2);
  }
  const std::string_view first = trim(archive.substr(magic.size(), 16));
  if (first == "/" || first == "/SYM64/")
    move_index(marked, magic.size() + header_size, first == "/" ? 4 : 8, new_places);
  // BSD's index has places too, in a form that Linux's tools do not write.
  return contains(archive.substr(0, 2 * header_size), "__.SYMDEF") ? std::nullopt : std::optional(marked);
} catch (const Error&) {
  return std::nullopt;  // The linker will say what is wrong with it.
}

std::vector<std::string> read_origin_marks(const Tables& tables) {
  std::set<std::string_view> texts;
  for (std::string_view rest = tables.section_content(origin_section);
       const auto parts = split_once(rest, origin_start);) {
    const std::string_view text = parts->second.substr(0, parts->second.find('\0'));
    texts.insert(text);
    rest = parts->second.substr(text.size());
  }
  return {texts.begin(), texts.end()};
}

}  // namespace ww::elf
