// An image as the rest of the planner sees it. Steps are added only for the parts that are asked for.
#pragma once

#include "core/base/diagnostic.h"
#include "exec/planner/planner.h"
#include "exec/script/step.h"
#include "formats/packaging/platform.h"
#include "model/recipe/recipe.h"
#include "steps/image/definition.h"

namespace ww::image {

// The layer that adds bytecode to a Python of the root.
inline const std::string bytecode_layer = "bytecode";

// All the ready-built libraries of one build. They are solved together, so that they share what they need.
struct ReadyBuilt {
  std::vector<recipe::Library> libraries;
  std::optional<packaging::Platform> to_fit;            // a wheel for it must be able to bundle them
  std::map<std::string, std::string> licence_packages;  // for a package whose licence lies in another
  std::vector<lock::PinnedFile> earlier;                // of the lock, to be kept where the set allows
};

class ImagePlan {
 public:
  virtual ~ImagePlan() = default;

  virtual std::string name() const = 0;              // without spaces or slashes
  virtual std::string machine() const = 0;           // the architecture that its shell runs on
  virtual packaging::Platform platform() const = 0;  // what its wheels are for
  virtual bool takes_packages() const = 0;           // of conda-forge, as tools and libraries
  virtual std::vector<Python> pythons() = 0;

  // With the compilers, and `tools` on PATH. `python` may be null. `root` takes the place of the image's own.
  virtual script::Runtime for_building(const Python* python, const std::vector<std::string>& tools,
                                       std::optional<StepId> root) = 0;
  // Without compilers, where the image allows.
  virtual script::Runtime for_testing(const Python* python) = 0;
  // A step whose output is a Python with pip that runs on the host as <checkout>/bin/python3, where it sees
  // the user's index settings. It is of `python`'s version, if the host can run one.
  virtual StepId host_python(const Python& python) = 0;
  // That step, if it can take the place of an emulated `python` for work that has no architecture.
  virtual std::optional<StepId> native_twin(const Python& python) = 0;
  // A step whose output is git, for paths::git. Nothing if the image has its own, or cannot run ours.
  virtual std::optional<StepId> git() = 0;
  // The same for paths::ccache. Nothing if the image cannot run it.
  virtual std::optional<StepId> ccache() = 0;

  // A step whose output is the libraries, installed for script::paths::prefix. With `only`, it has just those
  // packages and what they need, in the same versions.
  virtual StepId ready_built(const ReadyBuilt& wanted, const std::vector<std::string>& only) = 0;
  // A step whose output is a prefix with the library of conda/cxx_supplement.h.
  virtual StepId cxx_supplement() = 0;
  // A step whose output has wheel/package_notes.h's notes on the packages of `root`, if they need reading.
  virtual std::optional<StepId> package_notes(StepId /*root*/) { return std::nullopt; }
};

// `reference` is a built-in name, an image file (relative to `folder`) or an OCI reference.
// `architecture` may be empty, and yields to one that the image names itself.
// Adds a diagnostic and returns null if it names nothing.
// Throws planner::Unanswered for a pulled image that has not been looked into yet.
std::unique_ptr<ImagePlan> plan_image(planner::Planner& planner, const recipe::Located& reference,
                                      const std::string& architecture);

// For a script that calls ccache itself.
Environment ccache_variables();

// Whether conda-forge has packages for it.
bool takes_packages(const packaging::Platform& platform);

}  // namespace ww::image
