// The JSON documents of an OCI image, and the one form in which steps pass an image on.
#pragma once

#include "core/base/process.h"
#include "core/store/store.h"

namespace ww::image {

struct PlatformChoice {
  std::string architecture;  // "x86_64"
  bool or_any = false;       // an image that is for one other architecture will do
};

struct OciManifest {
  Digest config;
  std::vector<Digest> layers;  // the lowest first
};

// Gives the text of a manifest that an index names.
using ReadManifest = std::function<std::string(const Digest&)>;

// `text` is a manifest, or an index that leads to one. Throws Fault::step.
OciManifest choose_manifest(const std::string& text, const PlatformChoice& platform,
                            const ReadManifest& read);

struct Config {
  std::string architecture;  // "x86_64"
  Environment env;           // PATH at least
};

// An image's blobs, as a tree: "config", and "layers/00000" upwards.
store::Tree blob_tree(const store::Blob& config, const std::vector<store::Blob>& layers);
Config read_config(const store::Tree& blobs, const store::Store& store);

// The blobs of an OCI or `docker save` archive.
store::Tree read_image_archive(const fs::path& file, const PlatformChoice& platform,
                               const store::Store& store, const Cancellation& cancel);

// "amd64" for "x86_64".
std::string oci_architecture(const std::string& architecture);

}  // namespace ww::image
