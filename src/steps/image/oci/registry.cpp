#include "steps/image/oci/registry.h"

#include <fmt/core.h>

#include "core/base/error.h"

namespace ww::image {
namespace {

constexpr const char* accepted_types =
    "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json, "
    "application/vnd.docker.distribution.manifest.v2+json, */*";
constexpr std::uint64_t largest_manifest = std::uint64_t{4} << 20U;

lock::PinnedFile pin_of_descriptor(const std::string& name, std::size_t number, const Digest& digest) {
  return {
      .name = name, .version = std::to_string(number), .file = "sha256-" + digest.hex(), .sha256 = digest};
}

}  // namespace

fetch::Fetched Registry::get(const std::string& path, const std::string& file,
                             const std::optional<Digest>& digest) {
  const auto authorize = [this](const std::string& url, const http::Response* refusal) {
    http::Headers headers{{"accept", accepted_types}};
    if (const std::optional<std::string> value = login_.authorization(url, refusal))
      headers["authorization"] = *value;
    return headers;
  };
  const std::string url = fmt::format("{}/v2/{}/{}", origin_.address, origin_.repository, path);
  return fetcher_.fetch({.file = file, .urls = {url}, .digest = digest, .authorize = authorize}, observer_,
                        cancel_);
}

store::Blob Registry::get_manifest(const std::string& tag) {
  const std::optional<Digest> digest =
      tag.starts_with("sha256:") ? Digest::parse(tag.substr(7)) : std::nullopt;
  const store::Blob blob = get("manifests/" + tag, "manifest-of-" + origin_.short_name(), digest).blob;
  if (blob.size > largest_manifest)
    throw Error(Fault::step, "the registry's answer is too large for a manifest");
  return blob;
}

lock::Entry Registry::resolve(const PlatformChoice& platform) {
  const store::Store& store = fetcher_.store();
  Digest top;
  // A mirror may hold an official image only under its tag.
  if (origin_.digest.empty() ||
      catch_fault(Fault::unreachable, [&] { top = get_manifest(origin_.digest).digest; }))
    top = get_manifest(origin_.tag).digest;
  const OciManifest manifest = choose_manifest(store.read_blob(top), platform, [&](const Digest& digest) {
    return store.read_blob(get_manifest("sha256:" + digest.hex()).digest);
  });
  lock::Entry entry{.facts = {{"digest", "sha256:" + top.hex()}},
                    .files = {pin_of_descriptor("config", 0, manifest.config)}};
  for (const Digest& layer : manifest.layers)
    entry.files.push_back(pin_of_descriptor("layer", entry.files.size(), layer));
  return entry;
}

fetch::Fetched Registry::download(const lock::PinnedFile& blob) {
  return get("blobs/sha256:" + blob.sha256.hex(), blob.file, blob.sha256);
}

}  // namespace ww::image
