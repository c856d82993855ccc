// Base64, as RFC 4648 defines it.
#pragma once

#include <string>
#include <string_view>

namespace ww {

// With the standard alphabet and padding, on one line.
std::string to_base64(std::string_view bytes);

}  // namespace ww
