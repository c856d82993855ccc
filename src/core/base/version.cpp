#include "core/base/version.h"

namespace ww {

std::string_view program_version() {
  return WHEELWORKS_VERSION;
}

}  // namespace ww
