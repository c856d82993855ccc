// Faults of a wheel that have no bearing on its platform tag.
#pragma once

#include "formats/wheel/finding.h"
#include "formats/wheel/repair.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

// Native code under the tag "any", or in .data/purelib.
Findings check_purity(const WheelName& name, const std::vector<Binary>& binaries);

// `for_libraries` is how grave it is in a file that is loaded into another program.
Findings check_stacks(const std::vector<Binary>& binaries, Severity for_libraries);

// Symbols of Python that an abi3 wheel's oldest Python does not promise.
Findings check_stable_abi(const WheelName& name, const std::vector<Binary>& binaries);

// What a backend makes when it finds no project: a wheel with no name, or with nothing to install.
Findings check_substance(const WheelFile& wheel);

// Two releases of one package, or of one library. Objects that pass from one to the other crash it.
Findings check_releases(const std::vector<BundledLibrary>& libraries);

Findings check_search_paths(const std::vector<Binary>& binaries);
Findings check_excludes(const std::vector<Binary>& binaries, const std::vector<std::string>& patterns);
Findings check_copies(const std::vector<Binary>& binaries);
Findings check_record(const WheelFile& wheel, const Contents& contents);

// RECORD, or a signature of it. RECORD holds no digest of these.
bool is_record_file(const WheelFile& wheel, const std::string& member);

// Faults in the version and the dependencies of a wheel that wheelworks has built.

// Whether it is what versioneer and its kin give when they find no version, such as "0+unknown".
bool is_unknown_version(std::string_view version);

// The guard `unknown-version`.
Findings check_version(const WheelName& name);

// Warnings of what pip installs and PyPI refuses.
Findings check_upload(const WheelFile& wheel);

// The guard `wrong-python`: an extension module with a suffix that a Python of the wheel's tags does not look
// for.

// `built_for` ("cp312") is one more Python that must find the modules, unless it is empty.
Findings check_module_names(const WheelFile& wheel, const std::vector<Binary>& binaries,
                            std::string_view built_for);

}  // namespace ww::wheel
