// One pass over a wheel's members, which checks and hashes each and reads those that are ELF files.
#pragma once

#include "formats/elf/summary.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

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
