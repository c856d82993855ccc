ww_library(source USES git patch requirements PRIVATE PkgConfig::re2 EMBED src/steps/source/helpers/*.sh)
