// A Manifest is a step's settings and inputs, as text. A step's key is the digest of this text, so the key
// and the explanation that `why` gives cannot disagree.
#pragma once

#include "core/engine/step.h"

namespace ww::engine {

struct Manifest {
  Settings settings;
  Inputs inputs;

  std::string text() const;
  std::string program_version() const;
  Digest key() const { return Digest::of(text()); }
  // The manifest of a step that ran with this key, unless it has been trimmed away.
  static std::optional<Manifest> load(const store::Store& store, const Digest& key);
};

// `output_of` gives nothing for a step that was skipped.
Manifest manifest_of(const Step& step, const std::function<std::optional<Digest>(StepId)>& output_of);

// Keys that leave out a nightly's date, so that the history can tell that two nights had the same inputs.
// No cache uses them.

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
