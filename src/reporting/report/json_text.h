// Writes JSON as all reports and commands do.
#pragma once

#include <nlohmann/json.hpp>

namespace ww::report {

using Json = nlohmann::ordered_json;

// Ends with a newline, and is one line unless `indent` is given. Bytes that are not UTF-8 are replaced.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ww::report
