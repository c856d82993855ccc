// The project's own sdist, and the source that its wheels are then built from.
#pragma once

#include "image/step_factory.h"
#include "source/remote_source.h"

namespace ww::python {

// Its output holds the sdist that the script leaves in $OUT, packed anew: backends put the time, the owner
// and the order of a folder into theirs.
class SdistBuild : public script::ScriptOperation {
 public:
  using script::ScriptOperation::ScriptOperation;
  engine::Result run(const engine::StepContext& context) const override;
};

// The files of the sdist, in the place where `original` has the project.
source::PlannedSource plan_source_of_sdist(image::StepFactory& factory, StepId sdist,
                                           const source::PlannedSource& original);

}  // namespace ww::python
