// What assembled and pulled images have in common: a definition, and parts that come from conda-forge.
#pragma once

#include "image/definition.h"
#include "plan/image_plan.h"
#include "steps/image_packages.h"

namespace ww::plan {

class ImageBase : public ImagePlan {
 public:
  ImageBase(Builder& builder, image::Definition definition)
      : builder_(builder), definition_(std::move(definition)), presets_(definition_) {}

  std::string name() const override { return definition_.name; }
  std::string architecture() const override { return definition_.architecture; }
  std::string policy() const override { return definition_.policy; }
  StepId host_python(const PythonInfo& python) override;
  std::optional<StepId> git() override;
  StepId library_package(const recipe::Library& library) override;

 protected:
  Builder& builder() { return builder_; }
  const image::Definition& definition() const { return definition_; }
  // Fills in what a pulled image's definition left to be found.
  void settle(const std::string& architecture, const std::string& policy);
  engine::StepInfo info(const std::string& name, const std::string& title) const;

  // The step that downloads the part's packages, or the query that stands in for it.
  StepId packages_of(const image::Part& part);
  // Plans the step `name` at most once, however many Pythons ask for it.
  StepId once(const std::string& name, const std::function<StepId()>& plan);
  // A step that makes one of the image's trees.
  StepId assemble(const std::string& name, const std::string& kind, std::map<std::string, StepId> inputs,
                  engine::Settings settings, steps::MakeTree make);

  // Mounts the tools, and puts them first on PATH.
  void add_tools(Runtime& runtime, std::vector<std::string> tools);
  // Puts the Python first on PATH, and sets the image file's variables over all else.
  void finish(Runtime& runtime, const PythonInfo* python) const;

 private:
  image::Part part_of(image::Role role, std::string name, std::vector<std::string> specs) const;

  Builder& builder_;
  image::Definition definition_;
  image::Presets presets_;
  std::map<std::string, StepId> planned_;
  std::unique_ptr<ImagePlan> host_image_;
};

PythonInfo info_of(const image::Python& python);

std::unique_ptr<ImagePlan> plan_assembled_image(Builder& builder, image::Definition definition);
// Assembled or pulled, as it says.
std::unique_ptr<ImagePlan> plan_defined_image(Builder& builder, const image::Definition& definition);

}  // namespace ww::plan
