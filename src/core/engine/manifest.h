// A Manifest is a step's settings and inputs, as text. A step's key is the digest of this text, so the key
// and the explanation that `why` gives cannot disagree.
#pragma once

#include "core/engine/step.h"

namespace ww::engine {

struct Manifest {
  Settings settings;
  Inputs inputs;

  std::string text() const;
  Digest key() const { return Digest::of(text()); }
  // The manifest of a step that ran with this key, unless it has been trimmed away.
  static std::optional<Manifest> load(const store::Store& store, const Digest& key);
};

// `output_of` gives nothing for a step that was skipped.
Manifest manifest_of(const Step& step, const std::function<std::optional<Digest>(StepId)>& output_of);

}  // namespace ww::engine
