// An open wheel: its name, its members, its .dist-info folder with RECORD, and its binaries.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/base/digest.h"
#include "formats/elf/summary.h"
#include "formats/packaging/wheel_name.h"
#include "formats/zip/reader.h"

namespace ww::wheel {

using packaging::WheelName;

class WheelFile {
 public:
  // Throws Fault::input for anything that is not a wheel.
  explicit WheelFile(const fs::path& path);

  const WheelName& name() const { return name_; }
  const fs::path& filename() const { return filename_; }
  std::uint64_t size() const { return file_.bytes().size(); }
  // Sorted by name.
  const std::vector<zip::Member>& members() const { return members_; }
  const zip::Member* find(std::string_view member) const;
  std::size_t index_of(const zip::Member& member) const;

  // "demo-1.0.dist-info/RECORD", given "RECORD".
  std::string info_path(std::string_view file) const;
  std::string read_info(std::string_view file) const;

 private:
  fs::path filename_;
  WheelName name_;
  MappedFile file_;
  std::vector<zip::Member> members_;
  std::string dist_info_;
};

// RECORD: the list of a wheel's files with their digests, in CSV.

struct RecordRow {
  std::string path;
  std::string hash;  // "sha256=" and unpadded URL-safe base64; empty for RECORD itself
  std::string size;

  static RecordRow of(std::string path, const Digest& digest, std::uint64_t size);
  std::string to_csv() const;

  bool operator==(const RecordRow&) const = default;
};

void for_each_record_row(std::string_view text, const std::function<void(const RecordRow&)>& visit);

// One pass over a wheel's members, which checks and hashes each and reads those that are ELF files.

// A program or a shared library.
struct Binary {
  std::string member;
  elf::Summary elf;  // empty if it is for a machine that no tag names
  Digest digest;
  std::string origin;  // of one that was bundled: "library libyaml 0.2.5"

  // Whether it is named as only a module of Python is.
  bool is_extension() const;

  // For messages: the member, and its origin.
  std::string title() const;
};

struct Contents {
  std::vector<Digest> digests;  // one for each member
  std::vector<Binary> binaries;
  std::vector<std::string> lfs_pointers;
};

// Throws Fault::input if a member is damaged.
Contents read_contents(const WheelFile& wheel, unsigned threads);

}  // namespace ww::wheel
