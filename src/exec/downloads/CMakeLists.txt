find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)
ww_library(downloads USES engine fetch git lock proxy wheel PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
