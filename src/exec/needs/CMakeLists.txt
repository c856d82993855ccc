ww_library(needs USES catalog engine PRIVATE PkgConfig::re2 EMBED src/exec/needs/helpers/*.sh)
