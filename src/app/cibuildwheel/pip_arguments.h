// Reads settings that are lists of pip's arguments, such as `test-requires`, into a recipe's requirements.
#pragma once

#include <set>

#include "app/cibuildwheel/files.h"
#include "app/cibuildwheel/notes.h"

namespace ww::cibuildwheel {

struct Installs {
  std::vector<std::string> requirements;
  std::vector<std::string> direct_requirements;  // paths and URLs
  std::vector<std::string> constraints;          // files
  std::vector<std::string> constraint_lines;
  bool prereleases = false;
  std::set<std::string> extras;  // of the project itself
  bool is_for_build = false;     // so nothing that was asked for may be left out
};

class PipArguments {
 public:
  // `option` is the setting's name, for notes.
  PipArguments(std::string option, const Files& files, Installs& installs, Notes& notes)
      : option_(std::move(option)), files_(files), installs_(installs), notes_(notes) {}

  void add_requirements(const std::vector<std::string>& arguments);
  void add_constraints_file(const std::string& named);

 private:
  void add_requirement(const std::string& text);
  std::optional<std::string> as_direct(const std::string& text) const;
  void add_file(const std::string& option, const std::string& named, std::vector<std::string>& list);
  void ignore(const std::string& what, std::string_view reason);

  std::string option_;
  const Files& files_;
  Installs& installs_;
  Notes& notes_;
};

}  // namespace ww::cibuildwheel
