// The Python for which requirements are resolved, and the source of the wheels that no index has for it.
#pragma once

#include <set>

#include "steps/builder/builder.h"
#include "steps/requirements/direct.h"

namespace ww::requirements {

struct InstallTarget;

// Plans the steps that give such wheels. Building a wheel needs this folder, so steps/plan implements it.
class WheelSupply {
 public:
  virtual ~WheelSupply() = default;

  // The tree that $SOURCE/ means in a requirement, or nothing if the recipe has no source. Throws
  // planner::Unanswered until the source is pinned.
  virtual std::optional<StepId> source() const = 0;

  // Each returns a step whose output holds the wheel. `archive` holds the sdist, and `own_source` is what
  // $SOURCE/ means in place of source().
  virtual StepId build_sdist(const InstallTarget& target, const std::string& project, StepId archive) = 0;
  virtual StepId build_direct(const InstallTarget& target, const DirectRequirement& requirement,
                              std::optional<StepId> own_source) = 0;
  // For a collection that builds its build requirements too. Nothing for a wheel that it takes as it is.
  virtual std::optional<StepId> build_member(const InstallTarget& target, const lock::PinnedFile& file,
                                             const lock::PinnedResolution& pinned) = 0;

  // Throws planner::Unanswered until it is known what the run's other recipes build.
  virtual void await_siblings() = 0;
  virtual std::set<std::string> sibling_projects() const = 0;
  // Returns nothing if that project's recipe builds no wheel that could suit.
  virtual std::optional<StepId> sibling_wheel(const InstallTarget& target, const std::string& project) = 0;
};

struct InstallTarget {
  const builder::Builder& builder;
  WheelSupply& supply;
  image::Python python;

  std::string name() const { return builder.target(&python); }
  engine::StepInfo info(const std::string& name, const std::string& title) const {
    return builder.info(python, name, title);
  }
};

}  // namespace ww::requirements
