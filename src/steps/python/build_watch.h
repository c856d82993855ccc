// Judges a wheel by how it was built, and by what it should hold. wheel/checks.h judges the wheel by itself.
#pragma once

#include <set>

#include "exec/script/operation.h"
#include "exec/script/step.h"

namespace ww::python {

struct BuildGuards {
  std::string subdir;             // of the project, in the step's source
  std::set<std::string> allowed;  // see recipe::guards
  std::vector<std::string> published_modules;
  bool is_for_cpython = true;       // for the others, many projects build no extension, on purpose
  bool expects_extensions = false;  // even so

  engine::Settings settings() const;
  // `output` is all that the build left in $OUT. Throws Fault::step, or adds to the step's warnings.
  void judge(const store::Tree& source, const store::Tree& output, const store::Store& store,
             engine::Findings& warnings) const;
};

// Call it once the script has its `before`. The rest of the script then leaves the findings that judge()
// reads and its LD_LIBRARY_PATH, and keeps Python's level of optimisation.
void watch_build(script::ScriptSpec& spec);

// Finds the files that cibuildwheel would carry from one Python's `before-build` into a later Python's build.
//
// cibuildwheel builds the Pythons in turn in one folder, while each build here starts clean, as under its
// --only. Where overrides give the Pythons different scripts, the files that those change must agree.

// In the output of a build: the files of the source that its `before` made, changed or removed, one a line.
// An edited file's line ends in a tab and its checksum.
inline const std::string changed_by_before_file = ".findings/changed-by-before";

// Has the script so far, which is `before`, leave that list.
void note_changes_of_before(script::ScriptSpec& spec);

// Takes the outputs of two builds. Throws at the guard if the earlier one changed a file that `own` did not,
// or edited it otherwise.
void refuse_carried_files(const std::string& earlier_python, const store::Tree& earlier,
                          const store::Tree& own, const store::Store& store);

}  // namespace ww::python
