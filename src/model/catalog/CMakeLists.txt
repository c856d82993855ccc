ww_library(catalog USES lock wheel EMBED packages/*.yaml)
