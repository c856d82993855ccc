// The steps that lead to one Python's freshly built wheel, and the questions for its build backend.
#pragma once

#include "plan/libraries.h"
#include "plan/project.h"

namespace ww::plan {

// The tools that a wheel's build gets beside the recipe's own.
std::vector<std::string> tools_for_wheels(const recipe::Variant& variant, const Project& project);

class WheelBuildPlan {
 public:
  WheelBuildPlan(Site& site, const Project& project, const Libraries& libraries, PythonInfo python);

  // `earlier` is another Python's build, whose wheel is used if it serves this one too.
  StepId plan_build(std::optional<StepId> earlier);

  struct Requirements {
    std::vector<std::string> list;
    std::optional<StepId> pending;  // the query that must be answered before `list` is known
  };
  // What the wheel will need once it is installed.
  Requirements dependencies(const std::vector<std::string>& extras);

 private:
  StepId plan_env();
  bool should_ask_ahead() const;
  Requirements ask_backend(const std::string& verb, StepId env);
  ScriptStep step_in_source(const std::string& name, const std::string& title, StepId env);
  void call_backend(ScriptStep& step, const std::string& verb) const;
  std::map<std::string, std::string> config_settings(const ScriptStep& step) const;

  Site& site_;
  const Project& project_;
  const Libraries& libraries_;
  PythonInfo python_;
  const recipe::Build& build_;
  recipe::Variables variables_;
  std::optional<std::vector<std::string>> dependencies_asked_ahead_;
};

}  // namespace ww::plan
