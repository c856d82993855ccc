// Looks for a library outside the wheel, in the order that the loader would.
#pragma once

#include <map>

#include "formats/wheel/library_view.h"
#include "formats/wheel/policy.h"

namespace ww::wheel {

// Where one file's libraries are looked for, beside the folders that serve every file.
struct SearchScope {
  std::vector<fs::path> rpath;  // its own, then those of the files that led to it
  std::vector<fs::path> runpath;

  // `folder` is where the file was found, and is empty for a member of the wheel.
  static SearchScope of(const elf::Summary& file, const fs::path& folder, const SearchScope& parent);
};

struct FoundLibrary {
  FoundFile file;
  fs::path folder;  // in which it was found, which a symlink makes differ from where it is
};

class Finder {
 public:
  Finder(const LibraryView& view, std::string_view architecture, Libc libc);

  // Passes over files that are for another architecture or C library.
  std::optional<FoundLibrary> find(const std::string& needed, const SearchScope& scope);
  std::vector<fs::path> folders(const SearchScope& scope);

 private:
  std::optional<FoundFile> usable_file(const fs::path& path);

  const LibraryView& view_;
  std::string architecture_;
  Libc libc_;
  std::optional<std::vector<fs::path>> system_folders_;
  std::map<fs::path, std::optional<FoundFile>> tried_;
};

}  // namespace ww::wheel
