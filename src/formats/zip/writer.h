// Writes zip archives that package indexes accept: no data descriptors, comments or folder entries, and zip64
// records only where a number needs one. The bytes depend on the entries alone, not on the number of threads.
#pragma once

#include <span>

#include "formats/zip/format.h"
#include "formats/zip/reader.h"

namespace ww::zip {

struct NewMember {
  std::string name;
  bool executable = false;
  std::string_view content;
  const Member* copy_of = nullptr;  // in place of `content`: its data is taken as it is
};

struct WriterOptions {
  std::int64_t file_time = 0;  // in UTC; brought within the format's years, 1980 to 2107
  unsigned threads = 1;
  // Tests lower these.
  std::uint64_t zip64_from = format::full32;
  std::size_t piece_size = std::size_t{8} << 20U;  // larger content is compressed in pieces, in parallel
};

class Writer {
 public:
  // `file` is empty and seekable.
  Writer(File& file, const WriterOptions& options);

  // Compresses the entries in parallel, and writes them in order.
  void add(std::span<const NewMember> entries);
  void finish();

  // Whether `archive` has, byte for byte, the headers that a Writer gives these members of it in this order.
  static bool could_have_written(std::string_view archive, const std::vector<const Member*>& members);

 private:
  struct Piece;
  struct Record {
    std::string name;
    bool executable = false;
    bool deflated = false;
    bool wide_sizes = false;
    std::uint32_t crc = 0;
    std::uint64_t size = 0;
    std::uint64_t data_size = 0;
    std::uint64_t offset = 0;
  };

  void write_round(std::vector<Piece>& pieces);
  void write_piece(const Piece& piece);
  std::string shared_fields(const Record& record, std::size_t extras_size) const;
  std::string local_header(const Record& record) const;
  std::string directory_entry(const Record& record) const;
  void write_end(std::uint64_t directory_offset);
  void append(std::string_view bytes);
  void flush();

  File& file_;
  WriterOptions options_;
  std::uint32_t dos_time_;
  std::vector<Record> records_;
  std::string pending_;
  std::uint64_t position_ = 0;
};

}  // namespace ww::zip
