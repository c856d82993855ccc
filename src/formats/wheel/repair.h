// Turns a freshly built wheel into a portable one: bundles libraries, audits, retags and rewrites it.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/lists.h"
#include "formats/wheel/compiled_paths.h"
#include "formats/wheel/library_view.h"

namespace ww::wheel {

struct RepairOptions {
  // The level to meet: "manylinux_2_17", "manylinux2014" or "musllinux_1_2", with or without an
  // architecture after it. The wheel is tagged with it, and with the best level that it meets.
  // Empty: the best level that needs the least bundling.
  std::string policy;
  bool only_policy_tag = false;      // leave out the better level: for a tag that the user chose
  std::string architecture;          // empty: the wheel's own
  std::string python;                // "cp312", "cp314t": the wheel and its extensions must suit it
  std::vector<std::string> exclude;  // patterns of sonames that the user's system provides
  bool strip = false;
  bool bundle = true;                   // when false, a library that would have been bundled is an error
  bool allow_executable_stack = false;  // only warn of it
  std::set<std::string> allow;          // kinds of findings to pass over
  // Only for a wheel that wheelworks has built. It must then have substance, and not name these folders,
  // of which $PREFIX is the first.
  std::vector<std::string> sandbox_folders;
  std::map<std::string, PathRules> path_rules;  // for ready-built libraries that name them, by package
  std::vector<LicenceFile> gcc_licences;        // for a runtime of GCC's that an image has without its texts
  // For such a wheel too: the digests of its source's files. A program for another machine must then be one
  // of them.
  std::optional<std::set<Digest>> source_files;
  bool is_delivered = true;  // as opposed to one that is built only to be installed or compared
  LibraryView libraries;
  std::vector<fs::path> earlier_outputs;  // to give one of these again is an error
  std::int64_t file_time = 0;             // of every member; raised to 1980
  unsigned threads = 1;

  PathRules rules_for(const LibraryOrigin& origin) const { return value_or(path_rules, origin.name); }
};

struct BundledLibrary {
  std::string soname;  // as it was asked for: "libyaml-0.so.2"
  std::string member;  // "pyyaml.libs/libyaml-0-1a2b3c4d.so.2"
  FoundFile source;    // empty if another tool took it from a place that we do not see
  Digest digest;       // of the source file

  LibraryOrigin origin() const { return source.provenance.value_or(LibraryOrigin{.name = soname}); }
};

struct RepairResult {
  fs::path path;
  std::string tag;  // the best one: "manylinux_2_17_x86_64", or "any" for a pure wheel
  std::vector<BundledLibrary> bundled;
  // See linked_code.h. Only a wheel that wheelworks has built has these.
  std::vector<BundledLibrary> linked;  // one archive for each origin
  std::vector<LibraryOrigin> crates;
  Findings warnings;
};

// Writes the wheel into `out_dir`, whole or not at all. Its bytes do not depend on the order, times or
// modes (but for the owner's execute bit) of the input's members, nor on `threads`.
// Throws Fault::step if the wheel cannot meet the policy, and Fault::input if it is damaged.
RepairResult repair(const fs::path& wheel, const fs::path& out_dir, const RepairOptions& options);

// Whether `policy` is a value that RepairOptions::policy takes.
bool is_known_policy(std::string_view policy);

}  // namespace ww::wheel
