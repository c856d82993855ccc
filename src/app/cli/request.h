// Turns the values of cli/options.h into typed settings. Each function throws Fault::input for a bad value.
#pragma once

#include "app/cli/command.h"
#include "app/run/request.h"

namespace ww::cli {

run::Request request_from(const Arguments& arguments);

// The parts of a request, for the commands that plan no recipe. Folders are absolute.
std::set<std::string> allowed_guards(const Arguments& arguments);
std::vector<std::string> chosen_architectures(const Arguments& arguments);
fs::path cache_dir(const Arguments& arguments);
fs::path state_dir(const Arguments& arguments);
fs::path report_dir(const Arguments& arguments);
diagnose::Rules user_rules(const Arguments& arguments);
std::shared_ptr<const catalog::Catalog> package_catalog(const Arguments& arguments);
sandbox::EngineChoice engine_choice(const Arguments& arguments);
fetch::FetcherSettings fetch_settings(const Arguments& arguments);
std::optional<remote::Address> shared_cache_address(const Arguments& arguments);

}  // namespace ww::cli
