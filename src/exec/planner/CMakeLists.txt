ww_library(planner USES catalog engine fetch sandbox)
