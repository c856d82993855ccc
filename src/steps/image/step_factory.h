// Makes the script steps of one matrix record on one image.
#pragma once

#include <algorithm>
#include "core/base/text.h"
#include "exec/planner/planner.h"
#include "exec/script/step.h"
#include "steps/image/image_plan.h"

namespace ww::requirements {
class WheelSupply;
}

namespace ww::image {

// --python.
struct PythonFilter {
  std::vector<std::string> only;  // all when empty
  std::set<std::string> offered;  // by any recipe

  bool admits(const Python& python) const {
    return only.empty() || std::ranges::count(only, python.version()) > 0;
  }
};

// One of them, for work that must not hang on --python, or each choice would do it anew.
std::optional<Python> steady_choice(const std::vector<Python>& pythons);

class StepFactory {
 public:
  // `name` tells it from the recipe's others of its architecture, and `architecture` from those of others.
  // Each is empty if there is no need.
  StepFactory(planner::Planner& planner, PythonFilter& filter, const recipe::Variant& variant,
              std::unique_ptr<ImagePlan> image, std::string name, std::string architecture,
              requirements::WheelSupply& supply)
      : planner_(planner),
        filter_(filter),
        variant_(variant),
        image_(std::move(image)),
        name_(std::move(name)),
        architecture_(std::move(architecture)),
        supply_(supply) {}

  planner::Planner& planner() const { return planner_; }
  const recipe::Variant& variant() const { return variant_; }
  ImagePlan& image() const { return *image_; }
  std::string name() const { return join_names({name_, architecture_}); }
  requirements::WheelSupply& supply() const { return supply_; }

  // Those `listed`, or all of the image's CPythons if none is.
  std::vector<Python> unfiltered_pythons(const std::vector<recipe::Located>& listed) const;
  // Less those that --python leaves out.
  std::vector<Python> pythons(const std::vector<recipe::Located>& listed) const;
  // For work that any Python can do. It is one that the run needs anyway, if the recipe lists some.
  Python some_python() const;

  // "cp312", "v2-manylinux2014-cp312". `python` may be null.
  std::string target(const Python* python) const;
  // name() without the architecture, which a key of the lock gives in one way on every host.
  const std::string& name_in_lock() const { return name_; }
  // For a step that all Pythons of this factory share.
  engine::StepInfo shared_info(const std::string& name, const std::string& title) const;
  recipe::Variables variables(const Python* python, const std::optional<lock::PinnedCommit>& commit) const;

  // `more_tools` are added unless the recipe's `tools` name them.
  const script::Runtime& build_runtime(const Python* python, const std::vector<std::string>& more_tools = {});
  // A step with the compilers and the recipe's tools, or one without them.
  script::ScriptStep building_step(engine::StepInfo info, const Python* python,
                                   const std::vector<std::string>& more_tools = {});
  script::ScriptStep bare_step(engine::StepInfo info, const Python* python);
  // Has a building step's compilers take turns with those of other steps, and keep what they compile. `owner`
  // is the library or requirement that it builds, which gets a cache of its own.
  void share_compilers(script::ScriptStep& step, const std::string& owner, bool with_rust = false) const;
  // A building step that runs as root, in a writable system.
  script::ScriptStep preparing_step(engine::StepInfo info, const Python* python);
  // Later building steps get this root, and these layers besides.
  void use_prepared(StepId root, std::vector<script::Layer> layers);

 private:
  script::ScriptStep completed(script::ScriptStep step, const Python* python);
  script::ScriptStep equipped(engine::StepInfo info, const script::Runtime& runtime, const Python* python,
                              bool with_stand_ins);

  planner::Planner& planner_;
  PythonFilter& filter_;
  const recipe::Variant& variant_;
  std::unique_ptr<ImagePlan> image_;
  std::string name_;
  std::string architecture_;
  requirements::WheelSupply& supply_;
  std::map<std::pair<std::string, std::vector<std::string>>, script::Runtime> build_runtimes_;
  std::optional<StepId> prepared_root_;
  std::vector<script::Layer> prepared_layers_;
  std::map<std::string, std::string> stand_ins_;
};

}  // namespace ww::image
