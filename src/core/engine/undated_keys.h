// Keys that leave out a nightly's date, so that the history can tell that two nights had the same inputs.
// No cache uses them.
#pragma once

#include "core/engine/manifest.h"

namespace ww::engine {

// Follows the date from the steps that have a `stamped_date` to all that take their outputs.
class UndatedKeys {
 public:
  // Takes a step that has ended, after those of its inputs. Returns its undated key, if a date reaches it.
  std::optional<Digest> add(StepId id, const Step& step,
                            const std::function<std::optional<Digest>(StepId)>& output_of);

 private:
  struct DatedOutput {
    std::string date;
    Digest undated_key;  // stands for the output, which is another each night
  };

  std::map<StepId, DatedOutput> outputs_;
};

}  // namespace ww::engine
