// The table of a release, in which wheels of one platform that fared alike share a line.
#pragma once

#include "reporting/report/run.h"

namespace ww::report {

struct ReleaseLine {
  std::string platform;  // after its recipe's name if the run has several, and a collection's package
  std::string pythons;
  bool is_delivered = false;
  std::string tests;
  std::string origin;  // as in ReleaseRow

  std::string state() const { return !is_delivered ? "missing" : origin.empty() ? "delivered" : origin; }
};

std::vector<ReleaseLine> release_lines(std::vector<ReleaseRow> rows);

}  // namespace ww::report
