ww_library(plan USES prepare release)
