ww_library(library USES source)
