find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

file(GLOB lower CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/*/CMakeLists.txt)
list(TRANSFORM lower REPLACE "/.*" "")
list(FILTER lower EXCLUDE REGEX "^(steps|plan|cluster|project|cli|report|diagnose|history)$")
ww_library(steps USES ${lower} PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus PkgConfig::re2
  EMBED src/steps/helpers/*.*)
