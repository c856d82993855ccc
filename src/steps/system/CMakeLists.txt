ww_library(system USES source)
