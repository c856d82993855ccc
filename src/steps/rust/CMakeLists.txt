ww_library(rust USES source PRIVATE PkgConfig::re2)
