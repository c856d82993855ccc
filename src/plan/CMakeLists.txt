ww_library(plan USES release)
