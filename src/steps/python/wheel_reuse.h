// Lets one wheel serve later Pythons, where cibuildwheel would. Only the names of finished wheels decide
// that.
#pragma once

#include <set>

#include "core/store/store.h"
#include "steps/python/wheel_build.h"

namespace ww::python {

// Whether cibuildwheel would take this wheel for a Python such as "cp313", in place of building one. It never
// takes a pure wheel, since the project may compile something for that Python.
bool is_reused_for(const std::string& wheel, const std::string& python_tag);

// Whether later Pythons had better wait for this build. That only saves work: a build that did not wait is
// dropped all the same if an earlier wheel serves its Python.
bool is_worth_waiting_for(const WheelRequest& request);

// The repaired wheels of the Pythons that come before one, in their order.
struct EarlierWheels {
  std::vector<StepId> steps;
  bool are_worth_waiting_for = false;
  // By Python, the builds that have other settings than this one, so that `before` may leave other files.
  std::map<std::string, StepId> built_otherwise;
};

// A step that is skipped if one of `earlier` serves the request's Python, and so skips the build after it.
StepId plan_need_for_build(const WheelBuildPlan& build, const EarlierWheels& earlier);

// A step whose output is the first of `earlier` that serves the request's Python, or else `own`, which is
// what the repair made of `own_build`.
StepId plan_choice(const WheelBuildPlan& build, const EarlierWheels& earlier, StepId own, StepId own_build);

// The metadata of a wheel that an installer acts on, in a form that does not depend on the backend's version.
// Such as "the requirement packaging<25,>=21.3" and "the entry point [console_scripts] demo=demo:main".
std::set<std::string> installed_metadata(const store::Blob& wheel, const store::Store& store);

}  // namespace ww::python
