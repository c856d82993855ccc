#include "formats/zip/reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/base/stop_scope.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "formats/zip/deflate.h"
#include "formats/zip/format.h"

namespace ww::zip {
namespace {

constexpr std::uint64_t best_deflate_ratio = 1032;
// Real wheels unpack to a few times their size.
constexpr std::uint64_t plausible_ratio = 200;
constexpr std::uint64_t always_plausible_size = std::uint64_t{1} << 30U;

[[noreturn]] void throw_damaged(std::string_view reason) {
  throw Error(Fault::input, fmt::format("damaged zip file: {}", reason), "download or build the wheel again");
}

[[noreturn]] void throw_refused(std::string_view reason) {
  throw Error(Fault::input, std::string(reason), "build the wheel again with a standard build backend");
}

std::string printable(std::string_view name) {
  std::string text;
  for (const char letter : name.substr(0, 200)) {
    const auto byte = static_cast<std::uint8_t>(letter);
    text += byte >= 0x20 && byte < 0x7f ? std::string(1, letter) : fmt::format("\\x{:02x}", byte);
  }
  return text;
}

// Takes little-endian fields from the front.
class Fields {
 public:
  explicit Fields(std::string_view bytes, std::uint64_t offset = 0) : rest_(bytes) { take(offset); }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw_damaged("a record is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint64_t number(unsigned size) { return from_little_endian(take(size)); }

  void expect(std::string_view signature, std::string_view what) {
    if (take(signature.size()) != signature) throw_damaged(fmt::format("{} is not where it should be", what));
  }

  std::size_t left() const { return rest_.size(); }

 private:
  std::string_view rest_;
};

struct Directory {
  std::uint64_t count = 0;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
};

struct Listed {
  Member member;
  std::uint64_t offset = 0;
  std::uint64_t data_size = 0;
};

std::size_t find_end_record(std::string_view archive) {
  const std::size_t earliest =
      archive.size() - std::min(archive.size(), format::end_record_size + format::full16);
  const std::size_t at = archive.substr(earliest).rfind(format::end_record);
  if (at != std::string_view::npos) return earliest + at;
  if (archive.starts_with(format::local_header)) throw_damaged("its end is missing");
  throw Error(Fault::input, "it is not a zip file", "download or build the wheel again");
}

Directory find_directory(std::string_view archive) {
  const std::size_t end = find_end_record(archive);
  Fields fields(archive, end + format::end_record.size());
  const std::uint64_t disks = fields.number(4);
  if (disks != 0 && disks != format::full32) throw_refused("it is one part of a split zip file");
  fields.take(2);  // entries on this disk
  const Directory directory{.count = fields.number(2), .size = fields.number(4), .offset = fields.number(4)};
  fields.take(fields.number(2));  // comment
  if (end < format::end_locator64_size) return directory;

  Fields locator(archive, end - format::end_locator64_size);
  if (locator.take(4) != format::end_locator64) return directory;
  locator.take(4);  // disk
  Fields wide(archive, locator.number(8));
  wide.expect(format::end_record64, "the zip64 end record");
  wide.take(28);  // its size, versions and disks
  return {.count = wide.number(8), .size = wide.number(8), .offset = wide.number(8)};
}

void read_zip64_fields(Fields extras, Listed& entry) {
  while (extras.left() >= 4) {
    const std::uint64_t kind = extras.number(2);
    Fields content(extras.take(extras.number(2)));
    if (kind != format::zip64_extra) continue;
    for (std::uint64_t* field : {&entry.member.size, &entry.data_size, &entry.offset}) {
      if (*field == format::full32) *field = content.number(8);
    }
    return;
  }
}

void check_entry(const Listed& entry, std::uint64_t flags, std::uint64_t method) {
  const Member& member = entry.member;
  std::string_view name = member.name;
  if (name.ends_with('/')) name.remove_suffix(1);
  if (!is_safe_name(name)) {
    throw_refused(
        fmt::format("the member name \"{}\" is not a plain relative path in UTF-8", printable(name)));
  }
  if ((flags & format::encrypted_flag) != 0) throw_refused(fmt::format("{} is encrypted", name));
  if (method != format::stored && method != format::deflated) {
    throw_refused(fmt::format("{} is compressed with method {}, and wheels use deflate", name, method));
  }
  if (member.deflated ? member.size / best_deflate_ratio > entry.data_size : member.size != entry.data_size) {
    throw_damaged(fmt::format("{} cannot have the size that it claims", name));
  }
}

Listed read_entry(Fields& fields) {
  Listed entry;
  fields.expect(format::directory_entry, "an entry of the directory");
  fields.take(4);  // versions
  const std::uint64_t flags = fields.number(2);
  const std::uint64_t method = fields.number(2);
  fields.take(4);  // time
  entry.member.deflated = method == format::deflated;
  entry.member.crc = static_cast<std::uint32_t>(fields.number(4));
  entry.data_size = fields.number(4);
  entry.member.size = fields.number(4);
  const std::uint64_t name_size = fields.number(2);
  const std::uint64_t extras_size = fields.number(2);
  const std::uint64_t comment_size = fields.number(2);
  fields.take(6);  // disk, and attributes for other systems
  entry.member.executable = (fields.number(2) & 0100U) != 0;
  entry.offset = fields.number(4);
  entry.member.name = fields.take(name_size);
  read_zip64_fields(Fields(fields.take(extras_size)), entry);
  fields.take(comment_size);
  check_entry(entry, flags, method);
  return entry;
}

// Sets the entry's data, and returns where that ends.
std::uint64_t locate_data(std::string_view area, Listed& entry) {
  Fields fields(area, entry.offset);
  fields.expect(format::local_header, entry.member.name);
  fields.take(4);  // version and flags
  const bool deflated = fields.number(2) == format::deflated;
  fields.take(16);  // time, then the checksum and sizes, which a streaming writer leaves empty
  const std::uint64_t name_size = fields.number(2);
  const std::uint64_t extras_size = fields.number(2);
  if (fields.take(name_size) != entry.member.name || deflated != entry.member.deflated) {
    throw_damaged(fmt::format("the two headers of {} disagree", entry.member.name));
  }
  fields.take(extras_size);
  entry.member.data = fields.take(entry.data_size);
  return area.size() - fields.left();
}

std::vector<Member> locate_members(std::string_view area, std::vector<Listed> entries) {
  std::ranges::stable_sort(entries, {}, &Listed::offset);
  std::vector<Member> members;
  std::uint64_t end = 0;
  for (Listed& entry : entries) {
    if (entry.offset < end) throw_damaged(fmt::format("{} overlaps another member", entry.member.name));
    end = locate_data(area, entry);
    if (!entry.member.name.ends_with('/')) members.push_back(std::move(entry.member));
  }
  std::ranges::sort(members, {}, &Member::name);
  return members;
}

void check_members(const std::vector<Member>& members, std::uint64_t archive_size) {
  std::uint64_t total = 0;
  for (auto member = members.begin(); member != members.end(); ++member) {
    total += member->size;
    if (member != members.begin() && member->name == std::prev(member)->name) {
      throw_refused(fmt::format("it holds {} twice", member->name));
    }
    const std::string as_folder = member->name + '/';
    const auto inside = std::ranges::lower_bound(member, members.end(), as_folder, {}, &Member::name);
    if (inside != members.end() && inside->name.starts_with(as_folder)) {
      throw_refused(fmt::format("it holds {} both as a file and as a folder", member->name));
    }
  }
  if (total > always_plausible_size && total / plausible_ratio > archive_size) {
    throw_refused(fmt::format("its {} would unpack to {}, which no real wheel does",
                              format_size(archive_size), format_size(total)));
  }
}

}  // namespace

std::vector<Member> read_members(std::string_view archive) {
  const Directory directory = find_directory(archive);
  Fields fields(Fields(archive, directory.offset).take(directory.size));
  std::vector<Listed> entries;
  while (fields.left() > 0) entries.push_back(read_entry(fields));
  if (entries.size() != directory.count) throw_damaged("its directory has the wrong number of entries");
  std::vector<Member> members = locate_members(archive.substr(0, directory.offset), std::move(entries));
  check_members(members, archive.size());
  return members;
}

namespace {

constexpr std::size_t longest_name = 4096;  // that Linux could install
constexpr std::size_t stored_piece_size = std::size_t{1} << 20U;

void require_intact(const Member& member, bool intact) {
  if (!intact) throw_damaged(member.name + " does not match its size and checksum");
}

}  // namespace

Buffer Member::read() const {
  // Inflating in one call is faster, but cannot be stopped.
  constexpr std::uint64_t most_at_once = std::uint64_t{512} << 20U;
  Buffer content(size);
  if (size > most_at_once) {
    char* next = content.span().data();
    read_into([&](std::string_view piece) { next = std::ranges::copy(piece, next).out; });
    return content;
  }
  if (deflated) {
    require_intact(*this, inflate_whole(data, content.span()));
  } else {
    std::copy_n(data.begin(), size, content.span().data());
  }
  require_intact(*this, crc32_of(content.view()) == crc);
  return content;
}

void Member::read_into(const ByteSink& sink) const {
  if (size <= Buffer::largest_in_memory) {
    sink(read().view());
    return;
  }
  std::uint32_t found = 0;
  const auto pass_on = [&](std::string_view piece) {
    StopScope::check();
    found = crc32_of(piece, found);
    sink(piece);
  };
  if (deflated) {
    require_intact(*this, inflate_in_pieces(data, size, pass_on));
  } else {
    for (std::size_t at = 0; at < size; at += stored_piece_size) pass_on(data.substr(at, stored_piece_size));
  }
  require_intact(*this, found == crc);
}

Digest Member::digest() const {
  Hasher hasher;
  read_into([&](std::string_view piece) { hasher.update(piece); });
  return hasher.finish();
}

std::string Member::peek(std::size_t count) const {
  return deflated ? inflate_start(data, count) : std::string(data.substr(0, count));
}

bool is_safe_name(std::string_view name) {
  if (name.empty() || name.size() > longest_name || contains(name, "\\")) return false;
  for (std::string_view rest = name; !rest.empty();) {
    // The code is 0 for bytes that are not UTF-8.
    const auto [code, length] = first_character(rest);
    if (code < 0x20 || code == 0x7f) return false;
    rest.remove_prefix(length);
  }
  const std::string enclosed = fmt::format("/{}/", name);
  return !contains(enclosed, "//") && !contains(enclosed, "/./") && !contains(enclosed, "/../");
}

}  // namespace ww::zip
