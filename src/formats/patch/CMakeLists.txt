ww_library(patch USES base store)
