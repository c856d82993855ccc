// The operation that runs a script, here or in a cluster, and then judges it and finds what it needs.
#pragma once

#include "core/engine/operation.h"
#include "exec/needs/need_finder.h"
#include "exec/planner/services.h"
#include "exec/script/spec.h"

namespace ww::script {

// Runs a script step in a cluster.
using Dispatch = std::function<engine::Result(const ScriptSpec&, const engine::StepContext&)>;

// A script step can also leave the machine, which no other operation does.
struct Services : planner::Services {
  Dispatch dispatch;
};

class ScriptOperation : public engine::Operation {
 public:
  ScriptOperation(const Services& services, ScriptSpec spec) : services_(services), spec_(std::move(spec)) {}

  engine::Settings settings() const override;
  engine::Effects effects() const override;
  engine::Result run(const engine::StepContext& context) const override;
  // Has a NeedFinder follow each run, if the context has a catalog.
  void find_needs(const needs::NeedContext& need_context) { need_context_ = need_context; }

  // Opens an interactive shell in place of the script, or runs one command, and returns its exit code. If the
  // step last failed with these same inputs, the shell finds its work as it was left.
  int open_shell(const engine::StepContext& context, const std::optional<std::string>& command_text) const;

 protected:
  const ScriptSpec& spec() const { return spec_; }
  // For a script that succeeded. It may add to the result's warnings.
  virtual std::optional<engine::Failure> judge(engine::Result& /*result*/,
                                               const engine::StepContext& /*context*/) const {
    return std::nullopt;
  }

 private:
  engine::Result dispatch(const ScriptSpec& spec, const engine::StepContext& context) const;
  engine::Result run_judged(const ScriptSpec& spec, const engine::StepContext& context) const;
  engine::Result run_finding_needs(const ScriptSpec& spec, const engine::StepContext& context,
                                   needs::NeedFinder& finder) const;

  const Services& services_;
  ScriptSpec spec_;
  needs::NeedContext need_context_;
};

}  // namespace ww::script
