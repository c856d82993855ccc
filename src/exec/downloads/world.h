// The World is all that a step with `network: pinned` may reach, through wheelworks, for what the cache
// lacks.
#pragma once

#include "core/engine/operation.h"
#include "model/lock/downloads.h"
#include "net/fetch/fetcher.h"

namespace ww::downloads {

// For what one step may add to the lock.
struct Limits {
  std::uint64_t count = 5000;
  std::uint64_t bytes = std::uint64_t{16} << 30;
};

struct ListedFile {
  std::string version;
  std::string file;
  std::string requires_python;
  bool is_yanked = false;
  std::string upload_time;  // as the index gives it; empty if it does not
};

// The user's own index, which pip asks on the host. Both functions take the step's input `pip_input`.
struct PackageIndex {
  std::function<std::vector<ListedFile>(const engine::StepContext&, const std::string& project)> list;
  // Leaves the file in the store. If its digest is all zeros, any bytes will do.
  std::function<Digest(const engine::StepContext&, const lock::PinnedFile&)> download;
};

inline const std::string pip_input = "pip";

class World {
 public:
  // `frozen` is --locked.
  World(const store::Store& store, fetch::FetcherSettings settings, bool is_frozen, Limits own_limits,
        PackageIndex own_index);

  bool may_ask() const { return !frozen && !fetcher.settings().offline; }

  const fetch::Fetcher fetcher;  // it reaches no private address but those that the mirror files name
  const bool frozen;
  const Limits limits;
  const PackageIndex index;
};

// One step's share of its recipe's pins, as they were when it was planned.
struct StepPins {
  lock::Lock offered;
  bool has_run = false;  // so `offered` is likely to be all that it needs
  std::shared_ptr<lock::DownloadPins> of_recipe;
  std::vector<lock::PinnedFile> preferred;  // packages that it is shown first, where it has no pin yet
  bool only_packages = false;               // it may reach the package index, and nothing else
  bool has_own_copies = false;              // in a lasting cache, so it need not take what it is shown
  bool needs_all = false;                   // it fails if it goes on without a download
  bool may_omit_refs = false;  // a clone leaves out the branches and tags that no place has any more

  static StepPins of(std::shared_ptr<lock::DownloadPins> of_recipe, const std::string& step);
};

// Pins as they stand in a key.
engine::Settings as_settings(const lock::Lock& pins);

}  // namespace ww::downloads
