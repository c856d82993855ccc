#include "app/cli/options.h"

#include "core/base/lists.h"
#include "exec/sandbox/select.h"
#include "model/recipe/recipe.h"

namespace ww::cli {

std::vector<Option> joined(std::initializer_list<std::vector<Option>> groups) {
  std::vector<Option> all;
  for (const std::vector<Option>& group : groups) append(all, group);
  return all;
}

std::vector<Option> engine_options() {
  std::vector<std::string> engines = sandbox::engine_names();
  engines.insert(engines.begin(), "auto");
  return {{.name = "--engine",
           .value_name = "NAME",
           .help = "The sandbox (default: the first that works)",
           .variable = "WHEELWORKS_ENGINE",
           .choices = engines},
          {.name = "--engine-option", .value_name = "WORD", .help = "One more argument for that engine"}};
}

std::vector<Option> fetch_options() {
  return {
      {.name = "--mirrors",
       .value_name = "FILE",
       .help = "A mirror file, a folder of downloads or a ready-made set, tried before the recipe's URLs",
       .variable = "WHEELWORKS_MIRRORS"},
      {.name = "--offline", .help = "Read only the cache and folder mirrors"},
      {.name = "--connect-timeout",
       .value_name = "TIME",
       .help = "Give up a host that takes longer to connect (default: 20s)"},
      {.name = "--stall-timeout",
       .value_name = "TIME",
       .help = "Give up a transfer that makes no progress for this long (default: 60s)"},
      {.name = "--download-retries",
       .value_name = "N",
       .help = "Further tries of a URL whose failure may pass (default: 4)"},
      ca_file_option,
      {.name = "--unpack-limit",
       .value_name = "SIZE",
       .help = "Refuse an archive that expands to more (default: 16G)"},
      {.name = "--download-limit",
       .value_name = "SIZE",
       .help = "The most that a step with `network: pinned` may newly download (default: 16G)"},
      {.name = "--download-count",
       .value_name = "N",
       .help = "The same, as a number of pins (default: 5000)"},
  };
}

std::vector<Option> remote_cache_options() {
  return {
      {.name = "--remote-cache",
       .value_name = "URL",
       .help = "An HTTP cache, an s3:// bucket or a folder with the results of other machines",
       .variable = "WHEELWORKS_REMOTE_CACHE"},
      {.name = "--remote-cache-write", .help = "Also upload this run's results to it"},
      {.name = "--remote-cache-timeout",
       .value_name = "TIME",
       .help = "Go on without it once it is silent, or under 16 KiB/s, for this long (default: 10s)"},
  };
}

std::vector<Option> cluster_options() {
  const auto by_architecture = [](std::string name, const std::string& value_name, std::string help) {
    return Option{.name = std::move(name), .value_name = "[ARCH=]" + value_name, .help = std::move(help)};
  };
  return {{.name = "--cluster",
           .value_name = "KIND",
           .help = "Run builds, tests and the recipe's steps as jobs of a cluster",
           .choices = {"slurm"}},
          {.name = "--cluster-jobs",
           .value_name = "N",
           .help = "The most jobs that are queued or running (default: 32)"},
          by_architecture("--cluster-partition", "NAME", "The jobs' partition"),
          by_architecture("--cluster-account", "NAME", "The account that they are charged to"),
          by_architecture("--cluster-program", "PATH",
                          "wheelworks on the nodes (default: the same path as here)"),
          node_cache_option,
          {.name = "--cluster-option", .value_name = "WORD", .help = "One more argument for srun"}};
}

std::vector<Option> project_options() {
  return {{.name = "--config-file",
           .value_name = "FILE",
           .help = "The cibuildwheel settings of a project with no recipe, in place of its workflows"},
          arch_option,
          {.name = "--all-platforms",
           .help = "Every Linux build of the project's release, not only the host's manylinux"},
          {.name = "--system-packages",
           .value_name = "FILE",
           .help = "More conda-forge packages that stand in for system packages",
           .variable = "WHEELWORKS_SYSTEM_PACKAGES"}};
}

std::vector<Option> collection_options() {
  return {{.name = "--requirements",
           .value_name = "FILE",
           .help = "A collection: all that a requirements file, pylock.toml or uv.lock needs",
           .alias = "-r"},
          {.name = "--constraints",
           .value_name = "FILE",
           .help = "A file of constraints for the collection",
           .alias = "-c"},
          {.name = "--from-source",
           .value_name = "WHAT",
           .help = "Its packages with no pure wheel (default), all of them, or the build requirements too",
           .choices = recipe::from_source_choices},
          {.name = "--overrides",
           .value_name = "DIR",
           .help = "Holds NAME.yaml for each of its packages that needs settings of its own"}};
}

std::vector<Option> workload_options() {
  const std::vector<Option> options{
      {.name = "--out", .value_name = "DIR", .help = "Where wheels and exports go (default: wheelhouse)"},
      {.name = "--python", .value_name = "LIST", .help = "Only these Pythons, such as 3.12,3.13 or cp312"},
      {.name = "--sdist", .help = "Also make the sdist, and check that it builds the same wheel"},
      {.name = "--allow",
       .value_name = "GUARDS",
       .help = "Accept what these guards would stop, as `repair.allow` does"},
      {.name = "--set", .value_name = "NAME=VALUE", .help = "Override a variable of the recipe"},
      {.name = "--date", .value_name = "YYYYMMDD", .help = "The run's date (default: today, in UTC)"},
      {.name = "--lock", .value_name = "FILE", .help = "The lock (default: the recipe's name, with .lock)"},
      {.name = "--locked", .help = "Refuse to run if the lock lacks anything"},
      {.name = "--update", .help = "Follow git branches and tags to where they now point"},
      {.name = "--allow-empty", .help = "Succeed if a project's cibuildwheel settings select no build"},
      {.name = "--learn",
       .help =
           "Pin what scripts download, and add the libraries and tools that they lack; the lock keeps it"},
      cache_dir_option};
  return joined({options,
                 project_options(),
                 collection_options(),
                 engine_options(),
                 fetch_options(),
                 {report_dir_option, state_dir_option, quiet_option, rules_option}});
}

std::vector<Option> session_options() {
  const std::vector<Option> options{
      jobs_option,
      {.name = "--memory",
       .value_name = "SIZE",
       .help = "The budget for steps' `memory` (default: all usable)"},
      {.name = "--no-cache", .help = "Run steps again; downloads and images are kept"},
      cache_limit_option,
      verbose_option,
      {.name = "--fail-fast", .help = "Stop everything at the first failure"}};
  return joined(
      {options,
       workload_options(),
       {{.name = "--group", .value_name = "NAME", .help = "Wait until no other run of this group is going"},
        {.name = "--supersede", .help = "Cancel the group's older runs instead of waiting for them"}}});
}

}  // namespace ww::cli
