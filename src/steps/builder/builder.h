// A Builder is one matrix record on one image. It names that record's steps, and says in which system they
// run.
//
// It is a constant value. A system with more in it, or a record with other settings, is another Builder.
#pragma once

#include "core/base/text.h"
#include "exec/planner/planner.h"
#include "exec/script/step.h"
#include "steps/image/image_plan.h"

namespace ww::builder {

struct Builder {
  planner::Planner& planner;
  const script::Services& services;
  const recipe::Variant& variant;
  image::ImagePlan& image;
  // These two tell it from the recipe's other builders. Each is empty where there is no need.
  std::string record;
  std::string architecture;
  std::vector<std::string> only_pythons;  // of --python; empty for all
  std::optional<StepId> root;             // that building steps get in place of the image's own
  std::vector<script::Layer> layers;      // that they get besides

  Builder with_root(std::optional<StepId> other_root, std::vector<script::Layer> other_layers = {}) const {
    return {planner,      services,   variant,
            image,        record,     architecture,
            only_pythons, other_root, std::move(other_layers)};
  }
  Builder with_variant(const recipe::Variant& other) const {
    return {planner, services, other, image, record, architecture, only_pythons, root, layers};
  }

  std::string name() const { return join_names({record, architecture}); }
  // Such as "cp312" or "v2-manylinux2014-cp312". `python` may be null.
  std::string target(const image::Python* python) const;
  // Names a step of one Python's target.
  engine::StepInfo info(const image::Python& python, const std::string& name,
                        const std::string& title) const {
    return planner.info(target(&python), name, title);
  }
  // Names a step that all its Pythons share.
  engine::StepInfo shared_info(const std::string& name, const std::string& title) const;
  // The values for ${{ python }}, ${{ commit }} and the like.
  recipe::Variables variables(const image::Python* python,
                              const std::optional<lock::PinnedCommit>& commit) const;

  // Finishes the step, and adds it to the plan. `more` goes to the operation's constructor.
  template <class Operation = script::ScriptOperation, class... More>
  StepId add(script::ScriptStep& step, More... more) const {
    return planner.add(step.finish<Operation>(planner, services, std::move(more)...));
  }
};

// Chooses among the Pythons of a builder's image.

// Those that are `listed`, or all of the image's CPythons if none is. One that the image lacks gets a
// diagnostic, or is left out if a pulled image lacks it for a wheel.
std::vector<image::Python> listed_pythons(const Builder& builder, const std::vector<recipe::Located>& listed);

// Whether --python lets it be planned.
bool is_chosen(const Builder& builder, const image::Python& python);
std::vector<image::Python> chosen_pythons(const Builder& builder, const std::vector<recipe::Located>& listed);

// A Python for work that any can do. If the recipe lists some, it is one that the run needs anyway.
image::Python some_python(const Builder& builder);

// A Python for work that must not depend on --python, since each choice would then do that work anew.
std::optional<image::Python> steady_choice(const std::vector<image::Python>& pythons);

}  // namespace ww::builder
