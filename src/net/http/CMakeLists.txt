find_package(CURL REQUIRED)
ww_library(http USES base PRIVATE CURL::libcurl)
