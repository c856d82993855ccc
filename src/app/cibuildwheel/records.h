// Writes builds as a recipe's matrix records, so that what they share stands once.
#pragma once

#include "app/cibuildwheel/sections.h"

namespace ww::cibuildwheel {

struct Build {
  Target target;
  Sections sections;
};

struct Record {
  std::string label;
  bool is_extra = false;
  // By key, such as `python` or `build`: its lines, or nothing.
  std::map<std::string, std::string> sections;
};

struct RecordStyle {
  bool names_pythons = true;
  bool names_architectures = false;
  bool merges_architectures = false;  // otherwise each platform has records of its own, named after it
  bool marks_extras = false;
};

std::vector<Record> group_builds(const std::vector<Build>& builds, const RecordStyle& style);

// The keys of a recipe from `python` on. `source` comes after that one. `release` is for `all_platforms`.
std::string write_records(std::vector<Record> matrix, std::vector<Record> release, const std::string& source);

}  // namespace ww::cibuildwheel
