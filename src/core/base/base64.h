// Base64, as RFC 4648 defines it.
#pragma once

#include <string>
#include <string_view>

namespace ww {

// With the standard alphabet and padding, on one line.
std::string to_base64(std::string_view bytes);
// Throws Fault::input for text that to_base64() would not write.
std::string from_base64(std::string_view text);

}  // namespace ww
