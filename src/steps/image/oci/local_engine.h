// Images that docker or podman holds or builds on this machine.
#pragma once

#include "steps/image/assembly_context.h"
#include "steps/image/oci/manifest.h"

namespace ww::image {

struct LocalImage {
  std::string engine;  // "docker" or "podman"
  std::string id;      // the digest of its config, which covers its layers
};

LocalImage find_local_image(const AssemblyContext& assembly, const std::string& engine,
                            const std::string& name);

// By the run's engine, or else the first that answers. The Dockerfile's folder is the context.
// `architecture` may be empty for the engine's own.
LocalImage build_dockerfile(const AssemblyContext& assembly, const fs::path& file,
                            const std::string& architecture);

// As a blob_tree().
store::Tree save_local_image(const AssemblyContext& assembly, const LocalImage& image,
                             const PlatformChoice& platform);

}  // namespace ww::image
