ww_library(query USES external fetch sandbox)
