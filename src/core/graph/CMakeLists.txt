ww_library(graph)
