pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(rust USES source PRIVATE PkgConfig::re2)
