ww_library(python USES system rust PRIVATE PkgConfig::re2 EMBED src/steps/python/helpers/*.py src/steps/python/helpers/*.sh)
