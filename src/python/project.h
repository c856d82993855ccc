// The recipe's own source, and what it says about building it.
#pragma once

#include "python/description.h"
#include "source/source.h"

namespace ww::python {

struct Project {
  source::PlannedSource source;
  std::string version;  // `source.version`; usually empty
  PythonProject description;
  std::optional<StepId> pending;  // the query that must be answered before `description` is known
};

Project plan_project(image::StepFactory& factory, source::LocalSources& locals, const recipe::Source& source);

}  // namespace ww::python
