// How a recipe names requirement and constraint files.
#include "core/base/text.h"
#include "model/recipe/recipe.h"

namespace ww::recipe {

RequirementFile RequirementFile::at(const std::string& written, const fs::path& folder) {
  for (const std::string_view start : {"$SOURCE/", "${SOURCE}/"}) {
    if (written.starts_with(start))
      return {.path = fs::path(written.substr(start.size())).lexically_normal(), .is_in_source = true};
  }
  return {.path = (folder / written).lexically_normal()};
}

std::optional<std::string> file_of_requirement(std::string_view item) {
  for (const std::string_view start : {"-r", "--requirement=", "--requirement "}) {
    if (item.starts_with(start) && item != start) return std::string(trim(item.substr(start.size())));
  }
  return std::nullopt;
}

}  // namespace ww::recipe
