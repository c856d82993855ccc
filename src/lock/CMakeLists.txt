ww_library(lock USES recipe)
