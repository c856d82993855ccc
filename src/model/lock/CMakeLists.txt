ww_library(lock USES http recipe)
