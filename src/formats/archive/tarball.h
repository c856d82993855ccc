// Turns a tree into a .tar.gz whose bytes depend on nothing else: an sdist, or a wheel's debugging
// information.
#pragma once

#include "core/store/store.h"

namespace ww::archive {

store::Blob pack_tarball(const store::Tree& tree, const store::Store& store);
// Whether pack_tarball() made the file. Its gzip header says so, and no tool that repacks it keeps that.
bool is_our_tarball(const fs::path& path);

}  // namespace ww::archive
