// The JSON Schema of recipes, for editors. It accepts every recipe that the readers do.
#pragma once

#include <string>

namespace ww::recipe {

std::string json_schema();

}  // namespace ww::recipe
