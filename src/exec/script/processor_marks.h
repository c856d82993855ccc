// Has compilers write into each object which processors it is for. wheel/processor.h reads the marks.
//
// A mark is a text in the object, and follows from the compiler's arguments. Links keep it, so a wheel holds
// the marks of just the code that reached it, and none of a probe's.
//
// gcc gets a specs file, which an assembled image's gcc reads under any name. helpers/launch.c hands it to
// other gccs, and a header to clang. cargo runs rustc through helpers/mark_rust.sh.
#pragma once

#include "exec/script/spec.h"

namespace ww::script {

namespace paths {
inline const std::string processor_specs = "/build/wheelworks/processor/gcc.specs";
}  // namespace paths

// `origin` says whose code the step compiles: "the project", or a library's name.
void mark_processor(ScriptSpec& spec, const std::string& architecture, const std::string& origin);

}  // namespace ww::script
