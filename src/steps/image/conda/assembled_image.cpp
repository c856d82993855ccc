// The steps of an image that is assembled from conda-forge.

#include "core/base/host.h"
#include "core/base/text.h"
#include "steps/image/conda/assemble.h"
#include "steps/image/conda/cross.h"
#include "steps/image/conda/cxx_supplement.h"
#include "steps/image/image_plan.h"

namespace ww::image {
namespace {

class AssembledImage : public ImagePlan {
 public:
  using ImagePlan::ImagePlan;

  std::vector<Python> pythons() override { return definition().pythons; }

  script::Runtime for_building(const Python* python, const std::vector<std::string>& tools,
                               std::optional<StepId> other_root) override {
    script::Runtime runtime = bare(python);
    runtime.root = other_root.value_or(runtime.root);
    // gfortran goes into the toolchain and not among the tools, since it shares gcc's folders and libraries.
    std::vector<std::string> others = tools;
    const bool with_fortran = std::erase_if(others, [](const std::string& spec) {
                                return recipe::package_of(spec) == "gfortran";
                              }) > 0;
    runtime.layers.push_back(
        {.name = "toolchain", .step = toolchain(with_fortran), .target = paths::toolchain});
    runtime.env["PATH"].insert(0, paths::toolchain + "/bin:");
    // As in the official images, what `make install` leaves is found without ldconfig.
    runtime.env["LD_LIBRARY_PATH"] = paths::toolchain_runtime + ":/usr/local/lib64:/usr/local/lib";
    runtime.env["PKG_CONFIG_PATH"] =
        "/usr/local/lib64/pkgconfig:/usr/local/lib/pkgconfig:/usr/local/share/pkgconfig";
    runtime.library_path.insert(runtime.library_path.begin(), paths::toolchain_runtime);
    add_other_pythons(runtime, others);
    add_tools(runtime, others);
    // PyO3 would search a folder above too, but cryptography derives its headers' folder from this one's
    // name.
    if (python != nullptr && runtime.env.contains("CARGO_BUILD_TARGET"))
      runtime.env["PYO3_CROSS_LIB_DIR"] = python->prefix() + "/lib/python" + python->version();
    runtime.env["PATH"].insert(0, "/usr/local/bin:");
    finish(runtime, python);
    return runtime;
  }

  script::Runtime for_testing(const Python* python) override {
    script::Runtime runtime = bare(python);
    finish(runtime, python);
    return runtime;
  }

  StepId host_python(const Python& python) override {
    const bool is_trusted = definition().ignores_lock || !planner().recipe().files->are_given();
    return is_trusted && platform().architecture == host_architecture() ? python_step(python)
                                                                        : ImagePlan::host_python(python);
  }

  StepId cxx_supplement() override {
    const auto link = [platform = platform(), machine = machine()](const AssemblyContext& assembly) {
      const fs::path compilers = assembly.store.checkout(assembly.inputs.at("toolchain"));
      return link_supplement(assembly,
                             {.root_digest = assembly.inputs.at("root"),
                              .architecture = machine,
                              .mounts = {{.source = compilers, .target = paths::toolchain}},
                              .env = {{"PATH", paths::toolchain + "/bin:/usr/bin"}}},
                             assembly.input("toolchain"), platform);
    };
    return assemble("c++-supplement", "image-supplement", {{"root", root()}, {"toolchain", toolchain(false)}},
                    {{"platform", platform().tag()}}, link);
  }

 private:
  // The other Pythons come last on PATH, so that `python` stays the step's own.
  void add_other_pythons(script::Runtime& runtime, const std::vector<std::string>& tools) {
    for (const Python& other : definition().pythons) {
      if (!contains(tools, "python" + other.version())) continue;
      runtime.env["PATH"] += ':' + other.prefix() + "/bin";
      if (!contains(runtime.layers, other.prefix(), &script::Layer::target))
        runtime.layers.push_back({.name = other.tag(), .step = python_step(other), .target = other.prefix()});
    }
  }

  script::Runtime bare(const Python* python) {
    const std::string& architecture = definition().architecture;
    const std::string policy = platform().minor == 17 ? "manylinux2014" : platform().level();
    script::Runtime runtime{.root = root(),
                            .env = {{"PATH", "/usr/bin:/sbin"},
                                    {"LANG", "C.UTF-8"},
                                    {"AUDITWHEEL_ARCH", architecture},
                                    {"AUDITWHEEL_POLICY", policy},
                                    {"AUDITWHEEL_PLAT", policy + '_' + architecture}},
                            .library_path = {"/usr/local/lib64", "/usr/local/lib", "/lib64", "/usr/lib64"},
                            .has_package_manager = false};
    if (definition().is_cross()) runtime.env.merge(machine_variables(architecture));
    if (python != nullptr)
      runtime.layers.push_back({.name = "python", .step = python_step(*python), .target = python->prefix()});
    return runtime;
  }

  StepId root() {
    return once("root", [&] {
      std::vector<std::string> folders{paths::toolchain, paths::tools};
      for (const Python& python : definition().pythons) folders.push_back(python.prefix());
      std::map<std::string, StepId> inputs{
          {"system", packages_of(definition().system_part())},
          {"shell", packages_of(definition().part(Role::shell, "shell", definition().shell))}};
      if (definition().is_cross()) inputs["host system"] = packages_of(definition().host_system_part());
      return assemble(
          "root", "image-root", std::move(inputs),
          {{"mount points", join(folders, " ")}, {"platform", platform().tag()}},
          [folders, platform = this->platform()](const AssemblyContext& assembly) {
            return assemble_root(
                assembly, platform, assembly.input("system"), assembly.input("shell"),
                assembly.inputs.contains("host system") ? assembly.input("host system") : store::Tree(),
                folders);
          });
    });
  }

  StepId toolchain(bool with_fortran) {
    const std::string name = with_fortran ? "fortran-toolchain" : "toolchain";
    return once(name, [&] {
      std::vector<std::string> specs = definition().toolchain;
      if (with_fortran) specs.emplace_back("gfortran_impl_{platform}");
      const StepId packages = packages_of(definition().part(Role::toolchain, name, specs));
      const std::set<std::string> allowed = symbol_versions_of(platform());
      const elf::Names versions(allowed.begin(), allowed.end());
      return assemble(name, "image-toolchain", {{"root", root()}, {"packages", packages}},
                      {{"symbol versions", join({versions.begin(), versions.end()}, " ")}},
                      [versions, target = definition().architecture,
                       is_cross = definition().is_cross()](const AssemblyContext& assembly) {
                        return assemble_toolchain(assembly, assembly.input("packages"),
                                                  {.root = assembly.inputs.at("root"),
                                                   .architecture = target,
                                                   .is_cross = is_cross,
                                                   .symbol_versions = versions});
                      });
    });
  }

  StepId python_step(const Python& python) {
    return once(python.tag(), [&] {
      const Part part = definition().python_part(python);
      return assemble(part.name, "image-python", {{"root", root()}, {"packages", packages_of(part)}},
                      {{"prefix", python.prefix()}, {"named", join(part.specs, "\n")}},
                      [part, prefix = python.prefix()](const AssemblyContext& assembly) {
                        return assemble_python(assembly, part, assembly.input("packages"), prefix,
                                               assembly.inputs.at("root"));
                      });
    });
  }
};

}  // namespace

std::unique_ptr<ImagePlan> plan_assembled_image(planner::Planner& planner, Definition definition) {
  return std::make_unique<AssembledImage>(planner, std::move(definition));
}

}  // namespace ww::image
