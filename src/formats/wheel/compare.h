// Finds what users would lose if one set of wheels took the place of another. It runs nothing from either.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/file.h"

namespace ww::wheel {

struct Difference {
  std::string kind;       // as docs/proof.md lists them
  std::string old_wheel;  // a file name
  std::string new_wheel;  // empty if none takes its place
  std::string text;
  std::vector<std::string> names;  // of the modules, files or symbols, all of them

  bool is_loss() const { return kind != "metadata"; }
};

struct Comparison {
  std::vector<std::pair<std::string, std::string>>
      pairs;  // each old wheel with the new ones that it was held to
  std::vector<Difference> differences;

  bool has_losses() const;
};

struct CompareOptions {
  std::vector<fs::path> new_wheels;
  std::vector<std::string> old_wheels;                   // file names
  std::function<fs::path(const std::string&)> find_old;  // called only for those that have a counterpart
  bool is_whole = true;  // otherwise the new ones are a part of a release, and may lack Pythons and platforms
  bool counts_projects = false;  // a project that only the old ones have is a loss

  // Takes the wheels_at() that place as the old ones.
  void take_old_wheels_at(const fs::path& place);
};

// Only wheels for Linux count. If there are several releases of one,
// the old one is the last that is not newer. Throws Fault::input for a damaged wheel, or if there is no old
// one.
Comparison compare(const CompareOptions& options);

// The wheels that lie in a folder, or the one that `place` is. Throws Fault::input if there is none.
std::vector<fs::path> wheels_at(const fs::path& place);

}  // namespace ww::wheel
