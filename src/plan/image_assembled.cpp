// The steps of an image that is assembled from conda-forge.
#include <algorithm>

#include "base/host.h"
#include "base/text.h"
#include "image/assemble.h"
#include "plan/image_base.h"
#include "wheel/policy.h"

namespace ww::plan {
namespace {

using engine::StepContext;
using image::Role;
using image::Workshop;

class AssembledImage : public ImageBase {
 public:
  using ImageBase::ImageBase;

  std::vector<PythonInfo> pythons() override {
    std::vector<PythonInfo> all;
    std::ranges::transform(definition().pythons, std::back_inserter(all), info_of);
    return all;
  }

  Runtime for_building(const PythonInfo* python, const std::vector<std::string>& tools) override {
    Runtime runtime = bare(python);
    runtime.layers.push_back({.name = "toolchain", .step = toolchain(), .target = image::paths::toolchain});
    runtime.env["PATH"].insert(0, image::paths::toolchain + "/bin:");
    runtime.env["LD_LIBRARY_PATH"] = image::paths::toolchain_runtime;
    runtime.library_path.insert(runtime.library_path.begin(), image::paths::toolchain_runtime);
    runtime.marks_native_cpu = true;
    add_tools(runtime, tools);
    finish(runtime, python);
    return runtime;
  }

  Runtime for_testing(const PythonInfo* python) override {
    Runtime runtime = bare(python);
    finish(runtime, python);
    return runtime;
  }

  StepId host_python(const PythonInfo& python) override {
    return architecture() == host_architecture() ? python_step(find(python)) : ImageBase::host_python(python);
  }

 private:
  const image::Python& find(const PythonInfo& python) const {
    return *std::ranges::find(definition().pythons, python.version, &image::Python::version);
  }

  Runtime bare(const PythonInfo* python) {
    Runtime runtime{.root = root(),
                    .env = {{"PATH", "/usr/bin:/sbin"}, {"LANG", "C.UTF-8"}},
                    .library_path = {"/lib64", "/usr/lib64"}};
    if (python != nullptr) {
      const image::Python& found = find(*python);
      runtime.layers.push_back({.name = "python", .step = python_step(found), .target = found.prefix()});
    }
    return runtime;
  }

  StepId root() {
    return once("root", [&] {
      std::vector<std::string> folders{image::paths::toolchain, image::paths::tools};
      for (const image::Python& python : definition().pythons) folders.push_back(python.prefix());
      const StepId system = packages_of(definition().part(Role::system, "system", definition().system));
      const StepId shell = packages_of(definition().part(Role::shell, "shell", definition().shell));
      return assemble("root", "image-root", {{"system", system}, {"shell", shell}},
                      {{"mount points", join(folders, " ")}},
                      [folders, machine = architecture()](const Workshop& shop, const StepContext& context) {
                        return image::assemble_root(shop, machine, context.input("system"),
                                                    context.input("shell"), folders);
                      });
    });
  }

  elf::Names allowed_versions() const {
    const unsigned glibc = wheel::Platform::parse(policy()).value_or(wheel::Platform{}).minor;
    elf::Names versions;
    for (const wheel::Level& level : wheel::Policy::of(wheel::Libc::glibc, architecture()).levels) {
      if (level.minor <= glibc) versions.insert(level.versions.begin(), level.versions.end());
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
          [versions, machine = architecture()](const Workshop& shop, const StepContext& context) {
            return image::assemble_toolchain(
                shop, context.input("packages"),
                {.root = context.inputs.at("root"), .architecture = machine, .symbol_versions = versions});
          });
    });
  }

  StepId python_step(const image::Python& python) {
    return once(python.target(), [&] {
      const image::Part part = definition().python_part(python);
      return assemble(part.name, "image-python", {{"root", root()}, {"packages", packages_of(part)}},
                      {{"prefix", python.prefix()}, {"named", join(part.specs, "\n")}},
                      [part, prefix = python.prefix()](const Workshop& shop, const StepContext& context) {
                        return image::assemble_python(shop, part, context.input("packages"), prefix,
                                                      context.inputs.at("root"));
                      });
    });
  }
};

}  // namespace

std::unique_ptr<ImagePlan> plan_assembled_image(Builder& builder, image::Definition definition) {
  return std::make_unique<AssembledImage>(builder, std::move(definition));
}

}  // namespace ww::plan
