// Starts the script steps of a builder, each with its image mounted and its variables set. `python` may be
// null.
#pragma once

#include "steps/builder/builder.h"

namespace ww::builder {

// The root, layers and variables of a building step. `more_tools` are added unless the recipe's `tools` name
// them.
script::Runtime build_runtime(const Builder& builder, const image::Python* python,
                              const std::vector<std::string>& more_tools = {});

// A step with the compilers and the recipe's tools.
script::ScriptStep building_step(const Builder& builder, engine::StepInfo info, const image::Python* python,
                                 const std::vector<std::string>& more_tools = {});
// A building step that runs as root, in a writable system.
script::ScriptStep preparing_step(const Builder& builder, engine::StepInfo info, const image::Python* python);
// A step in the image as it came, without compilers where the image allows.
script::ScriptStep bare_step(const Builder& builder, engine::StepInfo info, const image::Python* python);

// Has a building step's compilers take turns with those of other steps, and keep what they compile. `owner`
// is the library or requirement that the step builds, which gets a cache of its own.
void share_compilers(const Builder& builder, script::ScriptStep& step, const std::string& owner,
                     bool with_rust = false);

}  // namespace ww::builder
