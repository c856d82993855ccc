// The operations that bring in an OCI image and make a root of it.
#pragma once

#include "exec/downloads/world.h"
#include "steps/image/conda/operations.h"
#include "steps/image/definition.h"
#include "steps/image/oci/local_engine.h"

namespace ww::image {

// Input names. An image's blobs are an blob_tree().
inline const std::string blobs_input = "blobs";
inline const std::string unpacked_input = "root";

// A query: what a registry's tag stands for.
engine::OperationPtr resolve_image(const planner::Services& services, const Origin& origin,
                                   const PlatformChoice& platform);
// A query whose facts are "engine" and "id". It builds the image, if that is a Dockerfile.
engine::OperationPtr identify_local_image(const planner::Services& services, const Definition& definition);

// These three give blobs.
engine::OperationPtr pull_image(const planner::Services& services, const Origin& origin,
                                const std::vector<lock::PinnedFile>& files);
engine::OperationPtr import_image_archive(const planner::Services& services, const fs::path& file,
                                          const PlatformChoice& platform);
engine::OperationPtr import_local_image(const planner::Services& services, const LocalImage& image,
                                        const PlatformChoice& platform);

// From blobs to a root.
engine::OperationPtr unpack_image(const planner::Services& services);
// From blobs and a root to a changed root.
engine::OperationPtr set_up_image(const planner::Services& services, const SetupStep& step,
                                  const downloads::StepPins& pins);
// A query on blobs and a root, whose facts are an Inspection. It fails if the image is not as defined.
engine::OperationPtr inspect_image(const Definition& definition);

}  // namespace ww::image
