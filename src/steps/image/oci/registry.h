// One repository of an OCI registry. Requests go through the fetcher, so its mirrors, retries and checks
// hold.
#pragma once

#include "model/lock/lock.h"
#include "net/fetch/fetcher.h"
#include "steps/image/oci/manifest.h"
#include "steps/image/oci/origin.h"
#include "steps/image/oci/registry_login.h"

namespace ww::image {

class Registry {
 public:
  Registry(const fetch::Fetcher& fetcher, Origin origin, fetch::Observer observer, const Cancellation& cancel)
      : fetcher_(fetcher),
        origin_(std::move(origin)),
        observer_(std::move(observer)),
        cancel_(cancel),
        login_(fetcher.client(), cancel) {}

  // The digest that the tag stands for now; its files are the config, then the layers.
  lock::Entry resolve(const PlatformChoice& platform);
  // Safe from several threads.
  fetch::Fetched download(const lock::PinnedFile& blob);

 private:
  fetch::Fetched get(const std::string& path, const std::string& file, const std::optional<Digest>& digest);
  store::Blob get_manifest(const std::string& tag);

  const fetch::Fetcher& fetcher_;
  Origin origin_;
  fetch::Observer observer_;
  const Cancellation& cancel_;
  RegistryLogin login_;
};

}  // namespace ww::image
