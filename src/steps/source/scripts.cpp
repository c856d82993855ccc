#include "steps/source/scripts.h"

#include "core/base/text.h"
#include "steps/source/patterns.h"

namespace ww::source {

bool is_documentation_or_test(std::string_view path) {
  for (const std::string& folder : split(parent_of(path), '/')) {
    if (folder == "doc" || folder == "docs" || folder == "test" || folder == "tests") return true;
  }
  return false;
}

bool is_script(std::string_view path, const store::TreeEntry& entry) {
  constexpr std::uint64_t largest = 1U << 20U;
  if (!entry.is_file() || entry.blob.size > largest) return false;
  const bool is_program = entry.kind == store::TreeEntry::Kind::executable && !is_named(path, {"*.*"});
  return (is_program || is_named(path, {"*.py", "*.sh", "*.cmake", "*.mk", "meson.build", "CMakeLists.txt",
                                        "Makefile", "build.rs"})) &&
         !is_documentation_or_test(path);
}

}  // namespace ww::source
