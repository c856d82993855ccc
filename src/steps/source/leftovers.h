// Tells what tools have left in a local folder from what a build may need. Tracked files are never judged.
#pragma once

#include <optional>
#include <string>

#include "core/base/file.h"

namespace ww::source {

// Paths are relative to `root`.
class Leftovers {
 public:
  // `subdir` holds the project.
  Leftovers(fs::path root, std::string subdir) : root_(std::move(root)), subdir_(std::move(subdir)) {}

  // Of an earlier build, which would end up in a wheel for another Python or pass for up to date; or of an
  // editor.
  bool is_leftover(const std::string& path, bool is_folder) const;

  // For one that git ignores: logs, settings and the like, which change often and which no build reads.
  bool is_clutter(const std::string& path) const;

 private:
  // Whether the build shows no sign of making this compiled module again.
  bool is_module_without_source(const std::string& path) const;
  bool has(const std::string& folder, const char* name) const;
  bool is_setuptools_output(const std::string& folder) const;
  bool is_in_package(const std::string& path) const;
  bool is_named_by_build_files(const std::string& name) const;

  fs::path root_;
  std::string subdir_;
  mutable std::optional<std::string> build_files_;
};

}  // namespace ww::source
