// Wheels that a run makes itself, to meet requirements: from an sdist, from a path or URL, or by another
// recipe.
#pragma once

#include "formats/packaging/metadata.h"
#include "steps/requirements/install_target.h"

namespace ww::requirements {

struct OwnWheel {
  StepId step{};
  packaging::Metadata metadata;
  Digest digest;
  std::string place;  // of a direct requirement
};

// Fills in what the wheel of `wheel.step` says, and returns its file's name. Throws planner::Unanswered.
std::string read_wheel(const InstallTarget& target, const std::string& label, OwnWheel& wheel);

// The own wheels that one set of requirements may use. Adding one throws planner::Unanswered until it has
// been built, since only then is its metadata known.
class OwnWheels {
 public:
  OwnWheels(const InstallTarget& target, std::optional<StepId> own_source)
      : target_(target), own_source_(own_source) {}

  // Returns the requirement in terms of a project's name. It is empty if the marker of a place does not hold.
  std::string add_direct(const std::string& requirement);
  void add_built(const std::string& project, StepId step);
  // Adds the wheel of another recipe, if one builds what the requirement asks for. Returns whether it did.
  // It must meet all that `stated` asks of that project too.
  bool add_sibling(const std::string& requirement);

  std::map<std::string, OwnWheel> by_project;
  std::vector<std::string> stated;  // the requirements and constraints
  engine::Findings warnings;
  std::set<std::string> passed_over;  // projects of other recipes whose wheels will not do

 private:
  void add(const OwnWheel& wheel);

  const InstallTarget& target_;
  std::optional<StepId> own_source_;
};

}  // namespace ww::requirements
