// Where the user's micromamba settings put conda-forge, and how micromamba is asked for exact files of it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "core/base/digest.h"
#include "model/lock/lock.h"

namespace ww::image {

inline const std::string channel_name = "conda-forge";

struct ChannelSettings {
  // The names to give `micromamba config list --json`, whose output parse() takes.
  static std::vector<std::string> names();
  static ChannelSettings parse(nlohmann::json values);

  Digest identity;                     // differs when they lead elsewhere
  std::vector<std::string> addresses;  // where they name several places; micromamba hides their logins
  bool chooses_certificates = false;
};

// The first channel of `micromamba info --json`, without its platform.
std::string first_channel(const nlohmann::json& info);

// Whether the micromamba of that `info` reads environment_lock().
bool reads_environment_locks(const nlohmann::json& info);

// In mambajs's format, the only one that names a file by channel and not by URL, and so heeds the settings.
std::string environment_lock(const std::string& platform, const std::vector<lock::PinnedFile>& files);

}  // namespace ww::image
