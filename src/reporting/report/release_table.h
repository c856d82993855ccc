// The table of a release, in which wheels of one platform that fared alike share a line.
#pragma once

#include "reporting/report/run.h"

namespace ww::report {

struct ReleaseLine {
  std::string platform;  // after its recipe's name, if the run has several
  std::string pythons;
  bool is_delivered = false;
  std::string tests;

  std::string state() const { return is_delivered ? "delivered" : "missing"; }
};

std::vector<ReleaseLine> release_lines(std::vector<ReleaseRow> rows);

}  // namespace ww::report
