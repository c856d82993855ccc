pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(lock USES http recipe PRIVATE PkgConfig::re2)
