#include "core/engine/undated_keys.h"

#include "core/base/text.h"

namespace ww::engine {

std::optional<Digest> UndatedKeys::add(StepId id, const Step& step,
                                       const std::function<std::optional<Digest>(StepId)>& output_of) {
  std::string date = step.stamped_date;
  for (const auto& [name, producer] : step.inputs) {
    if (const auto dated = outputs_.find(producer); dated != outputs_.end()) date = dated->second.date;
  }
  if (date.empty()) return std::nullopt;

  Manifest manifest = manifest_of(step, [&](StepId producer) {
    const auto dated = outputs_.find(producer);
    return dated == outputs_.end() ? output_of(producer) : dated->second.undated_key;
  });
  // A later step may name the stamped version, in a requirement or a file's name. A recipe's own use of the
  // date is a real input.
  const std::string dated_part = step.stamped_date.empty() ? ".dev" + date : date;
  for (auto& [label, value] : manifest.settings) value = replace_all(value, dated_part, "");
  const Digest key = manifest.key();

  // The key can stand for the output only if nothing else went into that.
  const StepInfo& info = step.info;
  // A delivery hands on the wheels that it has written.
  const bool takes_from_world = info.meets_world && info.host_use != HostUse::writes;
  if (output_of(id) && !info.is_impure && !takes_from_world) outputs_[id] = {date, key};
  return key;
}

}  // namespace ww::engine
