pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(external USES engine lock wheel PRIVATE PkgConfig::re2 EMBED packages/*.yaml src/external/helpers/*.sh)
