// Reads the report folders of shards, and merges them. These functions throw Fault::input.
#pragma once

#include "core/base/file.h"
#include "reporting/report/run.h"

namespace ww::run {

// With its locks. `path` is a report folder or its report.json.
report::Run read_report_folder(const fs::path& path);
// A shard that is missing makes the merged run a failure.
report::Run merge_shards(const std::vector<report::Run>& runs);
// The logs are copied into `destination`.
report::Run merge_report_folders(const std::vector<std::string>& paths, const fs::path& destination);

}  // namespace ww::run
