ww_library(prepare USES library)
