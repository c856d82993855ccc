ww_library(lock USES http recipe PRIVATE PkgConfig::re2)
