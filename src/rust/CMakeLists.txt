ww_library(rust USES source)
