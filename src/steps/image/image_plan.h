// An image as the rest of the planner sees it. Steps are added only for the parts that are asked for.
#pragma once

#include <set>

#include "exec/planner/planner.h"
#include "exec/script/step.h"
#include "formats/packaging/platform.h"
#include "model/recipe/recipe.h"
#include "steps/image/assembly_context.h"
#include "steps/image/conda/policy_fit.h"
#include "steps/image/definition.h"

namespace ww::image {

// The layer that adds bytecode to a Python of the root.
inline const std::string bytecode_layer = "bytecode";

// Whether conda-forge has packages for it.
bool takes_packages(const packaging::Platform& platform);

// This class holds what assembled and pulled images have in common: a definition, and parts from conda-forge.
class ImagePlan {
 public:
  ImagePlan(planner::Planner& planner, Definition definition)
      : planner_(planner), definition_(std::move(definition)), presets_(definition_) {}
  virtual ~ImagePlan() = default;

  std::string name() const { return definition_.name; }          // without spaces or slashes
  std::string machine() const { return definition_.machine(); }  // the architecture that its shell runs on
  packaging::Platform platform() const;                          // what its wheels are for
  bool takes_packages() const { return image::takes_packages(platform()); }
  bool is_pulled() const { return definition_.origin.has_value(); }
  virtual std::vector<Python> pythons() = 0;

  // With the compilers, and `tools` on PATH. `python` may be null. `root` takes the place of the image's own.
  virtual script::Runtime for_building(const Python* python, const std::vector<std::string>& tools,
                                       std::optional<StepId> root) = 0;
  // Without compilers, where the image allows.
  virtual script::Runtime for_testing(const Python* python) = 0;
  // A step whose output is a Python with pip that runs on the host as <checkout>/bin/python3, where it sees
  // the user's index settings. It is of `python`'s version, if the host can run one.
  virtual StepId host_python(const Python& python);
  // That step, if it can take the place of an emulated `python` for work that has no architecture.
  std::optional<StepId> native_twin(const Python& python);
  // A step whose output is git, for paths::git. Nothing if the image has its own, or cannot run ours.
  virtual std::optional<StepId> git();
  // The same for paths::ccache. Nothing if the image cannot run it.
  std::optional<StepId> ccache();

  // A step whose output is the libraries, installed for script::paths::prefix. With `only`, it has just those
  // packages and what they need, in the same versions.
  StepId ready_built(const ReadyBuilt& wanted, const std::vector<std::string>& only);
  // A step whose output is a prefix with the library of conda/cxx_supplement.h.
  virtual StepId cxx_supplement();
  // A step whose output has wheel/package_notes.h's notes on the packages of `root`, if they need reading.
  virtual std::optional<StepId> package_notes(StepId /*root*/) { return std::nullopt; }

 protected:
  planner::Planner& planner() { return planner_; }
  const Definition& definition() const { return definition_; }
  // Fills in what a pulled image's definition left to be found.
  void settle(const std::string& architecture, const std::string& policy);
  engine::StepInfo info(const std::string& name, const std::string& title) const;

  // The step that downloads the part's packages, or its placeholder.
  StepId packages_of(const Part& part);
  // Plans the step `name` at most once, however many Pythons ask for it.
  StepId once(const std::string& name, const std::function<StepId()>& plan);
  // A step that makes one of the image's trees.
  StepId assemble(const std::string& name, const std::string& kind, std::map<std::string, StepId> inputs,
                  engine::Settings settings, MakeTree make);

  // Mounts the tools, and puts them first on PATH.
  void add_tools(script::Runtime& runtime, std::vector<std::string> tools);
  // Puts the Python first on PATH, sets the image file's variables over all else, and says what is emulated.
  void finish(script::Runtime& runtime, const Python* python) const;

 private:
  StepId program(Role role);
  Part part_of(Role role, std::string name, std::vector<std::string> specs) const;
  StepId download(const Part& part, const std::vector<lock::PinnedFile>& files);
  std::vector<lock::PinnedFile> pins_to_prefer(const Part& part) const;

  planner::Planner& planner_;
  Definition definition_;
  Presets presets_;
  std::map<std::string, StepId> planned_;
  std::unique_ptr<ImagePlan> host_image_;
};

// `reference` is a built-in name, an image file (relative to `folder`) or an OCI reference.
// `architecture` may be empty, and yields to one that the image names itself.
// Of `pythons`, a pulled image installs those that it offers on demand.
// Adds a diagnostic and returns null if it names nothing.
// Throws planner::Unanswered for a pulled image that has not been looked into yet.
std::unique_ptr<ImagePlan> plan_image(planner::Planner& planner, const recipe::Located& reference,
                                      const std::string& architecture,
                                      const std::vector<packaging::Interpreter>& pythons = {});

// For a script that calls ccache itself.
Environment ccache_variables();

// Those that wheels for it may need of the system.
std::set<std::string> symbol_versions_of(const packaging::Platform& platform);

std::unique_ptr<ImagePlan> plan_assembled_image(planner::Planner& planner, Definition definition);
// Assembled or pulled, as it says.
std::unique_ptr<ImagePlan> plan_defined_image(planner::Planner& planner, const Definition& definition);

}  // namespace ww::image
