ww_library(engine USES base graph store)
