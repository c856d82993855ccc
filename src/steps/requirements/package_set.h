// Pinning, fetching and installing what comes from a Python package index.
#pragma once

#include "steps/builder/builder.h"
#include "steps/requirements/own_wheels.h"
#include "steps/requirements/requirement_files.h"

namespace ww::requirements {

struct Sdist {
  StepId step{};  // whose output holds the file
  lock::PinnedFile file;
  std::vector<std::string> published_modules;
};

// A step that runs pip on the host.
engine::Step index_step(const builder::Builder& builder, const image::Python& python, engine::StepInfo info,
                        engine::OperationPtr operation);
// What the lock has for these requirements, with any own wheels, since an edit may change those.
std::vector<lock::PinnedFile> earlier_pins(const planner::Planner& planner, const lock::Key& key);

StepId fetch_sdist(const builder::Builder& builder, const std::string& label, const lock::PinnedFile& file);
// Its steps are named after `key`. Throws planner::Unanswered until the sdist is pinned.
Sdist plan_sdist(const builder::Builder& builder, const lock::Key& key, const recipe::PypiSource& source);

struct PackageRequest {
  std::string purpose;  // "build", "test": it names the lock entry and the steps
  std::vector<std::string> requirements;
  RequirementFiles files;
  std::optional<FileContents> contents;  // of `files`, if the caller has read them
  std::vector<std::string> constraint_lines;
  bool prereleases = false;
  std::vector<lock::PinnedFile> preferred;  // pins that are kept where they fit
  bool is_for_build = false;                // a collection may have these built from source
};

// A set of requirements, pinned for one Python.
//
// pip resolves among wheels alone. Where one lacks, its answer names an sdist or another recipe's project.
// That is built, and pip is asked again with the new wheel's metadata. The lock keeps each answer.
class PackageSet {
 public:
  // Throws planner::Unanswered until all are pinned.
  PackageSet(InstallTarget target, PackageRequest request);

  const std::vector<lock::PinnedFile>& files() const { return files_; }
  // A step whose output is a virtual environment that holds them.
  StepId env() const;

 private:
  planner::Question question_for(const PackageRequest& request, const OwnWheels& own) const;
  engine::Step make_query(const PackageRequest& request, const OwnWheels& own, const lock::Key& key) const;
  // Returns whether the answer names more to build, and so is not the last.
  bool build_what_lacks(const lock::PinnedResolution& answer, OwnWheels& own);
  StepId fetch(const std::string& action, const std::vector<lock::PinnedFile>& files) const;
  StepId gather(const lock::PinnedResolution& answer, const OwnWheels& own) const;

  InstallTarget target_;
  std::string purpose_;
  std::vector<std::string> from_source_;  // as WheelQuery::closure
  std::vector<lock::PinnedFile> files_;
  std::optional<StepId> wheels_;  // nothing for an empty set
};

// The env() of a PackageSet, or its placeholder.
StepId plan_env(const InstallTarget& target, PackageRequest request);

// Makes the request for the keys `requires` and `constraints`, with `more` requirements before the recipe's
// own.
PackageRequest request_for(std::string purpose, const recipe::Requirements& requirements,
                           const recipe::Variables& variables, std::vector<std::string> more = {});

}  // namespace ww::requirements
