find_package(ZLIB REQUIRED)
ww_library(pinning USES git proxy query wheel PRIVATE ZLIB::ZLIB)
