ww_library(diagnose USES base yaml PRIVATE PkgConfig::re2)
