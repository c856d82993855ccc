// The file system in which a wheel's libraries are looked for: the host's, or the one a sandbox saw.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/file.h"

namespace ww::wheel {

struct LicenceFile {
  std::string name;  // "COPYING"; may hold folders
  std::string content;
};

// Where a library came from, for messages and the SBOM. Only `name` is required.
struct LibraryOrigin {
  enum class Kind : std::uint8_t {
    place,         // only where it lay is known: an image, or the build's folders
    project,       // a script made it of the project's own files
    local_recipe,  // one of `libraries`, from a folder of the user's
    recipe,        // one of `libraries`, from elsewhere
    package,       // of a distribution, or a source that a script downloaded
    ready_built,   // a conda-forge package
  };

  Kind kind = Kind::place;
  std::string name;  // the library step's, the package's or the image's
  std::string version;
  std::string source_url;
  std::string sha256;   // of the source archive or package
  std::string licence;  // as its package states it, mostly in SPDX's terms
  std::vector<LicenceFile> licences;
  std::string package_url;  // "pkg:deb/debian/libffi8@3.4.4-1", for vulnerability scanners
};

// Several mounts may share one `path`: they are merged, and the first that holds a file wins.
// A mount at a longer path hides what others hold there.
struct Mount {
  fs::path host;
  fs::path path;  // absolute, as the sandbox saw it
  std::optional<LibraryOrigin> provenance;
};

struct FoundFile {
  fs::path host;
  fs::path path;  // in the view, with no symlink left in it
  std::optional<LibraryOrigin> provenance;
};

// Folders are searched in the loader's order: RPATH, `library_path`, RUNPATH, those named by the view's
// /etc/ld.so.conf, then /lib64, /usr/lib64, /lib and /usr/lib.
struct LibraryView {
  std::vector<Mount> mounts;
  std::vector<fs::path> library_path;  // in the view, as LD_LIBRARY_PATH would give them

  // All of this machine. LD_LIBRARY_PATH follows `folders`.
  static LibraryView of_host(const std::vector<fs::path>& folders);

  // The regular file at `path`. Symlinks, absolute ones too, are followed inside the view.
  std::optional<FoundFile> find(const fs::path& path) const;
  // The content of that file.
  std::optional<std::string> read(const fs::path& path) const;
  // The names in a folder, sorted.
  std::vector<std::string> list(const fs::path& folder) const;
  std::vector<fs::path> system_folders() const;
};

}  // namespace ww::wheel
