// A project's small text files, whether it is a folder or an sdist.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "core/base/process.h"

namespace ww::cibuildwheel {

class Files {
 public:
  // `host` is read for CIBW_*.
  Files(fs::path project, const Environment& host);

  // The same project, built from `folder`, if that is a folder which holds it.
  Files seen_from(const fs::path& folder) const;

  const fs::path& project() const { return project_; }
  bool is_folder() const { return is_folder_; }
  // `name` is relative to the project's top.
  std::optional<std::string> read(const std::string& name) const;
  // What is built from: the current folder if the project lies below it, as for cibuildwheel, and is in one
  // git checkout with it or has settings that reach up to it. Otherwise the project itself.
  const fs::path& source() const { return source_; }
  const std::string& subdir() const { return subdir_; }
  std::optional<std::string> read_in_source(const std::string& name) const;
  bool has_in_source(const std::string& name) const;
  // The paths of what lies directly in a folder of the source.
  std::vector<std::string> list(const std::string& folder) const;
  // The first file or folder that `commands` would take from the project, and that its sdist lacks.
  std::optional<std::string> first_lacking(const std::string& commands, bool is_test) const;
  bool lacks(const std::string& name) const;

  std::string shown_name(const std::string& name) const { return (project_ / name).lexically_normal(); }

 private:
  void read_archive();
  bool reaches_above(const Environment& host) const;

  fs::path project_;
  fs::path source_;
  std::string subdir_;
  bool is_folder_;
  std::string top_;  // an archive's sole folder, with its slash
  std::map<std::string, std::string> archived_;
  std::set<std::string> paths_;  // of all in the archive, its folders too
};

}  // namespace ww::cibuildwheel
