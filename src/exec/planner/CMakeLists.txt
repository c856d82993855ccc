ww_library(planner USES catalog downloads)
