// Judges a wheel as it is. It reads nothing but the wheel, so every machine gives the same answer.
#pragma once

#include "core/base/cancellation.h"
#include "formats/wheel/finding.h"

namespace ww::wheel {

struct AuditOptions {
  std::vector<std::string> exclude;  // patterns of sonames that the user's system provides
  std::set<std::string> allow;       // kinds of findings to pass over
  unsigned threads = 1;
};

struct AuditReport {
  std::string wheel;  // its file name
  std::string tag;    // the best that it meets: "manylinux_2_17_x86_64", "linux_x86_64" or "any"
  Findings findings;  // errors first

  // Whether the wheel is all that its name says.
  bool ok() const { return findings.empty() || findings.front().severity != Severity::error; }
};

// Throws Fault::input if the wheel is damaged.
AuditReport audit(const fs::path& wheel, const AuditOptions& options);

}  // namespace ww::wheel
