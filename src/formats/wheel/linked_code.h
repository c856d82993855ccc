// Finds the code of others that was linked into a wheel's binaries: static libraries, the compilers' runtimes
// and Rust crates. It goes by the marks of elf/origin_marks.h, so by what the linker and cargo really took.
#pragma once

#include "core/store/store.h"
#include "formats/wheel/repair.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

// Marks each static library of `tree` with its path in a sandbox, where the tree lies at `folder`.
// Those that `before` has alike have been marked already.
void mark_static_libraries(store::Tree& tree, const std::string& folder, const store::Store& store,
                           const store::Tree& before = {});

// A mark that script/helpers/mark_crates.sh has left. Rust's standard library has one too.
struct CrateMark {
  std::string name;
  std::string version;
  std::string licence;
  fs::path folder;  // that has its licence texts, in the sandbox

  static std::optional<CrateMark> parse(const std::string& mark);
  // Where a build leaves its licence files for the repair.
  fs::path noted_folder() const;
};

// What its `folder` has, in the view of the build.
std::vector<LicenceFile> licences_of(const CrateMark& crate, const LibraryView& view);

// Each has the archive as its `source`, and as its `member` one of the binaries that hold some of its code.
// Their origins are as far as the view's mounts and notes tell.
std::vector<BundledLibrary> static_libraries_in(const std::vector<Binary>& binaries, const LibraryView& view);
std::vector<LibraryOrigin> crates_in(const std::vector<Binary>& binaries, const LibraryView& view);

}  // namespace ww::wheel
