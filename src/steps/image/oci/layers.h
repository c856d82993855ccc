// Stacking an OCI image's layers into one root. Nothing is written by a path from a layer, and links are
// followed inside the image alone.
#pragma once

#include "formats/archive/reader.h"
#include "steps/image/assembly_context.h"

namespace ww::image {

// `blobs` is a blob_tree(). Owners, devices and all of a mode but the exec bit are dropped.
store::Tree stack_layers(const AssemblyContext& assembly, const store::Tree& blobs,
                         const archive::Limits& limits);

// Readies a root that stack_layers() gave, or that a setup step made from `before`.
void finish_root(store::Tree& root, const store::Tree& before, const store::Store& store);

}  // namespace ww::image
