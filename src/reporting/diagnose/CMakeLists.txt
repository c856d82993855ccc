pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(diagnose USES base yaml PRIVATE PkgConfig::re2)
