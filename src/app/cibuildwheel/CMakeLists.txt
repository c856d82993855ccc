pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(cibuildwheel USES git image PRIVATE PkgConfig::re2)
