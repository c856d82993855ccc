// The project's own sdist, and the check that the wheel can be built from it.
#pragma once

#include "exec/planner/plan.h"
#include "exec/script/operation.h"

namespace ww::python {

class WheelPlan;

// Its output holds the sdist that the script leaves in $OUT, packed anew: backends put the time, the owner
// and the order of a folder into theirs.
class SdistBuild : public script::ScriptOperation {
 public:
  using script::ScriptOperation::ScriptOperation;
  engine::Result run(const engine::StepContext& context) const override;
};

// Builds a wheel from the files of an sdist. Since the source has given one, a failure is the sdist's.
class BuildFromSdist : public script::ScriptOperation {
 public:
  using script::ScriptOperation::ScriptOperation;
  engine::Result run(const engine::StepContext& context) const override;
};

// A step whose output is that of `sdist`, if that passes its guards: it holds what its metadata names, and a
// build from it gives the version and the files of the wheel of `plan`.
StepId plan_sdist_check(WheelPlan& plan, StepId sdist);

}  // namespace ww::python
