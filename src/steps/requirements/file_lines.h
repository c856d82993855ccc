// The lines of one requirement or constraint file, as pip reads them.
//
// Reading is a query that is cached by the file's bytes, so pip starts only for a file that has changed.
#pragma once

#include "steps/requirements/install_target.h"
#include "steps/requirements/requirement_files.h"

namespace ww::requirements {

struct FileLine {
  enum class Kind : std::uint8_t {
    requirement,       // `detail` lists the SHA-256 digests of its --hash options, parted by spaces
    path,              // of a project or an archive; `detail` holds the extras and the marker
    requirement_file,  // -r, with a path from this file's folder
    constraint_file,   // -c, likewise
    prereleases,
    require_hashes,
    only_binary,     // a project's name, or ":all:"
    unchecked_hash,  // why it cannot be checked; `detail` says what to do
    option,          // the name of one that wheelworks cannot honour
    fault,           // `detail` says what to do
  };

  std::string number;  // "0" if it is about the whole file
  Kind kind = Kind::fault;
  std::string text;
  std::string detail;
};

// `file` is one of `files`, or named in one. `named_at` is empty, or the line that names the file:
// "base.txt:3". Throws planner::Unanswered until pip has read the file.
std::vector<FileLine> read_file_lines(const InstallTarget& target, const recipe::RequirementFile& file,
                                      const RequirementFiles& files, const std::string& named_at);

// The file's name, as a message shows it.
std::string shown_name(const recipe::RequirementFile& file);

// Throws planner::Unanswered with a query that always fails, with Fault::input. Being a query, it also stops
// `lock`, and it stops only the target that needs it.
[[noreturn]] void refuse_requirements(const InstallTarget& target, const Error& error);

}  // namespace ww::requirements
