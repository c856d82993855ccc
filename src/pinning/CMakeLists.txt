find_package(ZLIB REQUIRED)
ww_library(pinning USES git proxy query PRIVATE ZLIB::ZLIB)
