// What requirement and constraint files ask for, with all the files that they name in turn.
#pragma once

#include "image/step_factory.h"

namespace ww::pypi {

struct RequirementFiles {
  std::vector<recipe::RequirementFile> requirements;
  std::vector<recipe::RequirementFile> constraints;
  Environment env;  // for their ${NAME}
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
  bool prereleases = false;
  std::vector<std::string> warnings;
  std::optional<StepId> pending;  // the query that must be answered before the rest is whole
};

FileContents read_requirement_files(image::StepFactory& factory, const image::Python& python,
                                    const RequirementFiles& files);

// Nothing if pip would take each of these files. Otherwise a query that stops at the guard.
std::optional<StepId> check_digests(image::StepFactory& factory, const image::Python& python,
                                    const std::vector<ListedDigests>& digests,
                                    const std::vector<lock::PinnedFile>& pinned);

}  // namespace ww::pypi
