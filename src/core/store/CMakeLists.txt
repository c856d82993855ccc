ww_library(store USES base)
