// Judges a wheel by how it was built, and by what it should hold. wheel/checks.h judges the wheel by itself.
#pragma once

#include <set>

#include "exec/script/operation.h"

namespace ww::python {

struct BuildGuards {
  std::string subdir;             // of the project, in the step's source
  std::set<std::string> allowed;  // see recipe::guards
  std::vector<std::string> published_modules;
  bool is_for_pypy = false;         // for which many projects build no extension, on purpose
  bool expects_extensions = false;  // even so

  engine::Settings settings() const;
  // `output` is all that the build left in $OUT. Throws Fault::step, or adds to the step's warnings.
  void judge(const store::Tree& source, const store::Tree& output, const store::Store& store,
             engine::Findings& warnings) const;
};

// Call it once the script has its `before`. The rest of the script then leaves the findings that judge()
// reads and its LD_LIBRARY_PATH, and keeps Python's level of optimisation.
void watch_build(script::ScriptSpec& spec);

}  // namespace ww::python
