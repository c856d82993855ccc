#include "model/recipe/recipe.h"

namespace ww::recipe {

const std::vector<std::string>& guard_names() {
  static const std::vector<std::string> names{"abi3",
                                              "carried-files",
                                              "cross",
                                              "empty",
                                              "executable-stack",
                                              "foreign",
                                              "ignored-setting",
                                              "incomplete-sdist",
                                              "lfs-pointer",
                                              "missing-data",
                                              "missing-download",
                                              "missing-extension",
                                              "missing-license",
                                              "missing-package",
                                              "missing-refs",
                                              "missing-script",
                                              "mixed-libraries",
                                              "mixed-versions",
                                              "nameless",
                                              "native-cpu",
                                              "no-native-code",
                                              "pure",
                                              "rust-toolchain",
                                              "sandbox-path",
                                              "unknown-version",
                                              "unlike-published",
                                              "unloadable",
                                              "unoptimised",
                                              "wrong-python"};
  return names;
}

}  // namespace ww::recipe
