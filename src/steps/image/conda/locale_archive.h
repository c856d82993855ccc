// glibc's packages hold every locale in one archive of 100 MB or more, of which an image needs one.
#pragma once

#include "core/store/store.h"

namespace ww::image {

// The files of the locale's own folder. None if the archive lacks it, or is no archive.
store::Tree extract_locale(std::string_view archive, const std::string& name, const store::Store& store);

}  // namespace ww::image
