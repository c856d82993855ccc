#include "plan/publish_plan.h"

#include "base/units.h"
#include "steps/publish.h"

namespace ww::plan {
namespace {

std::string commit_of(const PublishRequest& request) {
  const auto source = request.lock.entries.find("source");
  if (source == request.lock.entries.end() || !recipe::PinnedCommit::is(source->second)) return {};
  return recipe::PinnedCommit::from(source->second).id;
}

}  // namespace

void plan_publish(Builder& builder, const PublishRequest& request) {
  std::vector<StepId> after;
  // The upload goes first, so that `latest` never names a run that failed.
  if (request.make_run_step) {
    engine::Step upload = request.make_run_step();
    upload.rerun = engine::Rerun::always;
    after.push_back(builder.add(std::move(upload)));
  }
  if (request.dir.empty()) return;

  const engine::StepInfo info = builder.info("", "publish", "publish to folder");
  steps::Provenance provenance{.recipe = info.recipe,
                               .recipe_digest = request.recipe_digest,
                               .date = format_utc(request.run_time, "%Y-%m-%d"),
                               .commit = commit_of(request),
                               .images = request.images,
                               .lock = request.lock};
  for (const StepId step : request.quarantined)
    provenance.quarantined[builder.info_of(step).name] = builder.info_of(step).quarantine;
  builder.add({.info = info,
               .operation = steps::publish_operation(
                   {request.dir, request.keep, std::move(provenance), request.local_commit}),
               .inputs = {{steps::wheels_to_publish, request.wheels}},
               .after = after,
               .watches = request.quarantined});
}

}  // namespace ww::plan
