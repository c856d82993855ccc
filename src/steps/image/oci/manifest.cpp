#include "steps/image/oci/manifest.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include <array>
#include "core/base/error.h"
#include "core/base/text.h"
#include "formats/archive/reader.h"

namespace ww::image {
namespace {

using Json = nlohmann::json;

constexpr int deepest_index = 4;

template <class Read>
auto reading_json(std::string_view what, const Read& read) {
  try {
    return read();
  } catch (const Json::exception& error) {
    throw Error(Fault::step, fmt::format("the image's {} is malformed: {}", what, error.what()));
  }
}

// The architectures that wheels and OCI spell differently.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> spellings{
    {{"x86_64", "amd64"}, {"aarch64", "arm64"}, {"i686", "386"}, {"armv7l", "arm"}}};

std::string wheel_architecture(const std::string& oci) {
  for (const auto& [ours, theirs] : spellings) {
    if (oci == theirs) return std::string(ours);
  }
  return oci;
}

Digest digest_of(const Json& descriptor) {
  const std::string text = descriptor.at("digest");
  const std::optional<Digest> digest =
      text.starts_with("sha256:") ? Digest::parse(text.substr(7)) : std::nullopt;
  if (!digest)
    throw Error(Fault::step, fmt::format("the image names '{}', which is not a SHA-256 digest", text));
  return *digest;
}

// Later variants need instructions that some machines lack, and their compilers may use them.
bool is_baseline(const Json& platform) {
  const std::string variant = platform.value("variant", "");
  return variant.empty() || variant == "v1" || variant == "v7" || variant == "v8";
}

const Json& choose_entry(const Json& entries, const PlatformChoice& wanted) {
  std::multimap<std::string, const Json*> offered;
  for (const Json& entry : entries) {
    const Json platform = entry.value("platform", Json::object());
    // Attestations are listed for the system "unknown".
    if (platform.value("os", "linux") != "linux" || !is_baseline(platform)) continue;
    offered.emplace(wheel_architecture(platform.value("architecture", wanted.architecture)), &entry);
  }
  if (offered.contains(wanted.architecture)) return *offered.lower_bound(wanted.architecture)->second;
  if (wanted.or_any && offered.size() == 1) return *offered.begin()->second;
  const auto names = transformed(offered, [](const auto& each) { return each.first; });
  throw Error(
      Fault::step,
      fmt::format("the image is not offered for {}, only for: {}", wanted.architecture, join(names, ", ")),
      "set `architecture` in an image file");
}

store::Blob member(const store::Tree& archive, const std::string& path) {
  const store::TreeEntry* entry = archive.resolve_file(path);
  if (entry != nullptr) return entry->blob;
  throw Error(Fault::step, "the archive lacks " + path,
              "make it with `docker save`, `podman save` or `skopeo copy`");
}

store::Tree read_docker_archive(const store::Tree& archive, const store::Store& store) {
  const Json images = Json::parse(store.read_blob(member(archive, "manifest.json").digest));
  if (images.size() != 1) {
    throw Error(Fault::step, "the archive holds " + count_of(images.size(), "image"), "save one image alone");
  }
  std::vector<store::Blob> layers;
  for (const Json& path : images.at(0).at("Layers")) layers.push_back(member(archive, path));
  return blob_tree(member(archive, images.at(0).at("Config")), layers);
}

store::Tree read_oci_archive(const store::Tree& archive, const PlatformChoice& platform,
                             const store::Store& store) {
  const auto blob = [&](const Digest& digest) {
    const store::Blob found = member(archive, "blobs/sha256/" + digest.hex());
    if (found.digest != digest)
      throw Error(Fault::step, fmt::format("the archive's blob {} is damaged", digest.hex()));
    return found;
  };
  const OciManifest manifest =
      choose_manifest(store.read_blob(member(archive, "index.json").digest), platform,
                      [&](const Digest& digest) { return store.read_blob(blob(digest).digest); });
  return blob_tree(blob(manifest.config), transformed(manifest.layers, blob));
}

}  // namespace

std::string oci_architecture(const std::string& architecture) {
  for (const auto& [ours, theirs] : spellings) {
    if (architecture == ours) return std::string(theirs);
  }
  return architecture;
}

OciManifest choose_manifest(const std::string& text, const PlatformChoice& platform,
                            const ReadManifest& read) {
  return reading_json("manifest", [&] {
    Json document = Json::parse(text);
    for (int depth = 0; depth < deepest_index && document.contains("manifests"); ++depth) {
      document = Json::parse(read(digest_of(choose_entry(document["manifests"], platform))));
    }
    return OciManifest{digest_of(document.at("config")), transformed(document.at("layers"), digest_of)};
  });
}

store::Tree blob_tree(const store::Blob& config, const std::vector<store::Blob>& layers) {
  store::Tree tree;
  tree.add("config", store::TreeEntry::file(config));
  for (std::size_t index = 0; index < layers.size(); ++index) {
    tree.add(fmt::format("layers/{:05}", index), store::TreeEntry::file(layers[index]));
  }
  return tree;
}

Config read_config(const store::Tree& blobs, const store::Store& store) {
  return reading_json("config", [&] {
    const Json document = Json::parse(store.read_blob(member(blobs, "config").digest));
    Config config{.architecture = wheel_architecture(document.at("architecture"))};
    // Engines write null for what is absent.
    const Json runtime = document.value("config", Json());
    for (const Json& assignment : runtime.is_object() ? runtime.value("Env", Json()) : Json()) {
      if (const auto parts = split_once(assignment.get_ref<const std::string&>(), "=")) {
        config.env[std::string(parts->first)] = parts->second;
      }
    }
    config.env.try_emplace("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    return config;
  });
}

store::Tree read_image_archive(const fs::path& file, const PlatformChoice& platform,
                               const store::Store& store, const Cancellation& cancel) {
  const store::Tree archive = archive::unpack(file, store, {.bytes = std::uint64_t{1} << 38U}, cancel);
  return reading_json("manifest", [&] {
    const bool is_oci = archive.find("index.json") != nullptr && archive.find("manifest.json") == nullptr;
    return is_oci ? read_oci_archive(archive, platform, store) : read_docker_archive(archive, store);
  });
}

}  // namespace ww::image
