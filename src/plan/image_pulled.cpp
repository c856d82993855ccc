// The steps of a ready-made OCI image: bring its blobs, stack them, set it up, and look what it offers.
#include <fmt/core.h>

#include <algorithm>

#include "image/survey.h"
#include "plan/image_base.h"
#include "steps/image_pull.h"

namespace ww::plan {
namespace {

using engine::Rerun;
using Kind = image::Origin::Kind;

class PulledImage : public ImageBase {
 public:
  PulledImage(Builder& planner, const image::Definition& defined, const image::Origin& origin)
      : ImageBase(planner, defined),
        platform_{.architecture = defined.architecture, .or_any = defined.architecture_is_default} {
    const StepId blobs = plan_blobs(origin);
    if (query_) return;
    root_ = plan_root(blobs);
    const auto found = planner.ask({.info = info("survey", "look into the image"),
                                    .operation = steps::survey_image(defined),
                                    .inputs = {{steps::blobs_input, blobs}, {steps::unpacked_input, root_}},
                                    .rerun = Rerun::never,
                                    .is_quick = true});
    if (!found.answer) {
      query_ = found.query;
      return;
    }
    survey_ = image::Survey::from_facts(found.answer->facts);
    settle(survey_.config.architecture, survey_.policy);
  }

  std::optional<StepId> unresolved() const override { return query_; }

  std::vector<PythonInfo> pythons() override {
    std::vector<PythonInfo> all;
    const auto& offered = definition().pythons.empty() ? survey_.pythons : definition().pythons;
    std::ranges::transform(offered, std::back_inserter(all), info_of);
    return all;
  }

  Runtime for_building(const PythonInfo* python, const std::vector<std::string>& tools) override {
    Runtime runtime{.root = root_, .env = survey_.config.env, .library_path = survey_.library_path};
    add_tools(runtime, tools);
    finish(runtime, python);
    return runtime;
  }

  Runtime for_testing(const PythonInfo* python) override { return for_building(python, {}); }

  std::optional<StepId> git() override { return survey_.has_git ? std::nullopt : ImageBase::git(); }

 private:
  StepId plan_blobs(const image::Origin& origin) {
    if (origin.kind == Kind::registry) return plan_pull(origin);
    if (origin.kind == Kind::archive)
      return add_import(steps::import_image_archive(builder().services(), origin.path, platform_));
    const auto found =
        builder().ask({.info = info("identify", origin.kind == Kind::dockerfile ? "build the Dockerfile"
                                                                                : "find the image"),
                       .operation = steps::identify_local_image(builder().services(), definition())});
    if (!found.answer) return query_.emplace(found.query);
    const image::LocalImage local{.engine = found.answer->facts.at("engine"),
                                  .id = found.answer->facts.at("id")};
    return add_import(steps::import_local_image(builder().services(), local, platform_));
  }

  StepId plan_pull(const image::Origin& origin) {
    const auto query = [&] {
      return engine::Step{.info = info("resolve", "resolve the image"),
                          .operation = steps::resolve_image(builder().services(), origin, platform_)};
    };
    const auto pinned = builder().pin<recipe::PinnedFiles>(
        {.name = definition().entry_name("manifest"), .asked = {origin.reference}, .make_query = query});
    if (!pinned.answer) return query_.emplace(pinned.query);
    return builder().add(
        {.info = info("pull", "pull the image"),
         .operation = steps::pull_image(builder().services(), origin, pinned.answer->files)});
  }

  StepId add_import(std::shared_ptr<const engine::Operation> operation) {
    return builder().add({.info = info("import", "import the image"),
                          .operation = std::move(operation),
                          .rerun = Rerun::never});
  }

  StepId plan_root(StepId blobs) {
    StepId root = builder().add({.info = info("root", "unpack the image"),
                                 .operation = steps::unpack_image(builder().services()),
                                 .inputs = {{steps::blobs_input, blobs}},
                                 .rerun = Rerun::never});
    int number = 0;
    for (const image::SetupStep& setup : definition().setup) {
      ++number;
      root =
          builder().add({.info = info(fmt::format("setup-{}", number), fmt::format("setup step {}", number)),
                         .operation = steps::set_up_image(builder().services(), setup),
                         .inputs = {{steps::blobs_input, blobs}, {steps::unpacked_input, root}},
                         .rerun = Rerun::never});
    }
    return root;
  }

  image::Platform platform_;
  std::optional<StepId> query_;
  StepId root_{};
  image::Survey survey_;
};

}  // namespace

std::unique_ptr<ImagePlan> plan_defined_image(Builder& builder, const image::Definition& definition) {
  if (definition.origin) return std::make_unique<PulledImage>(builder, definition, *definition.origin);
  return plan_assembled_image(builder, definition);
}

}  // namespace ww::plan
