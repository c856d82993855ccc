#include "exec/downloads/package_managers.h"

#include <algorithm>

#include "core/base/text.h"
#include "model/lock/downloads.h"
#include "net/http/url.h"

namespace ww::downloads {
namespace {

// What the URLs of all the repository's files start with.
std::string repository_of(const std::string& index_url) {
  for (const char* folder : {"/repodata/", "/dists/"}) {
    if (contains(index_url, folder)) return index_url.substr(0, index_url.rfind(folder) + 1);
  }
  return index_url.substr(0, index_url.rfind('/') + 1);
}

}  // namespace

bool is_package_index(const std::string& file) {
  // A name with no dot has a digest before it, as a pinned file's.
  return matches_any(
      file, {"APKINDEX.tar.gz", "Packages.adb", "repomd.xml*", "*metalink", "*mirrorlist", "*InRelease",
             "Release", "*-Release", "Release.gpg", "Packages", "*-Packages", "Packages.[gx]z"});
}

bool is_system_package(const std::string& file) {
  return matches_any(file, {"*.apk", "*.rpm", "*.deb"});
}

lock::Lock without_repositories(lock::Lock pins, const std::set<std::string>& index_urls) {
  const auto is_in_repository = [&](const std::string& url) {
    const std::string file = http::file_name_of(url);
    const bool is_its_kind = is_package_index(file) || is_system_package(file) ||
                             contains(url, "/repodata/") || contains(url, "/dists/");
    return is_its_kind && std::ranges::any_of(index_urls, [&](const std::string& index) {
             return url.starts_with(repository_of(index));
           });
  };
  std::erase_if(pins.entries, [&](const auto& pin) {
    if (pin.first.kind != lock::Kind::download) return false;
    return is_in_repository(pin.first.subject) ||
           std::ranges::any_of(lock::PinnedResponse::from(pin.second).reached_from, is_in_repository);
  });
  return pins;
}

}  // namespace ww::downloads
