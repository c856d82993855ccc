// Pinning, fetching and installing what comes from a Python package index.
#pragma once

#include "steps/image/step_factory.h"
#include "steps/requirements/own_wheels.h"
#include "steps/requirements/requirement_files.h"

namespace ww::requirements {

struct Sdist {
  StepId step{};  // whose output holds the file; or the query
  std::optional<lock::PinnedFile> file;
  std::vector<std::string> published_modules;
};

// Its steps are named after `key`.
Sdist plan_sdist(image::StepFactory& factory, const lock::Key& key, const recipe::PypiSource& source);

// A set of requirements, pinned for one Python.
//
// pip resolves among wheels alone. Where one lacks, its answer names an sdist or another recipe's project.
// That is built, and pip is asked again with the new wheel's metadata. The lock keeps each answer.
class PackageSet {
 public:
  struct Request {
    std::string purpose;  // "build", "test": it names the lock entry and the steps
    std::vector<std::string> requirements;
    RequirementFiles files;
    std::optional<FileContents> contents;  // of `files`, if the caller has read them
    std::vector<std::string> constraint_lines;
    bool prereleases = false;
    const PackageSet* extends = nullptr;  // whose pins are kept where they fit
  };

  PackageSet(image::StepFactory& factory, image::Python python, Request request);

  bool resolved() const { return resolved_; }
  // A virtual environment that holds them. Until they are resolved, the query.
  StepId env() const;

 private:
  // Returns the query that must be answered first, if there is one.
  std::optional<StepId> resolve(Request request);
  planner::Question question_for(const Request& request, const OwnWheels& own) const;
  engine::Step make_query(const Request& request, const OwnWheels& own, const lock::Key& key) const;
  // Returns whether the answer names more to build, and so is not the last.
  bool build_what_lacks(const lock::PinnedResolution& answer, OwnWheels& own);
  StepId fetch(const std::string& action, const std::vector<lock::PinnedFile>& files) const;
  StepId gather(const lock::PinnedResolution& answer, const OwnWheels& own) const;

  image::StepFactory& factory_;
  image::Python python_;
  std::string purpose_;
  bool resolved_ = true;
  std::vector<lock::PinnedFile> files_;
  std::optional<StepId> step_;  // that gives the wheels, or the query; nothing for an empty set
};

// For the keys `requires` and `constraints`, with `more` requirements before the recipe's own.
PackageSet::Request request_for(std::string purpose, const recipe::Requirements& requirements,
                                const recipe::Variables& variables, std::vector<std::string> more = {});

}  // namespace ww::requirements
