#include "core/engine/operation.h"

namespace ww::engine {
namespace {

class FunctionOperation : public Operation {
 public:
  FunctionOperation(Settings settings, std::function<Result(const StepContext&)> run, Effects effects)
      : settings_(std::move(settings)), run_(std::move(run)), effects_(std::move(effects)) {}
  Effects effects() const override { return effects_; }

  Settings settings() const override { return settings_; }
  Result run(const StepContext& context) const override { return run_(context); }

 private:
  Settings settings_;
  std::function<Result(const StepContext&)> run_;
  Effects effects_;
};

}  // namespace

OperationPtr make_operation(std::string kind, Settings settings,
                            std::function<Result(const StepContext&)> run, Effects effects) {
  settings["operation"] = std::move(kind);
  return std::make_shared<FunctionOperation>(std::move(settings), std::move(run), std::move(effects));
}

Result StepContext::result_of(const store::Tree& output, bool changed) const {
  return {.output = store.put_tree(output), .changed = changed};
}

}  // namespace ww::engine
