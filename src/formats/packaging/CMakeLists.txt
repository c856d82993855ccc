find_package(tomlplusplus REQUIRED)
ww_library(packaging USES base PRIVATE tomlplusplus::tomlplusplus PkgConfig::re2)
