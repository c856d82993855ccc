// Notes that say where shared libraries came from. The step that installs a library leaves one in its output,
// and the repair reads it for the SBOM and the licences.
//
// A note is a folder below <prefix>/share/wheelworks/packages. Its `about` has lines in the form of METADATA,
// and its licenses/ has the texts. image/oci/note_packages.sh writes this form too.
#pragma once

#include "core/store/store.h"
#include "formats/wheel/library_view.h"
#include "formats/wheel/repair.h"

namespace ww::wheel {

// The prefix for notes on what a project's own scripts built. Each such step has a folder of its own there.
inline const std::string built_notes_folder = "/build/.notes";
// In such a folder, an empty file that says that the step downloaded something.
inline const std::string downloaded_mark = "downloaded";

struct PackageNote {
  LibraryOrigin origin;
  std::vector<std::string> files;  // its libraries, by their paths below the prefix
  std::vector<std::string> stems;  // or wherever they lie, by names such as "libyaml"
};

// `tree` is the prefix.
void add_note(store::Tree& tree, const PackageNote& note, const store::Store& store);

// The licence files of the package of this name, in that prefix.
std::vector<LicenceFile> noted_licences(const store::Tree& tree, const std::string& package,
                                        const store::Store& store);

// `library` is a path in the view, without symlinks.
std::optional<LibraryOrigin> package_of(const LibraryView& view, const fs::path& library);

// For a library that `prepare` or the build made: the source that it was built from. With none, it is the
// project's own code, unless one of those steps downloaded something.
std::optional<LibraryOrigin> source_of(const LibraryView& view, const std::string& soname);
bool was_made_by_a_script(const LibraryView& view, const std::string& soname);

// Finds out which Debian package a library belongs to, from the system's own records.

// For each library of which only the place is known, and that a package owns.
void attribute_to_debian_packages(const LibraryView& view, const std::vector<BundledLibrary*>& libraries);

}  // namespace ww::wheel
