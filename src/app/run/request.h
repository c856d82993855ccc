// A Request says what a run is asked to do, checked and typed. Nothing below cli/ sees a command line.
#pragma once

#include "core/graph/scheduler.h"
#include "exec/cluster/dispatcher.h"
#include "exec/sandbox/select.h"
#include "formats/attestation/envelope.h"
#include "model/catalog/catalog.h"
#include "model/lock/lock_files.h"
#include "net/fetch/fetcher.h"
#include "reporting/diagnose/rules.h"
#include "reporting/report/run.h"
#include "steps/release/comparison.h"
#include "steps/release/release.h"

namespace ww::run {

struct Cluster {
  unsigned slots = 0;  // how many jobs may be queued or running
  cluster::SlurmSettings slurm;
  cluster::NodeCommand command;
};

// A past run that is built again: see replay.h.
struct Replay {
  report::Run past;
  bool wants_all_wheels = true;  // unless the command line chooses among them
};

struct Rebuild;

struct Request {
  // Only a build delivers, publishes, writes reports and enters the history. `lock`, `fetch` and the others
  // show progress and a recap, and leave the last build's reports alone.
  bool is_build = false;
  std::vector<std::string> as_typed;  // for the reports

  // Files, project folders, sdists or releases. None means ./wheelworks.yaml.
  std::vector<std::string> recipes;
  std::vector<std::string> requirement_files;  // these are one more recipe, a collection
  fs::path config_file;                        // of cibuildwheel
  bool allows_empty = false;
  std::shared_ptr<const catalog::Catalog> catalog;
  recipe::LoadOptions load;
  std::vector<std::string> pythons;        // when not empty, only these
  std::vector<std::string> architectures;  // likewise
  bool makes_sdist = false;
  bool skips_tests = false;
  bool skips_publishing = false;
  std::vector<std::string> only;   // steps, with what they need; all when empty
  std::vector<std::string> rerun;  // steps that run although they are cached
  std::string inspected_step;      // for `shell` and `why`: if it is a query, it is left unanswered
  lock::LockPolicy locks;

  fs::path out_dir;
  fs::path cache_dir;
  std::uint64_t cache_limit = UINT64_MAX;
  fs::path state_dir;
  fs::path report_dir;
  bool quiet = false;
  bool verbose = false;
  bool only_changes = false;  // with `quiet`
  diagnose::Rules rules;

  sandbox::EngineChoice engine;
  graph::Budget budget;
  bool no_cache = false;
  bool holds_back = false;  // what fails of an upgrade
  bool fail_fast = false;
  bool prunes = false;
  std::optional<Seconds> timeout;  // for the whole run
  std::shared_ptr<const Replay> replay;
  std::shared_ptr<const Rebuild> rebuild;  // in place of all that names recipes
  std::optional<release::Comparing> comparing;
  std::optional<attestation::Key> sign_key;
  fs::path sign_key_file;
  std::optional<Seconds> bisect_for;
  std::optional<release::Notification> notification;  // the only thing to do, for the only recipe
  std::string group;                                  // see RunGroup
  bool supersede = false;

  fetch::FetcherSettings fetch;
  downloads::Limits download_limits;
  std::optional<remote::Address> shared_cache;
  std::optional<Cluster> cluster;
};

}  // namespace ww::run
