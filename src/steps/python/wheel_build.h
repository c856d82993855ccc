// The steps that lead to one Python's freshly built wheel, and the questions for its build backend.
#pragma once

#include "steps/python/backend.h"
#include "steps/python/project.h"
#include "steps/system/libraries.h"

namespace ww::python {

// All that decides one wheel. Nothing in this folder reads a recipe but through it.
struct WheelRequest {
  image::StepFactory& factory;
  const Project& project;
  const system::Libraries& libraries;
  image::Python python;
  recipe::Variables variables;
  const recipe::Build& build;
  const recipe::Repair& repair;
  recipe::Test test;
  std::string label;  // of the matrix record
  std::string date;   // for a nightly version
  bool builds_rust = false;
  std::string owner;  // the requirement that it is built for; empty for the recipe's own wheel

  // Beside the recipe's own.
  std::vector<std::string> tools() const;
  engine::StepInfo info(const std::string& name, const std::string& title) const {
    return factory.planner().info(factory.target(&python), join_names({owner, name}),
                                  owner.empty() ? title : title + " of " + owner);
  }
};

class WheelBuildPlan {
 public:
  explicit WheelBuildPlan(const WheelRequest& request) : request_(request) {}

  // The build is skipped if `need` is.
  StepId plan_build(std::optional<StepId> need);
  // A step whose output holds the sdist.
  StepId plan_sdist();

  // A step that readies the system and the source as the build does, but then builds from the files of an
  // sdist.
  script::ScriptStep step_building_from(StepId sdist_files);

  struct Requirements {
    std::vector<std::string> list;
    std::optional<StepId> pending;        // the query that must be answered before `list` is known
    std::optional<PythonProject> edited;  // in place of `list`, if a script changed pyproject.toml
  };
  // What the wheel will need once it is installed.
  Requirements dependencies(const std::vector<std::string>& extras);

 private:
  // `question` asks the backend what more it needs.
  StepId plan_env(const std::string& question = "requirements");
  bool should_ask_ahead() const;
  StepId plan_env_for(const PythonProject& description, const std::string& question, bool is_as_read);
  Requirements ask_backend(const std::string& verb, StepId env, bool unless_edited = false);
  script::ScriptStep step_in_source(const std::string& name, const std::string& title, StepId env,
                                    bool runs_before = true);
  void add_build(script::ScriptStep& step) const;
  void add_call(script::ScriptStep& step, const std::string& verb) const;
  ConfigSettings config_settings() const;

  const WheelRequest& request_;
  std::optional<std::vector<std::string>> dependencies_asked_ahead_;
};

}  // namespace ww::python
