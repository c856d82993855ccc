// The steps of an image that is assembled from conda-forge.
#include <algorithm>

#include "base/host.h"
#include "base/text.h"
#include "image/conda/assemble.h"
#include "image/image_base.h"
#include "wheel/policy.h"

namespace ww::image {
namespace {

using engine::StepContext;

class AssembledImage : public ImageBase {
 public:
  using ImageBase::ImageBase;

  std::vector<Python> pythons() override { return definition().pythons; }

  script::Runtime for_building(const Python* python, const std::vector<std::string>& tools) override {
    script::Runtime runtime = bare(python);
    runtime.layers.push_back({.name = "toolchain", .step = toolchain(), .target = paths::toolchain});
    runtime.env["PATH"].insert(0, paths::toolchain + "/bin:");
    runtime.env["LD_LIBRARY_PATH"] = paths::toolchain_runtime;
    runtime.library_path.insert(runtime.library_path.begin(), paths::toolchain_runtime);
    runtime.marks_native_cpu = true;
    add_tools(runtime, tools);
    finish(runtime, python);
    return runtime;
  }

  script::Runtime for_testing(const Python* python) override {
    script::Runtime runtime = bare(python);
    finish(runtime, python);
    return runtime;
  }

  StepId host_python(const Python& python) override {
    return machine() == host_architecture() ? python_step(python) : ImageBase::host_python(python);
  }

 private:
  script::Runtime bare(const Python* python) {
    script::Runtime runtime{.root = root(),
                            .env = {{"PATH", "/usr/bin:/sbin"}, {"LANG", "C.UTF-8"}},
                            .library_path = {"/lib64", "/usr/lib64"}};
    if (python != nullptr)
      runtime.layers.push_back({.name = "python", .step = python_step(*python), .target = python->prefix()});
    return runtime;
  }

  StepId root() {
    return once("root", [&] {
      std::vector<std::string> folders{paths::toolchain, paths::tools};
      for (const Python& python : definition().pythons) folders.push_back(python.prefix());
      const StepId system = packages_of(definition().part(Role::system, "system", definition().system));
      const StepId shell = packages_of(definition().part(Role::shell, "shell", definition().shell));
      return assemble(
          "root", "image-root", {{"system", system}, {"shell", shell}},
          {{"mount points", join(folders, " ")}},
          [folders, machine = this->machine()](const AssemblyContext& assembly, const StepContext& context) {
            return assemble_root(assembly, machine, context.input("system"), context.input("shell"), folders);
          });
    });
  }

  elf::Names allowed_versions() const {
    elf::Names versions;
    for (const wheel::Level& level : wheel::Policy::of(packaging::Libc::glibc, machine()).levels) {
      if (level.minor <= platform().minor) versions.insert(level.versions.begin(), level.versions.end());
    }
    return versions;
  }

  StepId toolchain() {
    return once("toolchain", [&] {
      const StepId packages =
          packages_of(definition().part(Role::toolchain, "toolchain", definition().toolchain));
      const elf::Names versions = allowed_versions();
      return assemble(
          "toolchain", "image-toolchain", {{"root", root()}, {"packages", packages}},
          {{"symbol versions", join({versions.begin(), versions.end()}, " ")}},
          [versions, machine = this->machine()](const AssemblyContext& assembly, const StepContext& context) {
            return assemble_toolchain(
                assembly, context.input("packages"),
                {.root = context.inputs.at("root"), .architecture = machine, .symbol_versions = versions});
          });
    });
  }

  StepId python_step(const Python& python) {
    return once(python.tag(), [&] {
      const Part part = definition().python_part(python);
      return assemble(
          part.name, "image-python", {{"root", root()}, {"packages", packages_of(part)}},
          {{"prefix", python.prefix()}, {"named", join(part.specs, "\n")}},
          [part, prefix = python.prefix()](const AssemblyContext& assembly, const StepContext& context) {
            return assemble_python(assembly, part, context.input("packages"), prefix,
                                   context.inputs.at("root"));
          });
    });
  }
};

}  // namespace

std::unique_ptr<ImagePlan> plan_assembled_image(query::Planner& planner, Definition definition) {
  return std::make_unique<AssembledImage>(planner, std::move(definition));
}

}  // namespace ww::image
