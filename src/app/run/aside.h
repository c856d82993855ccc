// Runs that are a part of another command: they have no signals, group, output or reports of their own.
#pragma once

#include "app/run/session.h"

namespace ww::run {

// The request of `past`, with the pins that it used, but writing only the cache.
Request request_aside(Request request, const report::Run& past);
// Builds the request's goals.
report::Run run_aside(const Request& request, std::vector<recipe::Recipe> recipes, Cancellation& cancel);

// Copies into `folder` the sdist of the request's one `pypi:` operand, and returns its path. It changes no
// lock.
fs::path fetch_release(Request request, const fs::path& folder);

// Holds the wheels to the last releases on the user's index. Throws Fault::input if that has none.
wheel::Comparison compare_with_index(Request request, const std::vector<fs::path>& wheels);

}  // namespace ww::run
