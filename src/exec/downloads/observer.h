// Reports a download as part of the step that makes it.
#pragma once

#include "core/engine/operation.h"
#include "net/fetch/fetcher.h"

namespace ww::downloads {

// Passes progress and failed locations on as the step's events and log. The observer refers to `context`.
fetch::Observer observe_download(const engine::StepContext& context);

}  // namespace ww::downloads
