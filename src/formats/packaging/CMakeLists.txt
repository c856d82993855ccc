find_package(tomlplusplus REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(packaging USES base PRIVATE tomlplusplus::tomlplusplus PkgConfig::re2)
