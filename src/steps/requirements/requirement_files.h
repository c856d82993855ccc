// Reads requirement and constraint files, with all the files that they name in turn.
#pragma once

#include "steps/requirements/install_target.h"

namespace ww::requirements {

struct RequirementFiles {
  std::vector<recipe::RequirementFile> requirements;
  std::vector<recipe::RequirementFile> constraints;
  Environment env;               // for their ${NAME}
  std::optional<StepId> source;  // what $SOURCE/ means, for a step that has its own
  // An option that cannot be honoured stops at the guard `ignored-setting`. For a test it is only a warning.
  bool are_for_test = false;
};

// A line with --hash.
struct ListedDigests {
  std::string place;  // "pins.txt:3"
  std::string requirement;
  std::vector<std::string> sha256;
};

struct FileContents {
  std::vector<std::string> requirements;  // as a recipe's `requires` would have them
  std::vector<std::string> constraints;
  std::vector<ListedDigests> digests;
  // The place of the line by which every file needs a --hash, or empty.
  std::string hashes_required_at;
  std::map<std::string, std::string> only_binary;  // places, by project or ":all:"
  bool prereleases = false;
  // Of other tools' locks.
  std::vector<std::string> places;  // "name @ place", for packages that may not be needed
  std::string requires_python;
  engine::Findings warnings;
};

// The file's name, as a message shows it.
std::string shown_name(const recipe::RequirementFile& file);

// Throws planner::Unanswered until all the files have been read.
FileContents read_requirement_files(const InstallTarget& target, const RequirementFiles& files);

// Throws planner::Unanswered with a query that always fails, with Fault::input. Being a query, it also stops
// `lock`, and it stops only the target that needs it.
[[noreturn]] void refuse_requirements(const InstallTarget& target, const Error& error);

// Stops at the guard, through refuse_requirements(), unless pip would take each of the pinned files.
void check_pinned_files(const InstallTarget& target, const FileContents& listed,
                        const std::vector<lock::PinnedFile>& pinned);

}  // namespace ww::requirements
