ww_library(engine USES base graph store PRIVATE PkgConfig::re2)
