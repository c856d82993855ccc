#include "steps/image/conda/channel.h"

#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "core/base/text.h"
#include "steps/image/conda/part.h"

namespace ww::image {
namespace {

// Removes the stars that micromamba prints in place of a password or a token.
std::string plain_address(std::string url) {
  RE2::Replace(&url, "//[^/]*@", "//");
  RE2::Replace(&url, R"(/t/\*+)", "");
  RE2::Replace(&url, "/+$", "");
  return url;
}

}  // namespace

std::vector<std::string> ChannelSettings::names() {
  return {"channel_alias", "custom_channels", "custom_multichannels", "mirrored_channels", "ssl_verify"};
}

ChannelSettings ChannelSettings::parse(nlohmann::json values) {
  values.erase("log_history");
  ChannelSettings settings{.identity = Digest::of(values.dump()),
                           .chooses_certificates = values["ssl_verify"] != "<system>"};
  for (const char* name : {"mirrored_channels", "custom_multichannels"}) {
    for (const std::string place : values[name][channel_name]) {
      settings.addresses.push_back(
          plain_address(contains(place, "://") ? place : values.value("channel_alias", "") + '/' + place));
    }
  }
  return settings;
}

std::string first_channel(const nlohmann::json& info) {
  const auto urls = info.value("channels", std::vector<std::string>());
  return urls.empty() ? "" : plain_address(urls[0].substr(0, urls[0].rfind('/')));
}

bool reads_environment_locks(const nlohmann::json& info) {
  std::pair version{0, 0};
  RE2::PartialMatch(info.value("libmamba version", ""), R"(^(\d+)\.(\d+))", &version.first, &version.second);
  return version >= std::pair(2, 4);
}

std::string environment_lock(const std::string& platform, const std::vector<lock::PinnedFile>& files) {
  using nlohmann::json;
  json packages = json::object();
  for (const lock::PinnedFile& file : files) {
    const fs::path path = file.file;
    const PackageName package = PackageName::of_file(file.file);
    packages[path.filename().string()] = {
        {"name", package.name},    {"version", package.version},
        {"build", package.build},  {"subdir", path.parent_path().string()},
        {"channel", channel_name}, {"hash", {{"sha256", file.sha256.hex()}}}};
  }
  return json{{"lockVersion", "1.0.1"},        {"platform", platform}, {"channels", json::array()},
              {"channelInfo", json::object()}, {"packages", packages}, {"pipPackages", json::object()}}
      .dump();
}

}  // namespace ww::image
