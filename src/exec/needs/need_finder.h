// Finds the packages that a script step needs: from what it asked of the stand-ins, or as a guess from its
// log.
#pragma once

#include <deque>

#include "core/base/lines.h"
#include "core/engine/operation.h"
#include "exec/needs/misses.h"
#include "model/catalog/catalog.h"
#include "model/lock/lock.h"

namespace ww::needs {

// What a NeedFinder must know of a step: the packages that it has, and those that the run may add.
struct NeedContext {
  const catalog::Catalog* catalog = nullptr;
  const recipe::Variant* variant = nullptr;
  lock::Adding adding = lock::Adding::nothing;
  bool has_stand_ins = false;
  bool is_test = false;       // a test's log says "not found" for many reasons, so it is not read
  bool builds_wheel = false;  // a build may leave out an extension, and still succeed
  // The conda-forge package that has what the catalog does not know.
  std::function<std::optional<std::string>(const Miss&, const engine::StepContext&)> search;
};

class NeedFinder {
 public:
  explicit NeedFinder(const NeedContext& step) : step_(step) {}

  void take_log(std::string_view piece);
  // Gives a failure its hint or its `needs`, and a success its warnings. A script that went on without
  // something that it had asked for fails here.
  void conclude(engine::Result& result, const engine::StepContext& context);
  // Whether the script failed after it had called a command that only other distributions have.
  bool failed_as_another_system(const engine::Result& result) const;

 private:
  using Found = std::vector<const catalog::SystemPackage*>;

  void take_line(const std::string& line);
  void take_request(const engine::Finding& request);
  void note(Found& found, const catalog::SystemPackage* listed) const;
  const catalog::SystemPackage* named_at_the_end() const;
  void answer_requests(engine::Result& result) const;
  void judge_success(engine::Result& result) const;
  void explain_failure(engine::Failure& failure, const engine::StepContext& context) const;
  void propose(const catalog::Package& package, const std::string& missed, bool is_standard,
               engine::Failure& failure) const;
  std::string unknown_hint() const;

  const NeedContext& step_;
  LineSplitter lines_{1024};
  std::deque<std::string> last_lines_;
  std::deque<Miss> misses_;  // the latest first
  Found asked_for_;          // through a stand-in
  Found installed_;          // those of `asked_for_` that a package manager was asked for
  std::vector<std::string> unknown_;
  bool called_other_system_ = false;
};

}  // namespace ww::needs
