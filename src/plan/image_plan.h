// An image as the rest of the planner sees it. Steps are added only for the parts that are asked for.
#pragma once

#include "base/diagnostic.h"
#include "plan/builder.h"
#include "recipe/recipe.h"

namespace ww::plan {

struct PythonInfo {
  std::string version;     // as recipes write it: "3.12", "3.14t"
  std::string target;      // "cp312", "cp314t"
  std::string executable;  // inside the sandbox; it has pip
};

struct Layer {
  std::string name;  // as an input of the step: "toolchain", "python"
  StepId step{};
  std::string target;  // where it is mounted, read-only
};

// What a container step needs of its image.
struct Runtime {
  StepId root{};
  std::vector<Layer> layers;
  Environment env;                        // PATH at least
  std::vector<std::string> library_path;  // where repair finds the image's libraries, such as libgomp
  bool marks_native_cpu = false;          // its compilers leave elf::native_cpu_mark
};

class ImagePlan {
 public:
  virtual ~ImagePlan() = default;

  // A pulled image must be looked into before anything is known of it. While this gives a query, ask only for
  // name(), and let the query stand in for all that needs the image.
  virtual std::optional<StepId> unresolved() const { return std::nullopt; }

  virtual std::string name() const = 0;          // without spaces or slashes
  virtual std::string architecture() const = 0;  // "x86_64"
  virtual std::string policy() const = 0;        // what its wheels must meet: "manylinux_2_17"
  virtual std::vector<PythonInfo> pythons() = 0;

  // With the compilers, and `tools` on PATH. `python` may be null.
  virtual Runtime for_building(const PythonInfo* python, const std::vector<std::string>& tools) = 0;
  // Without compilers, where the image allows.
  virtual Runtime for_testing(const PythonInfo* python) = 0;
  // A step whose output is a Python with pip that runs on the host as <checkout>/bin/python3, where it sees
  // the user's index settings. It is of `python`'s version, if the host can run one.
  virtual StepId host_python(const PythonInfo& python) = 0;
  // A step whose output is git, for image::paths::git. Nothing if the image has its own, or cannot run ours.
  virtual std::optional<StepId> git() = 0;

  // A step whose output is a ready-built library and what it needs, installed for steps::paths::prefix.
  virtual StepId library_package(const recipe::Library& library) = 0;
};

// `reference` is a built-in name, an image file (relative to `folder`) or an OCI reference.
// Adds a diagnostic and returns null if it names nothing.
std::unique_ptr<ImagePlan> plan_image(Builder& builder, const std::string& reference, const fs::path& folder,
                                      const Location& where, Diagnostics& diagnostics);

}  // namespace ww::plan
