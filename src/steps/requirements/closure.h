// Pins the closure of a collection's requirements for one target. helpers/closure.py resolves it.
#pragma once

#include "formats/packaging/metadata.h"
#include "model/lock/entries.h"
#include "steps/requirements/requirement_files.h"

namespace ww::requirements {

struct ClosureRequest {
  FileContents listed;
  std::vector<std::string> requirements;  // each by its project's name, where that is known
  std::vector<DirectRequirement> places;
  std::vector<DirectRequirement> unnamed_places;  // for add_place(), once their projects' names are known
  std::vector<lock::PinnedFile> preferred;

  // A project from another source than the index is `undescribed`, and meets any requirement, until its
  // metadata is among `own`, under the same name.
  std::vector<std::string> undescribed;
  std::map<std::string, packaging::Metadata> own;
  std::vector<packaging::Metadata> corrected;  // what sdists really need, where their files do not say

  void add_place(const InstallTarget& target, const DirectRequirement& place, bool is_required);
};

// What is to be built and what not, for WheelQuery::closure.
std::vector<std::string> closure_options(const recipe::Collection& collection);

// These two throw planner::Unanswered.
ClosureRequest closure_request(const InstallTarget& target, const recipe::Collection& collection);
lock::PinnedResolution pin_closure(const InstallTarget& target, const ClosureRequest& request);

// Those of `files` that are another tool's locks.
FileContents read_foreign_locks(const std::vector<fs::path>& files);

// A step whose output holds the files.
StepId fetch_wheels(const InstallTarget& target, const std::vector<lock::PinnedFile>& files);
// A step that fails, for a wheel that was pinned only because its release has no sdist.
StepId refuse_ready_made(const InstallTarget& target, const lock::PinnedFile& wheel);

}  // namespace ww::requirements
