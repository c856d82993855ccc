// The reports of shards, gathered from their agents. Both functions throw Fault::input.
#pragma once

#include "base/file.h"
#include "report/run.h"

namespace ww::run {

// A shard that is missing makes the merged run a failure.
report::Run merge_shards(const std::vector<report::Run>& runs);
// Each path is a report folder or its report.json. The logs are copied into `destination`.
report::Run merge_report_folders(const std::vector<std::string>& paths, const fs::path& destination);

}  // namespace ww::run
