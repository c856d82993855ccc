// Declares the options that several commands take. cli/request.h makes a run's settings of them.
#pragma once

#include "app/cli/command.h"

namespace ww::cli {

std::vector<Option> joined(std::initializer_list<std::vector<Option>> groups);

inline const Option cache_dir_option{
    .name = "--cache-dir",
    .value_name = "DIR",
    .help = "The cache, which may be deleted at any time (default: ~/.cache/wheelworks)",
    .variable = "WHEELWORKS_CACHE"};
inline const Option state_dir_option{.name = "--state-dir",
                                     .value_name = "DIR",
                                     .help = "The history of runs (default: ~/.local/state/wheelworks)",
                                     .variable = "WHEELWORKS_STATE"};
inline const Option report_dir_option{.name = "--report-dir",
                                      .value_name = "DIR",
                                      .help = "Where reports and logs go (default: wheelworks-report)"};
inline const Option rules_option{.name = "--rules",
                                 .value_name = "FILE",
                                 .help = "Your own rules for finding the cause in a log",
                                 .variable = "WHEELWORKS_RULES"};
inline const Option ca_file_option{
    .name = "--ca-file",
    .value_name = "FILE",
    .help = "The certificates to trust (default: SSL_CERT_FILE, CURL_CA_BUNDLE, or the system's)"};
inline const Option node_cache_option{
    .name = "--cluster-cache",
    .value_name = "DIR",
    .help = "Each node keeps its cache in DIR/<node> (default: /var/tmp/wheelworks-<uid>)"};
inline const Option upgrade_option{
    .name = "--upgrade",
    .help = "Take the newest version of everything; or, as --upgrade=NAME, of that package"};
inline const Option bisect_timeout_option{
    .name = "--bisect-timeout",
    .value_name = "TIME",
    .help = "Stop bisecting after this long (default, for `build`: 30m)"};
inline const Option jobs_option{.name = "--jobs",
                                .value_name = "N",
                                .help = "How many cores to keep busy (default: all usable)",
                                .alias = "-j"};
inline const Option verbose_option{
    .name = "--verbose", .help = "Show the steps' output as it comes", .alias = "-v"};
inline const Option quiet_option{
    .name = "--quiet",
    .help = "Print only warnings and failures; or, as --quiet=changes, only what is new or fixed",
    .alias = "-q"};
inline const Option cache_limit_option{
    .name = "--cache-limit",
    .value_name = "SIZE",
    .help = "Trim the cache after a run that leaves it larger, or `none` (default: 30G)",
    .variable = "WHEELWORKS_CACHE_LIMIT"};
inline const Option arch_option{
    .name = "--arch", .value_name = "LIST", .help = "Only these architectures, such as x86_64,aarch64"};

std::vector<Option> engine_options();
std::vector<Option> fetch_options();
std::vector<Option> remote_cache_options();
std::vector<Option> cluster_options();

inline const Operands recipe_operands{
    .name = "RECIPE",
    .help = "Recipe files, project folders, sdists or pypi:NAME (default: ./wheelworks.yaml)",
    .most = -1};

// These choose what is built of a project with no recipe.
std::vector<Option> project_options();
std::vector<Option> collection_options();
// Every command that plans recipes takes these.
std::vector<Option> workload_options();
// The workload options, and those that say how steps are run.
std::vector<Option> session_options();

}  // namespace ww::cli
