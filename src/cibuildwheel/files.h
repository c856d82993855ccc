// A project's small text files, whether it is a folder or an sdist.
#pragma once

#include <map>

#include "base/file.h"

namespace ww::cibuildwheel {

class Files {
 public:
  explicit Files(fs::path project);

  const fs::path& project() const { return project_; }
  bool is_folder() const { return is_folder_; }
  // `name` is relative to the project's top.
  std::optional<std::string> read(const std::string& name) const;
  // What is built from: the current folder if the project lies below it in one git checkout, as for
  // cibuildwheel. Otherwise the project itself.
  const fs::path& source() const { return source_; }
  const std::string& subdir() const { return subdir_; }
  std::optional<std::string> read_in_source(const std::string& name) const;

  std::string shown_name(const std::string& name) const { return (project_ / name).lexically_normal(); }

 private:
  void read_archive();

  fs::path project_;
  fs::path source_;
  std::string subdir_;
  bool is_folder_;
  std::string top_;  // an archive's sole folder, with its slash
  std::map<std::string, std::string> archived_;
};

}  // namespace ww::cibuildwheel
