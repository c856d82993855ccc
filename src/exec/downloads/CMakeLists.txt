find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
ww_library(downloads USES engine fetch git lock proxy wheel PRIVATE nlohmann_json::nlohmann_json PkgConfig::re2 ZLIB::ZLIB)
