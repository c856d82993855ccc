ww_library(fetch USES base store http yaml archive PRIVATE ZLIB::ZLIB EMBED mirrors/*.yaml)
