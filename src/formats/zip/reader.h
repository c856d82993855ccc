// Reads a zip archive that is in memory. It refuses whatever two installers could read differently, and
// whatever would take time or memory out of proportion to its size.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/file.h"
#include "formats/zip/buffer.h"

namespace ww::zip {

// Refers to the archive's bytes. Reading throws Fault::input if the content fails its size or checksum.
struct Member {
  std::string name;  // UTF-8, relative, with no "." or ".." in it
  bool executable = false;
  bool deflated = false;
  std::uint32_t crc = 0;
  std::uint64_t size = 0;
  std::string_view data;  // as the archive holds it

  Buffer read() const;
  // In constant memory, whatever the size.
  void read_into(const ByteSink& sink) const;
  Digest digest() const;
  // The first bytes, unchecked.
  std::string peek(std::size_t count) const;
};

// The files, sorted by name; folders are left out. Throws Fault::input.
std::vector<Member> read_members(std::string_view archive);

// Whether a member may have this name.
bool is_safe_name(std::string_view name);

}  // namespace ww::zip
