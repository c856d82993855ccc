// Decides what a repair changes: which libraries come in, and how each binary is edited. It writes nothing.
#pragma once

#include <deque>

#include "formats/elf/edit.h"
#include "formats/wheel/finding.h"
#include "formats/wheel/policy.h"
#include "formats/wheel/repair.h"
#include "formats/wheel/wheel_file.h"

namespace ww::wheel {

struct PlannedBinary {
  Binary before;
  std::string member;  // in the repaired wheel; a program may move out of .data/scripts
  elf::Edit edit;
  std::optional<BundledLibrary> bundled;  // for one that comes from outside
  bool is_in_wheel = true;                // as one may be that a project's own repair has bundled
  std::vector<elf::Constant> redirected;  // see compiled_paths.h

  bool is_edited() const { return !edit.empty() || !redirected.empty(); }
  // Calls `use` with its content before any edit.
  void read(const WheelFile& wheel, const std::function<void(std::string_view)>& use) const;
  Binary after() const;
};

struct Bundle {
  std::deque<PlannedBinary> binaries;
  Findings findings;

  // Sorted by member.
  std::vector<BundledLibrary> libraries() const;
};

// Walks the closure of `binaries` once. What `level` says that the system provides stays outside.
Bundle plan_bundle(const WheelFile& wheel, const std::vector<Binary>& binaries, const Policy& policy,
                   const Level& level, const RepairOptions& options);

}  // namespace ww::wheel
