// Checks the folders that a request writes in, and keeps them out of sources. The rule for them all is in
// base/ownership.h.
#pragma once

#include "app/run/request.h"
#include "steps/release/deliver.h"
#include "steps/source/listing.h"

namespace ww::run {

// Throws if a file of the user's is known to be in a build's way. It changes nothing.
// The names of wheels and of exported files are not known yet; their steps check them.
void check_output_folders(const Request& request, const std::vector<recipe::Recipe>& recipes);

// Whether the report folder holds an earlier run's reports, and may be written.
bool has_reports_to_replace(const Request& request, const std::vector<recipe::Recipe>& recipes);

// Has git ignore the report folder, and an output folder that is already there.
void hide_output_folders_from_git(const Request& request, const std::vector<recipe::Recipe>& recipes);

// What wheelworks itself reads or writes, which is no part of a source.
source::OwnFiles own_files(const Request& request, const std::vector<recipe::Recipe>& recipes);

// The output folder, with what the last report and the history say was written there. It refers to `request`.
release::Destination destination_for(const Request& request);

}  // namespace ww::run
