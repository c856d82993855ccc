#include "steps/image/image_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/host.h"
#include "core/base/text.h"
#include "core/base/variables.h"
#include "exec/sandbox/emulation.h"
#include "formats/wheel/policy.h"
#include "formats/yaml/reader.h"
#include "steps/image/conda/assemble.h"
#include "steps/image/conda/cross.h"

namespace ww::image {
namespace {

// It has the oldest glibc, so its Pythons run on any host.
constexpr const char* host_image_name = "manylinux2014";

// Whether a tool is one such as "python3.10", which stands for that Python of the image.
bool is_python_command(const std::string& tool) {
  return tool.starts_with("python3.") && packaging::Interpreter::parse(tool.substr(6));
}

void prepend_to_path(Environment& env, const std::string& folder) {
  env["PATH"] = join_names({folder, env["PATH"]}, ":");
}

}  // namespace

std::set<std::string> symbol_versions_of(const packaging::Platform& platform) {
  std::set<std::string> versions;
  for (const wheel::Level& level : wheel::Policy::of(packaging::Libc::glibc, platform.architecture).levels) {
    if (level.minor <= platform.minor) versions.insert(level.versions.begin(), level.versions.end());
  }
  return versions;
}

Environment ccache_variables() {
  // By default it tells compilers apart by their time, which is the same for all of ours.
  return {{"CCACHE_DIR", script::paths::caches + "/ccache"}, {"CCACHE_COMPILERCHECK", "content"}};
}

bool takes_packages(const packaging::Platform& platform) {
  return platform.libc == packaging::Libc::glibc &&
         (can_assemble_for(platform.architecture) || platform.architecture == "ppc64le");
}

packaging::Platform ImagePlan::platform() const {
  packaging::Platform platform =
      packaging::Platform::parse(definition_.policy).value_or(packaging::Platform{});
  platform.architecture = definition_.architecture;
  return platform;
}

void ImagePlan::settle(const std::string& architecture, const std::string& policy) {
  definition_.architecture = architecture;
  if (definition_.policy.empty()) definition_.policy = policy;
}

engine::StepInfo ImagePlan::info(const std::string& name, const std::string& title) const {
  const std::string image =
      join_names({definition_.name, definition_.is_retargeted ? definition_.architecture : ""});
  return planner_.info("", image + '-' + name, fmt::format("{} ({})", title, image));
}

StepId ImagePlan::once(const std::string& name, const std::function<StepId()>& plan) {
  if (const auto found = planned_.find(name); found != planned_.end()) return found->second;
  const StepId step = plan();
  return planned_[name] = step;
}

StepId ImagePlan::assemble(const std::string& name, const std::string& kind,
                           std::map<std::string, StepId> inputs, engine::Settings settings, MakeTree make) {
  return planner_.add(
      {.info = info(name, "assemble " + name),
       .operation = image_operation(planner_.services(), kind, std::move(settings), std::move(make)),
       .inputs = std::move(inputs),
       .rerun = engine::Rerun::never});
}

Part ImagePlan::part_of(Role role, std::string name, std::vector<std::string> specs) const {
  if (!takes_packages()) {
    throw Error(Fault::input,
                platform().libc == packaging::Libc::glibc
                    ? fmt::format("conda-forge has no {} for {}", join(specs, ", "), definition_.architecture)
                    : fmt::format("conda-forge's {} needs glibc, which the image {} lacks", join(specs, ", "),
                                  definition_.name),
                "install it in a `setup` step of an image file");
  }
  return definition_.part(role, std::move(name), std::move(specs));
}

void ImagePlan::add_tools(script::Runtime& runtime, std::vector<std::string> tools) {
  // An assembled image has mounted these itself, and a pulled one has them or not.
  std::erase_if(tools, is_python_command);
  if (tools.empty()) return;
  if (definition_.is_cross() && recipe::names_package(tools, "rust"))
    add_cross_rust(definition_.architecture, tools, runtime.env);
  std::ranges::sort(tools);
  const Part part = part_of(Role::tools, "tools", tools);
  const std::string specs = join(tools, "\n");
  const StepId step = once("tools " + specs, [&] {
    return assemble("tools", "image-tools", {{"packages", packages_of(part)}},
                    {{"tools", specs}, {"runs on", part.architecture}, {"target", part.target}},
                    [part](const AssemblyContext& assembly) {
                      return assemble_tools(assembly, part, assembly.input("packages"));
                    });
  });
  runtime.layers.push_back({.name = "tools", .step = step, .target = paths::tools});
  prepend_to_path(runtime.env, paths::tools + "/bin");
  if (!part.names("ccache")) return;
  prepend_to_path(runtime.env, paths::ccache_compilers);
  runtime.env.merge(ccache_variables());
}

void ImagePlan::finish(script::Runtime& runtime, const Python* python) const {
  if (sandbox::needs_emulator(definition_.architecture) &&
      (definition_.is_cross() || !planner_.services().has_cluster))
    runtime.emulated = definition_.architecture;
  for (const auto& [name, value] : definition_.env) {
    std::string& slot = runtime.env[name];
    slot = expand_variables(value, {{name, slot}});
  }
  if (python == nullptr) return;
  prepend_to_path(runtime.env, fs::path(python->executable).parent_path());
  runtime.env["PYTHON"] = python->executable;
}

StepId ImagePlan::host_python(const Python& python) {
  if (!host_image_) {
    Definition host = built_in(host_image_name).value();
    host.ignores_lock = planner_.recipe().files->are_given();
    host_image_ = plan_assembled_image(planner_, host);
  }
  const std::vector<Python> offered = host_image_->pythons();
  const auto same = std::ranges::find_if(offered, [&](const Python& each) {
    return each.minor == python.minor && each.free_threaded == python.free_threaded;
  });
  return host_image_->host_python(same != offered.end() ? *same : offered.front());
}

std::optional<StepId> ImagePlan::native_twin(const Python& python) {
  if (!definition_.is_cross()) return std::nullopt;
  const StepId twin = host_python(python);
  const std::vector<Python> offered = host_image_->pythons();
  return contains(offered, python.tag(), &Python::tag) ? std::optional(twin) : std::nullopt;
}

StepId ImagePlan::program(Role role) {
  const Part part = definition_.program_part(role);
  const auto make = [part](const AssemblyContext& assembly) {
    return assemble_program(assembly, part, assembly.input("packages"));
  };
  return once(part.name, [&] {
    return assemble(part.name, "image-" + part.name, {{"packages", packages_of(part)}}, {}, make);
  });
}

std::optional<StepId> ImagePlan::git() {
  return takes_packages() ? std::optional(program(Role::git)) : std::nullopt;
}

std::optional<StepId> ImagePlan::ccache() {
  return takes_packages() && platform().minor >= 17 ? std::optional(program(Role::ccache)) : std::nullopt;
}

namespace {

bool check_present(const recipe::HostFiles& files, const fs::path& file, const Location& where,
                   Diagnostics& diagnostics) {
  if (files.has(file)) return true;
  diagnostics.add(where, "there is no file " + file.native(), "paths are relative to the recipe");
  return false;
}

std::optional<Definition> define(const std::string& reference, const std::string& architecture,
                                 const recipe::Recipe& recipe, const Location& where,
                                 Diagnostics& diagnostics) {
  const fs::path& folder = recipe.folder;
  recipe::HostFiles& files = *recipe.files;
  const std::string wanted = architecture.empty() ? host_architecture() : architecture;
  if (std::optional<Definition> known = built_in(reference, architecture);
      known && !known->origin && can_assemble_for(wanted))
    return known;
  if (std::optional<Definition> official = official_image(reference, architecture)) return official;
  if (reference.ends_with(".yaml") || reference.ends_with(".yml")) {
    const fs::path file = (folder / reference).lexically_normal();
    if (!check_present(files, file, where, diagnostics)) return std::nullopt;
    files.keep(file, recipe::HostFiles::Form::yaml, files.read(file));
    Definition own = load_definition(file, diagnostics, architecture, files);
    if (!own.origin && !can_assemble_for(own.architecture)) {
      diagnostics.add(where, fmt::format("{} cannot be assembled for {}", own.name, own.architecture),
                      "name a pulled image for that architecture, in a matrix record of its own");
    }
    return own;
  }
  if (const std::optional<Origin> origin = Origin::parse(reference, folder)) {
    if (!origin->path.empty() && !files.are_given()) check_present(files, origin->path, where, diagnostics);
    return definition_of(*origin, architecture);
  }
  const bool is_word = reference.find_first_of("/:") == std::string::npos;
  diagnostics.add(where, fmt::format("unknown image '{}'", reference),
                  is_word ? yaml::suggest(reference, built_in_names(), "built-in images") : origin_forms);
  return std::nullopt;
}

}  // namespace

std::unique_ptr<ImagePlan> plan_image(planner::Planner& planner, const recipe::Located& reference,
                                      const std::string& architecture,
                                      const std::vector<packaging::Interpreter>& pythons) {
  Diagnostics& diagnostics = planner.diagnostics();
  const std::size_t faults = diagnostics.all().size();
  std::optional<Definition> definition =
      define(reference.text, architecture, planner.recipe(), reference.where, diagnostics);
  if (definition && definition->origin && definition->origin->kind != Origin::Kind::registry &&
      planner.recipe().files->are_given())
    throw Error(
        Fault::input,
        fmt::format("the image {} was on the machine that built it, where no pin can lead", definition->name),
        "only a built-in image, an assembled one or one of a registry can be had again");
  if (!definition || diagnostics.all().size() > faults) return nullptr;
  definition->wanted_pythons = pythons;
  return plan_defined_image(planner, *definition);
}

}  // namespace ww::image
