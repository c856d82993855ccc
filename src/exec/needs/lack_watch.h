// Reads a step's log for what it missed of its system, and tells the user, or the run, what to add.
#pragma once

#include <deque>

#include "core/engine/operation.h"
#include "exec/needs/misses.h"
#include "model/catalog/catalog.h"
#include "model/lock/lock.h"

namespace ww::needs {

// What a step has, and what it may be given.
struct Outfit {
  const catalog::Catalog* catalog = nullptr;
  const recipe::Variant* variant = nullptr;
  lock::Adding adding = lock::Adding::nothing;
  bool has_stand_ins = false;
  bool is_test = false;       // whose log says "not found" for many reasons
  bool builds_wheel = false;  // which may leave out an extension, and succeed
  // The conda-forge package that has what the catalog does not know.
  std::function<std::optional<std::string>(const Miss&, const engine::StepContext&)> search;
};

class LackWatch {
 public:
  explicit LackWatch(const Outfit& outfit) : outfit_(outfit) {}

  void take_log(std::string_view piece);
  // Gives a failure its hint or its `lacks`, and a success its warnings. It may also turn that into a
  // failure.
  void conclude(engine::Result& result, const engine::StepContext& context);
  // Whether the script failed after it had called a command that only other distributions have.
  bool failed_as_another_system(const engine::Result& result) const;

 private:
  using Found = std::vector<const catalog::Listing*>;

  void take_line(const std::string& line);
  void take_request(const std::string& kind, const std::string& name);
  void note(Found& found, const catalog::Listing* listing) const;
  const catalog::Listing* named_at_the_end() const;
  void answer_requests(engine::Result& result) const;
  void judge_success(engine::Result& result) const;
  void explain_failure(engine::Failure& failure, const engine::StepContext& context) const;
  void propose(const catalog::Package& package, const std::string& missed, bool is_standard,
               engine::Failure& failure) const;
  std::string unknown_hint() const;

  const Outfit& outfit_;
  std::string line_;
  std::deque<std::string> last_lines_;
  std::deque<Miss> misses_;  // the latest first
  Found asked_for_;          // through a stand-in
  Found installed_;          // those of `asked_for_` that a package manager was asked for
  std::vector<std::string> unknown_;
  bool called_other_system_ = false;
};

}  // namespace ww::needs
