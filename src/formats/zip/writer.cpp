#include "formats/zip/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/stop_scope.h"
#include "formats/zip/deflate.h"

namespace ww::zip {
namespace {

// This many full pieces are compressed before any is written, which bounds the memory in use.
constexpr std::size_t pieces_per_round = 32;
constexpr std::size_t write_size = std::size_t{256} << 10U;
constexpr std::uint64_t plain_version = 20;
constexpr std::uint64_t zip64_version = 45;

constexpr auto field = little_endian;

std::string zip64_extra(const std::vector<std::uint64_t>& values) {
  if (values.empty()) return {};
  std::string bytes = field(format::zip64_extra, 2) + field(8 * values.size(), 2);
  for (const std::uint64_t value : values) bytes += field(value, 8);
  return bytes;
}

std::uint32_t to_dos_time(std::int64_t unix_time) {
  constexpr std::int64_t start_of_1980 = 315532800;
  constexpr std::int64_t end_of_2107 = 4354819199;
  const std::time_t time = std::clamp(unix_time, start_of_1980, end_of_2107);
  std::tm utc{};
  ::gmtime_r(&time, &utc);
  const auto day =
      static_cast<std::uint32_t>(((utc.tm_year - 80) * 512) + ((utc.tm_mon + 1) * 32) + utc.tm_mday);
  const auto second = static_cast<std::uint32_t>((utc.tm_hour * 2048) + (utc.tm_min * 32) + (utc.tm_sec / 2));
  return (day << 16U) | second;
}

bool is_ascii(std::string_view name) {
  return std::ranges::all_of(name, [](char letter) { return static_cast<std::uint8_t>(letter) < 0x80; });
}

}  // namespace

struct Writer::Piece {
  const NewMember* entry;
  std::string_view content;
  bool first;
  bool last;
  std::string compressed;

