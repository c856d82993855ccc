ww_library(query USES engine fetch lock sandbox)
