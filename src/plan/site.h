// One matrix record on one image: the setting in which container steps are planned.
#pragma once

#include "plan/image_plan.h"
#include "plan/scope.h"
#include "plan/script_step.h"

namespace ww::plan {

class Site {
 public:
  // `name` tells it from the recipe's other sites, and is empty if there are none.
  Site(Scope& scope, const recipe::Variant& variant, std::unique_ptr<ImagePlan> image, std::string name);

  Scope& scope() const { return scope_; }
  Builder& builder() const { return scope_.builder; }
  const recipe::Variant& variant() const { return variant_; }
  ImagePlan& image() const { return *image_; }
  const std::string& name() const { return name_; }

  // Those `listed`, or all of the image's if none is; then less those that --python leaves out.
  std::vector<PythonInfo> pythons(const std::vector<recipe::Located>& listed) const;
  // For work that any Python can do. It is one that the run needs anyway, if the recipe lists some.
  PythonInfo some_python() const;

  // "cp312", "v2-manylinux2014-cp312". `python` may be null.
  std::string target(const PythonInfo* python) const;
  // For a step that all Pythons of this site share.
  engine::StepInfo shared_info(const std::string& name, const std::string& title) const;
  recipe::Variables variables(const PythonInfo* python,
                              const std::optional<recipe::PinnedCommit>& commit) const;

  // `more_tools` are added unless the recipe's `tools` name them.
  const Runtime& build_runtime(const PythonInfo* python, const std::vector<std::string>& more_tools = {});
  // A step with the compilers and the recipe's tools, or one without them.
  ScriptStep building_step(engine::StepInfo info, const PythonInfo* python,
                           const std::vector<std::string>& more_tools = {});
  ScriptStep bare_step(engine::StepInfo info, const PythonInfo* python);

 private:
  std::string cache_owner() const;

  Scope& scope_;
  const recipe::Variant& variant_;
  std::unique_ptr<ImagePlan> image_;
  std::string name_;
  std::map<std::pair<std::string, std::vector<std::string>>, Runtime> build_runtimes_;
};

}  // namespace ww::plan