  bool is_stored() const { return first && last && (content.empty() || compressed.size() >= content.size()); }
};

Writer::Writer(File& file, const WriterOptions& options)
    : file_(file), options_(options), dos_time_(to_dos_time(options.file_time)) {}

void Writer::add(std::span<const NewMember> entries) {
  std::vector<Piece> round;
  std::size_t round_size = 0;
  for (const NewMember& entry : entries) {
    if (!is_safe_name(entry.name)) {
      throw Error(Fault::step, fmt::format("\"{}\" cannot be the name of a file in a wheel", entry.name));
    }
    std::string_view rest = entry.content;
    for (bool first = true; first || !rest.empty(); first = false) {
      const std::string_view content = rest.substr(0, options_.piece_size);
      rest.remove_prefix(content.size());
      round.push_back({.entry = &entry, .content = content, .first = first, .last = rest.empty()});
      round_size += content.size();
      if (round_size < pieces_per_round * options_.piece_size) continue;
      write_round(round);
      round_size = 0;
    }
  }
  write_round(round);
}

void Writer::write_round(std::vector<Piece>& pieces) {
  std::vector<Piece*> work;
  for (Piece& piece : pieces) {
    if (!piece.content.empty()) work.push_back(&piece);
  }
  // The largest start first, so that the threads finish together.
  std::ranges::sort(work, std::greater(), [](const Piece* piece) { return piece->content.size(); });
  parallel_for(work.size(), options_.threads,
               [&](std::size_t i) { work[i]->compressed = deflate_piece(work[i]->content, !work[i]->last); });
  for (const Piece& piece : pieces) write_piece(piece);
  pieces.clear();
}

void Writer::write_piece(const Piece& piece) {
  StopScope::check();
  const NewMember& entry = *piece.entry;
  const Member* copied = entry.copy_of;
  std::string_view data = piece.is_stored() ? piece.content : piece.compressed;
  if (copied != nullptr) data = copied->data;

  if (piece.first) {
    const std::uint64_t size = copied != nullptr ? copied->size : entry.content.size();
    // The header's length is fixed before the later pieces exist. Deflate never adds as much as this.
    const std::uint64_t data_bound = piece.last ? data.size() : size + (size / 256);
    records_.push_back({.name = entry.name,
                        .executable = entry.executable,
                        .deflated = copied != nullptr ? copied->deflated : !piece.is_stored(),
                        .wide_sizes = std::max(size, data_bound) >= options_.zip64_from,
                        .crc = copied != nullptr ? copied->crc : crc32_of(entry.content),
                        .size = size,
                        .offset = position_});
  }
  Record& record = records_.back();
  record.data_size += data.size();
  if (piece.first) append(local_header(record));
  append(data);
  if (piece.last && !piece.first) {
    flush();
    file_.seek(record.offset);
    file_.write(local_header(record));
    file_.seek(position_);
  }
}

std::string Writer::shared_fields(const Record& record, std::size_t extras_size) const {
  const bool is_zip64 = record.wide_sizes || record.offset >= options_.zip64_from;
  return field(is_zip64 ? zip64_version : plain_version, 2) +
         field(is_ascii(record.name) ? 0 : format::utf8_flag, 2) +
         field(record.deflated ? format::deflated : format::stored, 2) + field(dos_time_, 4) +
         field(record.crc, 4) + field(record.wide_sizes ? format::full32 : record.data_size, 4) +
         field(record.wide_sizes ? format::full32 : record.size, 4) + field(record.name.size(), 2) +
         field(extras_size, 2);
}

std::string Writer::local_header(const Record& record) const {
  const std::string extras = record.wide_sizes ? zip64_extra({record.size, record.data_size}) : "";
  return std::string(format::local_header) + shared_fields(record, extras.size()) + record.name + extras;
}

std::string Writer::directory_entry(const Record& record) const {
  const bool wide_offset = record.offset >= options_.zip64_from;
  std::vector<std::uint64_t> wide;
  if (record.wide_sizes) wide = {record.size, record.data_size};
  if (wide_offset) wide.push_back(record.offset);
  const std::string extras = zip64_extra(wide);
  return std::string(format::directory_entry) + field(wide.empty() ? plain_version : zip64_version, 1) +
         field(format::made_on_unix, 1) + shared_fields(record, extras.size()) +
         field(0, 8) +  // no comment, the first disk, no attributes for other systems
         field(record.executable ? 0100755 : 0100644, 2) +
         field(wide_offset ? format::full32 : record.offset, 4) + record.name + extras;
}

void Writer::finish() {
  const std::uint64_t directory_offset = position_;
  for (const Record& record : records_) append(directory_entry(record));
  write_end(directory_offset);
  flush();
}

bool Writer::could_have_written(std::string_view archive, const std::vector<const Member*>& members) {
  constexpr std::size_t time_at = 10;
  if (archive.size() < format::local_header_size) return false;
  File directory = File::in_memory({});
  Writer writer(directory, {});
  writer.dos_time_ = static_cast<std::uint32_t>(from_little_endian(archive.substr(time_at, 4)));
  for (const Member* member : members) {
    const auto data_at = static_cast<std::size_t>(member->data.data() - archive.data());
    if (data_at < writer.position_) return false;
    const std::string_view header = archive.substr(writer.position_, data_at - writer.position_);
    writer.records_.push_back({.name = member->name,
                               .executable = member->executable,
                               .deflated = member->deflated,
                               .wide_sizes = header.size() > format::local_header_size + member->name.size(),
                               .crc = member->crc,
                               .size = member->size,
                               .data_size = member->data.size(),
                               .offset = writer.position_});
    if (header != writer.local_header(writer.records_.back())) return false;
    writer.position_ = data_at + member->data.size();
  }
  const std::string_view rest = archive.substr(writer.position_);
  writer.finish();
  directory.seek(0);
  return directory.read_all() == rest;
}

void Writer::write_end(std::uint64_t directory_offset) {
  const std::uint64_t count = records_.size();
  const std::uint64_t end = position_;
  const std::uint64_t size = end - directory_offset;
  if (count >= format::full16 || std::max(size, directory_offset) >= options_.zip64_from) {
    append(std::string(format::end_record64) + field(format::end_record64_size - 12, 8) +
           field(zip64_version, 2) + field(zip64_version, 2) + field(0, 8) + field(count, 8) +
           field(count, 8) + field(size, 8) + field(directory_offset, 8));
    append(std::string(format::end_locator64) + field(0, 4) + field(end, 8) + field(1, 4));
  }
  const std::string short_count = field(std::min(count, format::full16), 2);
  append(std::string(format::end_record) + field(0, 4) + short_count + short_count +
         field(std::min(size, format::full32), 4) + field(std::min(directory_offset, format::full32), 4) +
         field(0, 2));
}

void Writer::append(std::string_view bytes) {
  position_ += bytes.size();
  if (pending_.size() + bytes.size() > write_size) flush();
  if (bytes.size() > write_size) {
    file_.write(bytes);
  } else {
    pending_ += bytes;
  }
}

void Writer::flush() {
  file_.write(pending_);
  pending_.clear();
}

}  // namespace ww::zip
