// What assembled and pulled images have in common: a definition, and parts that come from conda-forge.
#pragma once

#include <set>
#include "steps/image/conda/operations.h"
#include "steps/image/definition.h"
#include "steps/image/image_plan.h"

namespace ww::image {

class ImageBase : public ImagePlan {
 public:
  ImageBase(planner::Planner& planner, Definition definition)
      : planner_(planner), definition_(std::move(definition)), presets_(definition_) {}

  std::string name() const override { return definition_.name; }
  std::string machine() const override { return definition_.machine(); }
  packaging::Platform platform() const override;
  bool takes_packages() const override { return image::takes_packages(platform()); }
  StepId host_python(const Python& python) override;
  std::optional<StepId> native_twin(const Python& python) override;
  std::optional<StepId> git() override;
  std::optional<StepId> ccache() override;
  StepId ready_built(const ReadyBuilt& wanted, const std::vector<std::string>& only) override;
  StepId cxx_supplement() override;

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
  Part part_of(Role role, std::string name, std::vector<std::string> specs) const;
  StepId download(const Part& part, const std::vector<lock::PinnedFile>& files);
  std::vector<lock::PinnedFile> pins_to_prefer(const Part& part) const;

  planner::Planner& planner_;
  Definition definition_;
  Presets presets_;
  std::map<std::string, StepId> planned_;
  std::unique_ptr<ImagePlan> host_image_;
};

// Whether a tool is one such as "python3.10", which stands for that Python of the image.
bool is_python_command(const std::string& tool);

// Those that wheels for it may need of the system.
std::set<std::string> symbol_versions_of(const packaging::Platform& platform);

std::unique_ptr<ImagePlan> plan_assembled_image(planner::Planner& planner, Definition definition);
// Assembled or pulled, as it says.
std::unique_ptr<ImagePlan> plan_defined_image(planner::Planner& planner, const Definition& definition);

}  // namespace ww::image
