pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(python USES library rust PRIVATE PkgConfig::re2 EMBED src/python/helpers/*.py src/python/helpers/*.sh)
