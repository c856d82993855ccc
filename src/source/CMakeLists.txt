pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(source USES base store git engine PRIVATE PkgConfig::re2)
