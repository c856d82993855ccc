ww_library(builder USES image)
