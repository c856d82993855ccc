find_package(nlohmann_json REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(release USES python PRIVATE nlohmann_json::nlohmann_json PkgConfig::re2)
