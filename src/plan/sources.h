// Any kind of `source`, as a step whose output is its tree.
#pragma once

#include "plan/site.h"
#include "plan/source_plan.h"

namespace ww::plan {

// `owner` is the library or step that it belongs to; empty for the recipe's own.
// `scripts` is the text of those that will run in it.
PlannedSource plan_any_source(Site& site, const std::string& owner, const recipe::Source& source,
                              const std::string& scripts);

// The text of these scripts and of the options' own.
std::string scripts_of(std::initializer_list<const recipe::Template*> scripts,
                       const recipe::StepOptions& options);

// Gives the step a private copy as $SOURCE, and starts it in the project's folder.
void work_in_source(Site& site, ScriptStep& step, const PlannedSource& source);

// The source whose commit a library or step sees: its `own` if that comes from git, or else the recipe's.
PlannedSource source_of_commit(const std::optional<recipe::Source>& own, const PlannedSource& planned,
                               const PlannedSource& main);

// Tells a project that takes its version from git what `source.version` says.
void offer_version(ScriptStep& step, const std::string& project_name, const std::string& version);

}  // namespace ww::plan
