ww_library(recipe USES packaging yaml)
