find_package(ZLIB REQUIRED)
ww_library(fetch USES base store git http yaml archive PRIVATE ZLIB::ZLIB EMBED mirrors/*.yaml)
