pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(source USES git patch requirements PRIVATE PkgConfig::re2 EMBED src/steps/source/helpers/*.sh)
