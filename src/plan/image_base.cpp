#include "plan/image_base.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "image/assemble.h"
#include "steps/container.h"

namespace ww::plan {
namespace {

using engine::StepContext;
using image::Workshop;

// It has the oldest glibc, so its Pythons run on any host.
constexpr const char* host_image_name = "manylinux2014";

void prepend_to_path(Environment& env, const std::string& folder) {
  std::string& path = env["PATH"];
  path = path.empty() ? folder : folder + ':' + path;
}

}  // namespace

PythonInfo info_of(const image::Python& python) {
  return {.version = python.version, .target = python.target(), .executable = python.executable};
}

void ImageBase::settle(const std::string& architecture, const std::string& policy) {
  definition_.architecture = architecture;
  if (definition_.policy.empty()) definition_.policy = policy;
}

engine::StepInfo ImageBase::info(const std::string& name, const std::string& title) const {
  return builder_.info("", definition_.name + '-' + name, fmt::format("{} ({})", title, definition_.name));
}

StepId ImageBase::once(const std::string& name, const std::function<StepId()>& plan) {
  if (const auto found = planned_.find(name); found != planned_.end()) return found->second;
  const StepId step = plan();
  return planned_[name] = step;
}

StepId ImageBase::packages_of(const image::Part& part) {
  const auto query = [&] {
    return engine::Step{.info = info(part.name + "-resolve", "resolve " + part.name),
                        .operation = steps::solve_packages(builder_.services(), part)};
  };
  const auto pinned =
      builder_.pin<recipe::PinnedFiles>({.name = definition_.entry_name(part.name),
                                         .asked = part.asked(),
                                         .make_query = query,
                                         .preset = [&] { return presets_.find(part.asked()); },
                                         .is_optional = part.role == image::Role::git});
  if (!pinned.answer) return pinned.query;
  return builder_.add(
      {.info = info(part.name + "-download", "download " + part.name),
       .operation = steps::download_packages(builder_.services(), part, pinned.answer->files)});
}

StepId ImageBase::assemble(const std::string& name, const std::string& kind,
                           std::map<std::string, StepId> inputs, engine::Settings settings,
                           steps::MakeTree make) {
  return builder_.add(
      {.info = info(name, "assemble " + name),
       .operation = steps::image_operation(builder_.services(), kind, std::move(settings), std::move(make)),
       .inputs = std::move(inputs),
       .rerun = engine::Rerun::never});
}

image::Part ImageBase::part_of(image::Role role, std::string name, std::vector<std::string> specs) const {
  if (!definition_.policy.starts_with("manylinux")) {
    throw Error(Fault::input,
                fmt::format("conda-forge's {} needs glibc, which the image {} lacks", join(specs, ", "),
                            definition_.name),
                "install it in a `setup` step of an image file");
  }
  return definition_.part(role, std::move(name), std::move(specs));
}

void ImageBase::add_tools(Runtime& runtime, std::vector<std::string> tools) {
  if (tools.empty()) return;
  std::ranges::sort(tools);
  const image::Part part = part_of(image::Role::tools, "tools", tools);
  const std::string specs = join(tools, "\n");
  const StepId step = once("tools " + specs, [&] {
    return assemble("tools", "image-tools", {{"packages", packages_of(part)}}, {{"tools", specs}},
                    [part](const Workshop& shop, const StepContext& context) {
                      return image::assemble_tools(shop, part, context.input("packages"));
                    });
  });
  runtime.layers.push_back({.name = "tools", .step = step, .target = image::paths::tools});
  prepend_to_path(runtime.env, image::paths::tools + "/bin");
  if (!part.names("ccache")) return;
  prepend_to_path(runtime.env, image::paths::ccache_compilers);
  runtime.env["CCACHE_DIR"] = steps::paths::caches + "/ccache";
  // By default it tells compilers apart by their time, which is the same for all of ours.
  runtime.env["CCACHE_COMPILERCHECK"] = "content";
}

void ImageBase::finish(Runtime& runtime, const PythonInfo* python) const {
  for (const auto& [name, value] : definition_.env) {
    std::string& slot = runtime.env[name];
    slot = replace_all(value, '$' + name, slot);
  }
  if (python != nullptr) prepend_to_path(runtime.env, fs::path(python->executable).parent_path());
}

StepId ImageBase::host_python(const PythonInfo& python) {
  if (!host_image_) host_image_ = plan_assembled_image(builder_, image::built_in(host_image_name).value());
  const std::vector<PythonInfo> offered = host_image_->pythons();
  const auto same = std::ranges::find(offered, python.version, &PythonInfo::version);
  return host_image_->host_python(same != offered.end() ? *same : offered.front());
}

std::optional<StepId> ImageBase::git() {
  if (!definition_.policy.starts_with("manylinux")) return std::nullopt;
  return once("git", [&] {
    return assemble("git", "image-git", {{"packages", packages_of(definition_.git_part())}}, {},
                    [](const Workshop& shop, const StepContext& context) {
                      return image::assemble_git(shop, context.input("packages"));
                    });
  });
}

StepId ImageBase::library_package(const recipe::Library& library) {
  image::Part part = part_of(image::Role::library, "library-" + library.name, library.packages);
  part.without = library.without;
  return assemble(part.name, "image-library", {{"packages", packages_of(part)}},
                  {{"prefix", steps::paths::prefix}}, [](const Workshop& shop, const StepContext& context) {
                    return image::assemble_library(shop, context.input("packages"), steps::paths::prefix);
                  });
}

}  // namespace ww::plan
