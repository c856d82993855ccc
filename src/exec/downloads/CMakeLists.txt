ww_library(downloads USES engine fetch git lock proxy wheel PRIVATE nlohmann_json::nlohmann_json PkgConfig::re2 ZLIB::ZLIB)
