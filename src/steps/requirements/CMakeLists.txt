pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(requirements USES builder PRIVATE PkgConfig::re2 EMBED src/steps/requirements/helpers/*.py)
