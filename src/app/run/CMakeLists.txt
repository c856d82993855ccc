ww_library(run USES cibuildwheel cluster history plan)
