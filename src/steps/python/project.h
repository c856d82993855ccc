// Plans the source of a Python project, and reads what it says about building it.
#pragma once

#include "steps/python/description.h"
#include "steps/source/source.h"

namespace ww::python {

struct Project {
  source::PlannedSource source;
  std::string version;  // `source.version`; usually empty
  PythonProject description;
  std::optional<StepId> pending;     // the query that must be answered before `description` is known
  std::optional<StepId> unprepared;  // the tree of `source`, if `prepare` has changed that since

  // Throws planner::Unanswered until the project has been read.
  void await_description() const {
    if (pending) throw planner::Unanswered(*pending);
  }
};

Project plan_project(const builder::Builder& builder, source::LocalSources& locals,
                     const recipe::Source& source);
// `owner` is the requirement that it is the source of; empty for the recipe's own.
Project read_project(const builder::Builder& builder, const std::string& owner,
                     const source::PlannedSource& source);

}  // namespace ww::python
