// The options that send container steps to a cluster.
#pragma once

#include <set>
#include "cli/command.h"
#include "cluster/dispatcher.h"

namespace ww::cli {

std::vector<Option> cluster_options();
Option node_cache_option();

// How many jobs may be queued or running; 0 without --cluster. Throws Fault::input for any bad cluster
// option.
unsigned cluster_slots(const Arguments& arguments);

// Null without --cluster. `secrets` names the host variables that must not reach a node.
std::unique_ptr<cluster::Dispatcher> open_cluster(const Arguments& arguments, remote::SharedCache* shared,
                                                  std::function<std::set<std::string>()> secrets);

}  // namespace ww::cli
