ww_library(remote USES base store http engine PRIVATE PkgConfig::re2)
