// The metadata of a wheel that an installer acts on, in a form that does not depend on the backend's version.
#pragma once

#include <set>

#include "core/store/store.h"

namespace ww::python {

// Such as "the requirement packaging<25,>=21.3" and "the entry point [console_scripts] demo=demo:main".
std::set<std::string> installed_metadata(const store::Blob& wheel, const store::Store& store);

}  // namespace ww::python
