pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(needs USES catalog engine PRIVATE PkgConfig::re2 EMBED src/exec/needs/helpers/*.sh)
