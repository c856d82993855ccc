pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(pypi USES image PRIVATE PkgConfig::re2 EMBED src/pypi/helpers/*.py)
