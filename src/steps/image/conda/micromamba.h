// conda-forge, reached by package name through micromamba, so that the user's own channel, proxy and
// credential settings hold. It only solves and downloads: it never installs, so no package's script runs.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <vector>

#include "core/base/digest.h"
#include "core/base/process.h"
#include "model/lock/lock.h"
#include "net/fetch/fetcher.h"
#include "steps/image/conda/part.h"

namespace ww::image {

inline const std::string channel_name = "conda-forge";

// Where the user's micromamba settings put conda-forge.
struct ChannelSettings {
  // Takes the output of `micromamba config list --json`.
  static ChannelSettings parse(nlohmann::json values);

  Digest identity;                     // differs when they lead elsewhere
  std::vector<std::string> addresses;  // where they name several places; micromamba hides their logins
  bool chooses_certificates = false;
};

// While one lives, no other does on the same cache.
class Micromamba {
 public:
  // Takes the one on PATH, or else fetches a pinned release.
  Micromamba(fetch::Fetcher& fetcher, const fetch::Observer& observer, const Cancellation& cancel);

  // The part's packages and what they need, sorted by name.
  // `limits` are specs for packages that need not be there.
  std::vector<lock::PinnedFile> solve(const Part& part, std::vector<std::string> limits = {}) const;
  struct Offer {
    lock::PinnedFile file;
    std::uint64_t size = 0;
    bool is_for_python = false;
  };
  // The latest upload of each package whose name fits this shell pattern, sorted by name.
  std::vector<Offer> search(const Part& part, const std::string& pattern) const;
  // Brings into the store those that are not there by now, each checked against its digest. No index is read.
  void download(const Part& part, std::vector<lock::PinnedFile> files) const;

 private:
  CapturedProcess run(std::vector<std::string> arguments, const Environment& more = {}) const;
  CapturedProcess create(const Part& part, const std::vector<std::string>& options,
                         const std::vector<std::string>& limits = {}) const;
  std::optional<std::string> download_listed(const Part& part, const std::string& name,
                                             const std::string& list) const;
  void take_from_user_caches(const nlohmann::json& info, const std::vector<lock::PinnedFile>& files) const;

  const store::Store& store_;
  const Cancellation& cancel_;
  fs::path program_;
  FileLock turn_;
  fs::path packages_;  // its cache, of which only the channel's index is kept
  TempFolder scratch_;
  Environment env_;
  ChannelSettings channel_;
};

}  // namespace ww::image
