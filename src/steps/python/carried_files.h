// Finds the files that cibuildwheel would carry from one Python's `before-build` into a later Python's build.
//
// cibuildwheel builds the Pythons in turn in one folder, while each build here starts clean, as under its
// --only. Where overrides give the Pythons different scripts, the files that those change must agree.
#pragma once

#include "exec/script/step.h"

namespace ww::python {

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
