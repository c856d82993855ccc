// The steps that lead to one Python's freshly built wheel, and the questions for its build backend.
#pragma once

#include "formats/packaging/metadata.h"
#include "formats/wheel/nightly.h"
#include "steps/python/backend.h"
#include "steps/python/project.h"
#include "steps/system/libraries.h"

namespace ww::python {

// The settings of one wheel's build, as plain values. plan/build_description.h writes down what they are made
// from.
struct WheelRequest {
  Project project;
  image::Python python;
  recipe::Variables variables;
  recipe::Build build;
  recipe::Repair repair;
  recipe::Test test;
  std::string date;                  // for a nightly version
  wheel::NightlyProjects nightlies;  // of the whole run
  bool builds_rust = false;
  std::string owner;  // the requirement that it is built for; empty for the recipe's own wheel
};

class WheelBuildPlan {
 public:
  WheelBuildPlan(system::BuildSystem system, WheelRequest request)
      : system_(std::move(system)), request_(std::move(request)) {}

  const system::BuildSystem& system() const { return system_; }
  const builder::Builder& builder() const { return system_.builder; }
  const WheelRequest& request() const { return request_; }
  // Names a step of this wheel.
  engine::StepInfo info(const std::string& name, const std::string& title) const;
  // The tools that the build gets beside the recipe's own.
  std::vector<std::string> tools() const;

  // The build is skipped if `need` is.
  StepId plan_build(std::optional<StepId> need);
  // A step whose output holds the sdist.
  StepId plan_sdist();

  // A step that readies the system and the source as the build does, but then builds from the files of an
  // sdist.
  script::ScriptStep step_building_from(StepId sdist_files);

  // What the wheel will need once it is installed. Throws planner::Unanswered until the backend has said.
  std::vector<std::string> dependencies(const std::vector<std::string>& extras);
  // Likewise, with its name and version.
  packaging::Metadata metadata();

 private:
  // `question` asks the backend what more it needs.
  StepId plan_env(const std::string& question = "requirements");
  bool should_ask_ahead() const;
  StepId plan_env_for(const PythonProject& description, const std::string& question, bool is_as_read);
  lock::Entry ask_backend(const std::string& verb, StepId env, bool unless_edited = false);
  script::ScriptStep step_in_source(const std::string& name, const std::string& title, StepId env,
                                    bool runs_before = true);
  void add_build(script::ScriptStep& step) const;
  void add_call(script::ScriptStep& step, const std::string& verb) const;

  system::BuildSystem system_;
  WheelRequest request_;
  std::optional<std::vector<std::string>> dependencies_asked_ahead_;
};

}  // namespace ww::python
