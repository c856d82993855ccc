ww_library(plan USES system release)
