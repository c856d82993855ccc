// Adds a recipe's publishing steps.
#pragma once

#include "plan/builder.h"

namespace ww::plan {

struct PublishRequest {
  StepId wheels{};                  // its output holds every tested wheel, at its top
  std::vector<StepId> quarantined;  // steps that may have failed

  fs::path dir;                  // absolute; empty if the recipe names none
  std::optional<unsigned> keep;  // how many sets to keep; all when absent
  // Makes the container step for `publish.run`, with `wheels` among its inputs. Empty if there is no script.
  std::function<engine::Step()> make_run_step;

  std::int64_t run_time = 0;  // Unix seconds; it dates the set
  Digest recipe_digest;
  std::function<std::string()>
      local_commit;  // of a source that the lock does not pin, such as a folder in a checkout
  std::vector<std::string> images;
  recipe::Lock lock;
};

void plan_publish(Builder& builder, const PublishRequest& request);

}  // namespace ww::plan
