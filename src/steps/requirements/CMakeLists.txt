ww_library(requirements USES builder PRIVATE PkgConfig::re2 EMBED src/steps/requirements/helpers/*.py)
